"""Trains the CNN through its L2-SVM, under each of the paper's four schemes."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from detectors.common.inference import predict
from detectors.common.synthetic import scene
from detectors.common.training.export import export
from detectors.common.training.loop import Solver, fit, outputs
from detectors.common.training.photos import NO_FOLD
from detectors.context_crf.context import SCENE_CLASSES
from detectors.context_crf.settings import TRAINING_SETTINGS, ContextCrfSettings
from detectors.context_crf.training.augmentation import augmented
from detectors.context_crf.training.examples import Examples, cut_photo, with_candidates
from detectors.context_crf.training.networks import DeepCnn, FirstLayer, Fused, second_layer

TEXT_SHARE = 0.35
SYNTHETIC_SHARE = 0.4
MINING = Solver(steps=1000, batch=128, rate=4e-3, weight_decay=0.1)
PAPER_SOLVER = Solver(steps=4000, batch=128, rate=4e-3, weight_decay=0.1)
PATCH_SOLVER = Solver(steps=1500, batch=128, rate=4e-3, weight_decay=0.1)
"""The patch database has a twentieth of the detector's examples."""
PRETRAINING = Solver(steps=4500, batch=128, rate=5e-3, weight_decay=0.05)
FINE_TUNING = Solver(steps=2500, batch=128, rate=3e-3, weight_decay=0.05)
SVM_STEPS = 1500
DRAWN_SCENES = 300
FAST_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def train_alone(examples: Examples, settings: ContextCrfSettings, folder: Path) -> None:
    """Writes a classifier that has seen no real photo but through these examples."""
    scheme, seed, path = settings.scheme, settings.seed, folder / "network.onnx"
    if settings.network == "kmeans":
        filters = train_filters(examples, seed, folder / "filters.onnx")
        features = predict(filters, examples.patches)
        train_second_layer(features, examples, scheme, seed, path, PATCH_SOLVER)
        return
    drawn = with_candidates(
        (scene(index, real_backgrounds=False) for index in range(DRAWN_SCENES)), TRAINING_SETTINGS
    )
    examples = Examples.concatenate([examples, *(cut_photo(*each).examples(settings) for each in drawn)])
    start, hardness = pretrain_deep(examples, seed)
    train_deep(start, examples, hardness, scheme, seed, path)


def train_filters(examples: Examples, seed: int, path: Path) -> Path:
    return export(FirstLayer(examples.patches, seed), {"patches": examples.patches}, path)


def train_second_layer(
    features: NDArray,
    examples: Examples,
    scheme: int,
    seed: int,
    path: Path,
    solver: Solver,
    chances: NDArray | None = None,
) -> Path:
    """`features` are the frozen first layer's, so nothing is augmented."""
    columns: list[NDArray] = [features, examples.context, examples.is_text]
    network = _fit(lambda: Fused(second_layer()), columns, solver, scheme, seed, chances)
    inputs = {"features": np.ascontiguousarray(features[:2], np.float32), "context": examples.context}
    return export(network, inputs, path)


def second_layer_hardness(features: NDArray, is_text: NDArray, seed: int, chances: NDArray) -> NDArray:
    """How hard a briefly trained network finds each example; without context, to suit every scheme."""
    no_context = np.zeros((len(features), len(SCENE_CLASSES)), np.float32)
    network = _fit(lambda: Fused(second_layer()), [features, no_context, is_text], MINING, 1, seed, chances)
    return _hardness(outputs(network, features, no_context, batch=256), is_text)


def pretrain_deep(examples: Examples, seed: int) -> tuple[Fused, NDArray]:
    """A network trained on the examples that no fold holds, and how hard it finds every example."""
    columns: list[NDArray] = [examples.patches, examples.context, examples.is_text]
    chances = _chances(examples, examples.folds == NO_FOLD)
    network = _fit(lambda: Fused(DeepCnn()), columns, PRETRAINING, 2, seed, chances)
    margins = outputs(network, examples.patches, examples.context, batch=256)
    return network, _hardness(margins, examples.is_text)


def train_deep(
    start: Fused, examples: Examples, weights: NDArray, scheme: int, seed: int, path: Path
) -> Path:
    """Goes on from `start`, drawing examples in proportion to `weights`."""
    columns: list[NDArray] = [examples.patches, examples.context, examples.is_text]
    network = _fit(lambda: deepcopy(start), columns, FINE_TUNING, scheme, seed, _chances(examples, weights))
    return export(network, {"patches": examples.patches, "context": examples.context}, path)


def _hardness(margins: NDArray, is_text: NDArray) -> NDArray:
    """Weights for hard negatives. Text is not mined: its hardest examples are mostly wrong labels."""
    return np.where(is_text, 1, 0.1 + np.clip(1 + margins, 0, 1))


def _chances(examples: Examples, weights: NDArray | float = 1.0) -> NDArray:
    """Fixes the shares of text and background, and within each of real and synthetic."""
    kinds = 2 * examples.is_text + examples.synthetic
    weights = np.broadcast_to(weights, len(kinds))
    totals = np.bincount(kinds, weights, 4).reshape(2, 2)
    within = np.array(
        [[1 - SYNTHETIC_SHARE / 2, SYNTHETIC_SHARE / 2], [1 - SYNTHETIC_SHARE, SYNTHETIC_SHARE]]
    ) * (totals > 0)
    shares = within / within.sum(1, keepdims=True) * [[1 - TEXT_SHARE], [TEXT_SHARE]]
    return weights * (shares / np.maximum(totals, 1e-9)).ravel()[kinds]


def _fit(
    build: Callable[[], Fused],
    columns: list[NDArray],
    solver: Solver,
    scheme: int,
    seed: int,
    chances: NDArray | None,
) -> Fused:
    """Schemes 1 and 2 train CNN and SVM together; 3 and 4 train the CNN without context, then a new SVM."""
    if scheme <= 2:
        return fit(build, columns, _squared_hinge, solver, seed, chances)
    inputs, context, is_text = columns
    trained = fit(build, [inputs, np.zeros_like(context), is_text], _squared_hinge, solver, seed, chances)
    batches = np.array_split(inputs, 1 + len(inputs) // 256)
    features = np.concatenate([outputs(trained.cnn, batch.astype(np.float32)) for batch in batches])
    svm_only = replace(solver, steps=SVM_STEPS)
    fused = fit(
        lambda: Fused(torch.nn.Identity()),
        [features, context, is_text],
        _squared_hinge,
        svm_only,
        seed,
        chances,
    )
    fused.cnn = trained.cnn
    return fused


def _squared_hinge(network: Fused, inputs: Tensor, context: Tensor, is_text: Tensor) -> Tensor:
    deep = isinstance(network.cnn, DeepCnn)
    if deep:
        inputs = augmented(inputs, is_text)
    with torch.autocast("cpu", enabled=deep and FAST_BFLOAT16):
        margins = network(inputs, context)
    return (1 - torch.where(is_text, 1, -1) * margins.float()).relu().square().mean()
