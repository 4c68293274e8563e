"""What the scene model sees: texton layouts, colour, HOG and position, on a grid of cells."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common.view import resize
from harness.api import Image

Floats32 = NDArray[np.float32]

SIDE = 320
"""Every image is seen with its longer side at this length, which is that of MSRC's."""
CELL = 8
STEP = 4
"""Pixels between the places at which textons are taken."""
ORIENTATIONS = 8
LAB_UNITS = np.array([68, 14, 14], np.float32)
"""Differences in L, a and b that count alike when responses are clustered."""
AROUND = ((0, -6), (0, 6), (-6, 0), (6, 0))
"""The layout windows' offsets, right and down, in cells."""


def scene_view(image: Image) -> Image:
    """The image at the scene model's size, in whole cells."""
    height, width = image.shape[:2]
    columns, rows = (max(1, round(side * SIDE / CELL / max(height, width))) for side in (width, height))
    reduced = resize(image, min(1, SIDE / max(height, width)))
    return np.asarray(cv2.resize(reduced, (columns * CELL, rows * CELL)), np.uint8)


def descriptors(view: Image) -> tuple[Floats32, Floats32]:
    """The two kinds of vector that are clustered into textons, every `STEP` pixels."""
    lab = cv2.cvtColor(view, cv2.COLOR_RGB2Lab).astype(np.float32)
    return _filter_responses(lab), _hog_blocks(cv2.extractChannel(lab, 0))


def cell_features(view: Image, dictionaries: Sequence[Floats32]) -> Floats32:
    """Rows x columns x features. `dictionaries` hold the textons of each kind of descriptor."""
    rows, columns = view.shape[0] // CELL, view.shape[1] // CELL
    responses, blocks = descriptors(view)
    features: list[NDArray] = []
    for vectors, textons in zip((responses, blocks), dictionaries, strict=True):
        nearest = (vectors @ textons.T - (textons**2).sum(1) / 2).argmax(-1)
        counts = _histograms(nearest, len(textons), CELL // STEP)
        features += [_window_means(counts, size) for size in (5, 15)]
        features += [_window_means(counts[..., part::4], 11, *offset) for part, offset in enumerate(AROUND)]

    colour = _cell_means(responses[..., :3])
    appearance = np.dstack([colour, _cell_means(np.abs(responses[..., 9:]))])
    features += [_window_means(appearance, size) for size in (1, 3, 7, 15)]
    features += [_window_means(colour, 7, *offset) for offset in AROUND]
    features.append(_window_means(colour**2, 7) - _window_means(colour, 7) ** 2)

    hog = _cell_means(blocks[..., 4 * ORIENTATIONS : 5 * ORIENTATIONS])  # Each block's middle square.
    features += [_window_means(hog, size) for size in (3, 9, 25)]
    features += np.meshgrid(np.abs(np.linspace(-1, 1, columns)), np.linspace(0, 1, rows))
    return np.concatenate([np.atleast_3d(each) for each in features], axis=-1, dtype=np.float32)


def _filter_responses(lab: NDArray) -> Floats32:
    """TextonBoost's bank of 17: nine Gaussians of L, a and b, four Laplacians and four derivatives of L."""
    smooth = {sigma: cv2.GaussianBlur(lab, (0, 0), sigma / 2) for sigma in (1, 2, 4)}
    lightness = {sigma: cv2.extractChannel(blurred, 0) for sigma, blurred in smooth.items()}
    lightness[8] = cv2.GaussianBlur(cv2.extractChannel(lab, 0), (0, 0), 4)
    edges = [cv2.Laplacian(plane, cv2.CV_32F) for plane in lightness.values()]
    edges += [cv2.Sobel(lightness[sigma], cv2.CV_32F, dx, 1 - dx) for sigma in (2, 4) for dx in (0, 1)]
    places = np.s_[STEP // 2 :: STEP, STEP // 2 :: STEP]
    colours = [blurred[places] / LAB_UNITS for blurred in smooth.values()]
    # Without this compression, the few strong edges would take most of the textons.
    return np.dstack(colours + [np.arcsinh(edge[places] / 2) for edge in edges])


def _hog_blocks(lightness: NDArray) -> Floats32:
    """Histograms of gradient orientations in 3 x 3 squares of 8 pixels, normalised together."""
    across, down = (cv2.Sobel(lightness, cv2.CV_32F, dx, 1 - dx, ksize=1) for dx in (1, 0))
    strengths, angles = cv2.cartToPolar(across, down)
    bins = (angles * (ORIENTATIONS / np.pi) + 0.5).astype(np.intp) % ORIENTATIONS
    squares = _window_means(_histograms(bins, ORIENTATIONS, STEP, strengths), 2)
    blocks = np.dstack([_shifted(squares, right, down) for down in (-2, 0, 2) for right in (-2, 0, 2)])
    return np.sqrt(blocks.clip(0) / (blocks.sum(-1, keepdims=True) + 9))


def _histograms(bins: NDArray[np.intp], count: int, side: int, weights: NDArray | None = None) -> Floats32:
    """In squares of this side."""
    rows, columns = bins.shape[0] // side, bins.shape[1] // side
    square = np.arange(rows * columns).reshape(rows, columns).repeat(side, 0).repeat(side, 1)
    totals = np.bincount(
        (square * count + bins).ravel(), None if weights is None else weights.ravel(), rows * columns * count
    )
    return (totals / side**2).reshape(rows, columns, count).astype(np.float32)


def _cell_means(planes: Floats32) -> Floats32:
    side = CELL // STEP
    return planes.reshape(len(planes) // side, side, -1, side, planes.shape[-1]).mean((1, 3))


def _window_means(planes: Floats32, size: int, right: int = 0, down: int = 0) -> Floats32:
    """The mean in a square of this size, offset from each place."""
    means: NDArray = cv2.blur(np.ascontiguousarray(planes), (size, size))
    return _shifted(means, right, down) if right or down else means


def _shifted(planes: Floats32, right: int, down: int) -> Floats32:
    """Each place takes the value at this offset from it; the rim is repeated."""
    rows, columns = np.arange(planes.shape[0]) + down, np.arange(planes.shape[1]) + right
    return planes.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
