"""The classifier's networks. Patches come as bytes: n x 32 x 32 x 3."""

from __future__ import annotations

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.cluster import KMeans
from torch import Tensor, nn
from torch.nn import functional

from detectors.components.screen import LUMA
from detectors.context_crf.context import SCENE_CLASSES
from detectors.context_crf.patches import PATCH
from harness.api import Image

WINDOW, FILTERS, ALPHA = 8, 96, 0.5
FEATURES = 2 * 2 * 64
CONTRAST_FLOOR = 10
"""Added to a window's variance, so that flat windows are not blown up into noise."""


class FirstLayer(nn.Module):
    """The paper's frozen layer: k-means filters on contrast-normalised, ZCA-whitened windows, pooled."""

    def __init__(self, patches: Image, seed: int) -> None:
        super().__init__()
        random = np.random.default_rng(seed)
        grey = patches[random.permutation(len(patches))[:4000]] @ LUMA
        rows, columns = random.integers(PATCH - WINDOW + 1, size=(2, 8, len(grey)))
        everywhere = sliding_window_view(grey, (WINDOW, WINDOW), (1, 2))
        windows = everywhere[np.arange(len(grey)), rows, columns].reshape(-1, WINDOW**2)
        windows -= windows.mean(1, keepdims=True)
        windows /= np.sqrt(windows.var(1, keepdims=True) + CONTRAST_FLOOR)
        variances, axes = np.linalg.eigh(windows.T @ windows / len(windows))
        whitening = axes / np.sqrt(variances + 0.1) @ axes.T
        centres = KMeans(FILTERS, max_iter=30, random_state=seed).fit(windows @ whitening).cluster_centers_
        # Whitening is linear, and a filter of zero mean ignores the window's: both fold into the weights.
        weights = centres / np.linalg.norm(centres, axis=1, keepdims=True) @ whitening
        weights -= weights.mean(1, keepdims=True)
        self.luma = nn.Parameter(torch.tensor(LUMA).view(1, 3, 1, 1), False)
        self.filters = nn.Parameter(torch.tensor(weights).float().view(-1, 1, WINDOW, WINDOW), False)

    def forward(self, patches: Tensor) -> Tensor:
        grey = functional.conv2d(patches.float().permute(0, 3, 1, 2), self.luma)
        grey = grey - grey.mean((2, 3), keepdim=True)
        mean, square = (functional.avg_pool2d(power, WINDOW, 1) for power in (grey, grey * grey))
        gain = (square - mean * mean + CONTRAST_FLOOR).rsqrt()
        responses = (functional.conv2d(grey, self.filters) * gain).abs().clamp(min=ALPHA)
        return functional.avg_pool2d(responses, 5) - ALPHA


class Fused(nn.Module):
    """A linear SVM on a CNN's 256 features and the 14 context values."""

    def __init__(self, cnn: nn.Module) -> None:
        super().__init__()
        self.cnn = cnn
        self.svm = nn.Linear(FEATURES + len(SCENE_CLASSES), 1)

    def forward(self, inputs: Tensor, context: Tensor) -> Tensor:
        return self.svm(torch.cat([self.cnn(inputs.float()).flatten(1).float(), context], 1))[:, 0]


def second_layer() -> nn.Module:
    """The part of the paper's CNN that is trained through the SVM. It takes the first layer's output."""
    return nn.Sequential(
        nn.BatchNorm2d(FILTERS, affine=False), nn.Conv2d(FILTERS, 64, 2), nn.ReLU(), nn.AvgPool2d(2)
    )


class DeepCnn(nn.Module):
    """Four learnt convolutions on colour: fewer operations than the paper's first layer alone."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs, outputs, size, stride in ((3, 32, 4, 2), (32, 48, 3, 2), (48, 48, 3, 1), (48, 64, 3, 2)):
            layers += [
                nn.Conv2d(inputs, outputs, size, stride, 1, bias=False),
                nn.BatchNorm2d(outputs),
                nn.ReLU(),
            ]
        self.layers = nn.Sequential(*layers, nn.AvgPool2d(2))
        self.layers.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, patches: Tensor) -> Tensor:
        planes = patches.float().permute(0, 3, 1, 2)
        planes = planes - planes.mean((2, 3), keepdim=True)
        return self.layers(
            planes * ((planes * planes).mean((1, 2, 3), keepdim=True) + CONTRAST_FLOOR).rsqrt()
        )
