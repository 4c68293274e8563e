"""What the scene model sees: texton layouts, colour, HOG and position, on a grid of cells."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from harness.api import Image

Floats32 = NDArray[np.float32]

SIDE = 160
"""Context is smooth, so every image is seen with its longer side at this length."""
CELL = 4
TEXTONS = 32
ORIENTATIONS = 8


def scene_view(image: Image) -> Image:
    """The image at the scene model's size, in whole cells."""
    height, width = image.shape[:2]
    columns, rows = (max(1, round(side * SIDE / CELL / max(height, width))) for side in (width, height))
    skip = max(1, max(height, width) // (4 * SIDE))  # Averaging every pixel of a large photo gains nothing.
    size = columns * CELL, rows * CELL
    return np.asarray(cv2.resize(image[::skip, ::skip], size, interpolation=cv2.INTER_AREA), np.uint8)


def filter_responses(view: Image) -> Floats32:
    """TextonBoost's bank of 17: nine Gaussians of L, a and b, four Laplacians and four derivatives of L."""
    lab = cv2.cvtColor(view, cv2.COLOR_RGB2Lab).astype(np.float32)
    smooth = {sigma: cv2.GaussianBlur(lab, (0, 0), sigma / 2) for sigma in (1, 2, 4, 8)}
    lightness = {sigma: cv2.extractChannel(blurred, 0) for sigma, blurred in smooth.items()}
    return np.dstack(
        [smooth[sigma] for sigma in (1, 2, 4)]
        + [cv2.Laplacian(plane, cv2.CV_32F) for plane in lightness.values()]
        + [cv2.Sobel(lightness[sigma], cv2.CV_32F, dx, 1 - dx) for sigma in (2, 4) for dx in (0, 1)]
    )


def cell_features(view: Image, spread: Floats32, centres: Floats32) -> Floats32:
    """Rows x columns x features. `centres` are the textons, among filter responses divided by `spread`."""
    responses = filter_responses(view)
    rows, columns = view.shape[0] // CELL, view.shape[1] // CELL
    nearest = ((responses / spread) @ centres.T - (centres**2).sum(1) / 2).argmax(-1)
    textons = _cell_histograms(nearest, TEXTONS)

    strength, angle = cv2.cartToPolar(responses[..., 14].copy(), responses[..., 13].copy())
    gradients = _cell_histograms(
        (angle * (ORIENTATIONS / np.pi) + 0.5).astype(int) % ORIENTATIONS, ORIENTATIONS, strength
    )
    # Colour, and the energy of texture at each scale.
    appearance = np.dstack([responses[..., :3], np.abs(responses[..., 9:])])
    appearance = appearance.reshape(rows, CELL, columns, CELL, -1).mean((1, 3))
    colour = appearance[..., :3]

    around = ((0, -6), (0, 6), (-6, 0), (6, 0))
    hog = [_window_means(gradients, size) for size in (3, 9, 25)]
    return np.dstack(
        [_window_means(textons, size) for size in (5, 21)]
        + [_window_means(textons[..., part::4], 9, *offset) for part, offset in enumerate(around)]
        + [_window_means(appearance, size) for size in (1, 5, 15)]
        + [_window_means(colour, 7, *offset) for offset in around]
        + [_window_means(colour**2, 7) - _window_means(colour, 7) ** 2]
        + [histogram / (histogram.sum(-1, keepdims=True) + 1) for histogram in hog]
        + list(np.meshgrid(np.abs(np.linspace(-1, 1, columns)), np.linspace(0, 1, rows)))
    ).astype(np.float32)


def _cell_histograms(bins: NDArray[np.intp], count: int, weights: NDArray | None = None) -> Floats32:
    rows, columns = bins.shape[0] // CELL, bins.shape[1] // CELL
    cell = np.arange(rows * columns).reshape(rows, columns).repeat(CELL, 0).repeat(CELL, 1)
    totals = np.bincount(
        (cell * count + bins).ravel(), None if weights is None else weights.ravel(), rows * columns * count
    )
    return (totals / CELL**2).reshape(rows, columns, count).astype(np.float32)


def _window_means(planes: Floats32, size: int, right: int = 0, down: int = 0) -> Floats32:
    """The mean in a square of `size` cells, offset from each cell."""
    means: NDArray = cv2.blur(np.ascontiguousarray(planes), (size, size))
    if not (right or down):
        return means
    rows, columns = means.shape[:2]
    return means[np.clip(np.arange(rows) + down, 0, rows - 1)][
        :, np.clip(np.arange(columns) + right, 0, columns - 1)
    ]
