"""The two CNNs. Both take crops as rows x height x width x 3 grey levels."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval, fuse_linear_bn_eval

from detectors.multilevel_cc.classifier import PAPER_SIZE, STRIP_HEIGHT, STRIP_WIDTH

PAPER_FILTERS = 24, 48, 96, 128
STARTING_NORM = 0.15
"""Of each filter. Before a normalisation, smaller weights learn faster at the paper's small fixed rate."""


class Standardise(nn.Module):
    """Zero mean and about unit spread in each crop; the floor keeps noise on a plain surface faint."""

    def forward(self, crops: Tensor) -> Tensor:
        values = crops.permute(0, 3, 1, 2).float()
        centred = values - values.mean((2, 3), keepdim=True)
        return centred / (centred.abs().mean((1, 2, 3), keepdim=True) + 6)


def paper_network() -> nn.Sequential:
    """The paper's layers, with batch normalisation for training. Its filter counts are in a figure we lack.

    Pooling comes before its ReLU, which gives the same values as the other order in less time.
    """
    first, second, third, fourth = PAPER_FILTERS
    side = (PAPER_SIZE // 8 - 4) // 2
    network = nn.Sequential(
        Standardise(),
        nn.Conv2d(3, first, 4, stride=4, bias=False),
        nn.Conv2d(first, second, 3, padding=1, bias=False),
        nn.BatchNorm2d(second),
        nn.MaxPool2d(2),
        nn.ReLU(),
        nn.Conv2d(second, third, 3, bias=False),
        nn.BatchNorm2d(third),
        nn.ReLU(),
        nn.Conv2d(third, fourth, 3, bias=False),
        nn.BatchNorm2d(fourth),
        nn.MaxPool2d(2),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(fourth * side**2, 160, bias=False),
        nn.BatchNorm1d(160),
        nn.ReLU(),
        nn.Linear(160, 2),
    )
    *hidden, last = (layer.weight for layer in network if isinstance(layer, nn.Conv2d | nn.Linear))
    for weights in hidden:
        nn.init.normal_(weights, std=STARTING_NORM / weights[0].numel() ** 0.5)
    nn.init.kaiming_normal_(last, nonlinearity="linear")
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def without_batch_norm(network: nn.Sequential) -> nn.Sequential:
    """The same function, with each normalisation folded into the layer before it."""
    layers: list[Any] = []
    for layer in network.eval():
        if isinstance(layer, nn.BatchNorm2d):
            layers[-1] = fuse_conv_bn_eval(layers[-1], layer)
        elif isinstance(layer, nn.BatchNorm1d):
            layers[-1] = fuse_linear_bn_eval(layers[-1], layer)
        else:
            layers.append(layer)
    return nn.Sequential(*layers)


def strip_network() -> nn.Sequential:
    """Gives the log-odds of text, and the shifts to the word's top and bottom."""

    def unit(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
        return [
            nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(),
        ]

    return nn.Sequential(
        Standardise(),
        *unit(3, 16, 2),
        *unit(16, 32, 2),
        *unit(32, 48, 1),
        *unit(48, 64, 2),
        *unit(64, 64, 1),
        *unit(64, 96, 2),
        nn.Flatten(),
        nn.Dropout(0.1),
        nn.Linear(96 * (STRIP_HEIGHT // 16) * (STRIP_WIDTH // 16), 128),
        nn.ReLU(),
        nn.Linear(128, 3),
    )
