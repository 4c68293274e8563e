"""Trains the paper's CNN with the paper's solver (section IV-A)."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, update_bn

from detectors.common.training.export import export
from detectors.common.training.loop import Solver, best_device, optimise, outputs
from detectors.multilevel_cc.settings import MultilevelSettings
from detectors.multilevel_cc.training.networks import paper_network, without_batch_norm
from detectors.multilevel_cc.training.paper_examples import PaperExamples
from harness.boxes import Floats, Indices

log = logging.getLogger(__name__)

SOLVER = Solver(steps=10_000, batch=64, rate=1e-3, weight_decay=5e-4, kind="sgd")
MINE_AT = 0.2, 0.55
"""After these shares of the steps, the examples are scored, and mistakes are then drawn more often."""
EASY = 0.04
"""The weight of an example that is already right. Its error is added to this."""
LARGEST_ERROR = 0.5
"""The very worst "mistakes" are mostly text that nobody labelled, so they weigh no more than this."""
AVERAGE_FROM = 0.75
"""The rate is fixed, so the weights never settle. Those after this share of the steps are averaged."""
NORMALISATION_BATCHES = 100
SCORED_AT_ONCE = 64


def train_paper_network(examples: PaperExamples, settings: MultilevelSettings, path: Path) -> Path:
    torch.manual_seed(settings.seed)
    random = np.random.default_rng(settings.seed)
    network = paper_network().to(best_device())
    average = AveragedModel(network)
    shares = examples.shares * (examples.components.folds != settings.fold)
    errors = np.where(shares > 0, LARGEST_ERROR, 0.0)

    def draw(steps: int) -> Iterator[tuple[Tensor, Tensor]]:
        chances = shares * (EASY + errors)
        for rows in random.choice(len(chances), (steps, SOLVER.batch), p=chances / chances.sum()):
            crops = examples.crops(rows, settings.surround, random)
            yield torch.as_tensor(crops), torch.as_tensor(examples.components.text[rows]).long()

    def batches() -> Iterator[tuple[Tensor, Tensor]]:
        step = 0
        for share in (*MINE_AT, 1):
            if step:
                doubtful = np.flatnonzero(errors > EASY / 2)
                log.info("scoring %d examples to find the hard ones", len(doubtful))
                errors[doubtful] = _errors(network, examples, doubtful, settings.surround)
                network.to(best_device()).train()
            for batch in draw(round(share * SOLVER.steps) - step):
                if step >= AVERAGE_FROM * SOLVER.steps:
                    average.update_parameters(network)
                step += 1
                yield batch

    optimise(network, batches(), _loss, SOLVER)
    update_bn(draw(NORMALISATION_BATCHES), average, best_device())
    sample = examples.crops(np.arange(2), settings.surround)
    return export(without_batch_norm(average.module), {"crops": sample}, path)  # type: ignore[arg-type]


def _loss(network: nn.Module, crops: Tensor, text: Tensor) -> Tensor:
    return nn.functional.cross_entropy(network(crops), text)


def _errors(network: nn.Sequential, examples: PaperExamples, rows: Indices, surround: bool) -> Floats:
    folded = without_batch_norm(network)
    parts = np.array_split(rows, 1 + len(rows) // SCORED_AT_ONCE)
    logits = np.concatenate([outputs(folded, examples.crops(part, surround)) for part in parts])
    return np.abs(softmax(logits, axis=1)[:, 1] - examples.components.text[rows]).clip(max=LARGEST_ERROR)
