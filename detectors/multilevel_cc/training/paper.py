"""Trains the paper's CNN with the paper's solver (section IV-A)."""

from __future__ import annotations

from pathlib import Path

from numpy.typing import NDArray
from torch import Tensor, nn

from detectors.common.training.export import export
from detectors.common.training.loop import Solver, fit
from detectors.multilevel_cc.training.networks import paper_network

SOLVER = Solver(steps=10_000, batch=128, rate=1e-3, weight_decay=5e-4, kind="sgd")


def train_paper_network(crops: NDArray, labels: NDArray, usable: NDArray, seed: int, path: Path) -> Path:
    def loss(network: nn.Module, batch: Tensor, truth: Tensor) -> Tensor:
        return nn.functional.cross_entropy(network(batch), truth)

    return export(fit(paper_network, [crops, labels], loss, SOLVER, seed, usable), {"crops": crops}, path)
