"""Trains the default variant's CNN: once on all examples, then with its own mistakes drawn more often."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from torch import Tensor, nn

from detectors.common.training.export import export
from detectors.common.training.loop import Solver, best_device, fit, outputs
from detectors.multilevel_cc.training.networks import strip_network
from detectors.multilevel_cc.training.strip_examples import StripExamples

FIRST_ROUND = Solver(steps=900, batch=1024, rate=6e-3, weight_decay=0.05)
SECOND_ROUND = Solver(steps=2100, batch=1024, rate=4e-3, weight_decay=0.05)
SHARES = {(True, True): 0.13, (True, False): 0.24, (False, True): 0.42, (False, False): 0.21}
"""Of a batch, by (text, real). Real words are few, and would be learnt by heart if drawn more."""
EASY = 0.08
"""The weight of an example that is already right; one that is wholly wrong has 1 more."""


def balanced(examples: StripExamples, weights: NDArray) -> NDArray[np.float64]:
    chances = examples.weights * weights
    for (text, real), share in SHARES.items():
        kind = (examples.text == text) & (examples.real == real)
        chances[kind] *= share / chances[kind].sum()
    return chances


def train_strip_network(examples: StripExamples, usable: NDArray, seed: int, path: Path) -> Path:
    crops = torch.as_tensor(examples.crops, device=best_device())
    columns: list[NDArray | Tensor] = [crops, examples.text.astype(np.float32), examples.shifts]
    network = fit(strip_network, columns, _loss, FIRST_ROUND, seed, balanced(examples, usable))
    # Capped, because the very worst "mistakes" are mostly text that nobody labelled.
    mistakes = np.abs(expit(outputs(network, crops)[:, 0]) - examples.text).clip(max=0.6)
    chances = balanced(examples, usable * (EASY + mistakes))
    network = fit(lambda: network, columns, _loss, SECOND_ROUND, seed + 1, chances)
    return export(network, {"crops": examples.crops}, path)


def _loss(network: nn.Module, crops: Tensor, text: Tensor, shifts: Tensor) -> Tensor:
    predicted = network(_recoloured(crops))
    misfit = nn.functional.smooth_l1_loss(predicted[:, 1:], shifts, reduction="none", beta=0.1).sum(1)
    return nn.functional.binary_cross_entropy_with_logits(predicted[:, 0], text) + (misfit * text).mean()


def _recoloured(crops: Tensor) -> Tensor:
    """Mixes the channels, fades or inverts each crop, and adds noise."""
    count, device = len(crops), crops.device

    def uniform() -> Tensor:
        return torch.rand(count, 1, 1, 1, device=device)

    values = crops.float()
    values = torch.lerp(values, values.roll(int(torch.randint(1, 3, ())), dims=3), uniform() ** 2)
    gain = (0.4 + 0.9 * uniform()) * torch.sign(uniform() - 0.35)
    return values * gain + torch.randn_like(values[..., :1]) * 5 * uniform() ** 2
