"""Trains the screen."""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from detectors.common.training.loop import Solver, fit
from detectors.components.screen import Screen


def train_screen(
    features: NDArray,
    labels: NDArray,
    seed: int,
    path: Path,
    chances: NDArray | None = None,
    steps: int = 3000,
) -> Path:
    """Learns true or false `labels` from rows of `screen.features`, and writes an .npz file."""
    mean, spread = features.mean(axis=0, dtype=np.float64), features.std(axis=0, dtype=np.float64) + 0.05

    def build() -> nn.Sequential:
        return nn.Sequential(
            nn.Linear(len(mean), 96), nn.ReLU(), nn.Linear(96, 48), nn.ReLU(), nn.Linear(48, 1)
        )

    def loss(network: nn.Module, rows: Tensor, truth: Tensor) -> Tensor:
        return nn.functional.binary_cross_entropy_with_logits(network(rows)[:, 0], truth)

    columns = [((features - mean) / spread).astype(np.float32), labels.astype(np.float32)]
    network = fit(build, columns, loss, Solver(steps, 1024, 6e-3, weight_decay=0.05), seed, chances)
    dense = [layer for layer in network if isinstance(layer, nn.Linear)]
    layers = [torch.vstack([layer.weight.T, layer.bias]).numpy(force=True) for layer in dense]
    # The first layer takes over the standardisation.
    layers[0][:-1] /= spread[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
    return Screen(layers).save(path)
