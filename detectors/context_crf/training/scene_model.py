"""Learns textons by k-means, and boosts decision stumps that all classes share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.cluster import KMeans

from detectors.common.columns import Columns
from detectors.context_crf.context import SCENE_CLASSES
from detectors.context_crf.crf import MAP_CELL
from detectors.context_crf.texton_boost import TextonBoost
from detectors.context_crf.textons import Floats32, cell_features, descriptors
from detectors.context_crf.training.scene_data import UNLABELLED, Mask, Scene
from harness.api import Image

TEXTONS = 64
CELLS_PER_CLASS, FREQUENCY_POWER = 5000, 0.3
"""Rare classes (signs, walls) tell most about text, so a class's cells grow only slowly with its area."""
THRESHOLDS = 5
ROUNDS, STUMPS_TRIED, STUMPS_TAKEN = 200, 48, 24
RATE, RIDGE = 0.1, 0.02
ABSENT = -1e4
"""The log-odds of a class that has no examples."""


@dataclass(frozen=True, eq=False)
class Cells(Columns):
    features: Floats32
    labels: NDArray[np.uint8]
    scenes: NDArray[np.str_]
    """The id of each cell's scene."""


def learn_textons(scenes: Sequence[Scene]) -> list[Floats32]:
    """A dictionary for each kind of descriptor."""
    random = np.random.default_rng(0)
    samples = [
        [random.choice(vectors.reshape(-1, vectors.shape[-1]), 60) for vectors in descriptors(view)]
        for view, _ in (scene.load() for scene in scenes)
    ]
    clustering = KMeans(TEXTONS, max_iter=20, random_state=0)
    return [clustering.fit(np.concatenate(kind)).cluster_centers_ for kind in zip(*samples, strict=True)]


def draw_cells(scenes: Sequence[Scene], dictionaries: Sequence[Floats32]) -> Cells:
    """Labelled cells of the scenes and of their mirror images."""
    random = np.random.default_rng(0)
    views: list[tuple[str, Image, Mask]] = []
    for scene in scenes:
        view, mask = scene.load()
        views += [(scene.id, view, mask), (scene.id, np.fliplr(view).copy(), np.fliplr(mask))]
    counts = np.bincount(np.concatenate([_cell_labels(mask).ravel() for _, _, mask in views]), minlength=256)
    wanted = CELLS_PER_CLASS * (counts / counts[: len(SCENE_CLASSES)].mean()) ** FREQUENCY_POWER
    chances = wanted / counts.clip(1)
    chances[UNLABELLED] = 0

    parts = []
    for name, view, mask in views:
        labels = _cell_labels(mask)
        drawn = random.random(labels.shape) < chances[labels]
        features = cell_features(view, dictionaries)[drawn]
        parts.append(Cells(features, labels[drawn], np.full(len(features), name)))
    return Cells.concatenate(parts)


def boost(cells: Cells, dictionaries: Sequence[Floats32]) -> TextonBoost:
    """Each round tries a few random stumps, and takes a damped Newton step on the best of them together."""
    random = np.random.default_rng(0)
    by_feature = np.ascontiguousarray(cells.features.T)
    quantiles = np.arange(1, THRESHOLDS + 1) / (THRESHOLDS + 1)
    tests = np.quantile(by_feature[:, ::5], quantiles, axis=1).astype(np.float32)
    features = np.concatenate([np.full(len(np.unique(each)), index) for index, each in enumerate(tests.T)])
    thresholds = np.concatenate([np.unique(each) for each in tests.T])

    truth = np.arange(len(SCENE_CLASSES))[:, None] == cells.labels
    prior = np.where(truth.any(1), 0, ABSENT).astype(np.float32)
    odds = np.repeat(prior[:, None], len(cells), axis=1)
    votes = np.zeros((len(features), len(prior)), np.float32)
    for _ in range(ROUNDS):
        tried = random.choice(len(features), STUMPS_TRIED, replace=False)
        above = (by_feature[features[tried]] > thresholds[tried, None]).astype(np.float32)
        taken, step, offset = _newton_step(above, truth, softmax(odds, axis=0))
        votes[tried[taken]] += step
        prior += offset
        odds += step.T @ above[taken] + offset[:, None]
    used = votes.any(1)
    filter_textons, hog_textons = dictionaries
    return TextonBoost(filter_textons, hog_textons, features[used], thresholds[used], votes[used], prior)


def _newton_step(
    above: Floats32, truth: NDArray, probabilities: Floats32
) -> tuple[NDArray, NDArray, NDArray]:
    """The rows of `above` (stumps x cells) that help most, their votes, and the prior's change."""
    cells = above.shape[1]
    residuals = truth - probabilities
    curvatures = (probabilities * (1 - probabilities)).mean(1) + 0.002
    shares = above.mean(1)
    gradients = above @ residuals.T / cells - np.outer(shares, residuals.mean(1))
    gains = (gradients**2 / curvatures).sum(1) / (shares * (1 - shares) + 0.01)
    taken = np.argsort(-gains)[:STUMPS_TAKEN]

    above, shares = above[taken], shares[taken]
    covariance = above @ above.T / cells - np.outer(shares, shares)
    ridge = RIDGE * np.eye(len(taken), dtype=np.float32)
    step = RATE * np.linalg.solve(covariance + ridge, gradients[taken]) / curvatures
    return taken, step, RATE * residuals.mean(1) / curvatures - shares @ step


def _cell_labels(mask: Mask) -> Mask:
    return mask[MAP_CELL // 2 :: MAP_CELL, MAP_CELL // 2 :: MAP_CELL]
