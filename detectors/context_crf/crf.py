"""The fully connected CRF that refines the scene labels, on every pixel or on the scene model's cells."""

from __future__ import annotations

from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from detectors.common.view import resize
from detectors.context_crf.textons import CELL, Floats32
from harness.api import Image

Nodes = Literal["pixels", "cells"]

MAP_CELL = CELL // 2
"""Context is smooth, so its maps have half the size of the scene view. This is a cell's side in them."""
ITERATIONS = 5
SMOOTHNESS_WEIGHT, SMOOTHNESS_PIXELS = 3, 2
APPEARANCE_WEIGHT, APPEARANCE_PIXELS, APPEARANCE_COLOUR = 8, 60, 20
"""Each kernel's weight and standard deviations."""
LEAST_PROBABILITY = 1e-6


def map_view(view: Image) -> Image:
    """A scene view at the size of the context's maps."""
    return resize(view, MAP_CELL / CELL)


def crf_labels(view: Image, probabilities: Floats32, nodes: Nodes) -> NDArray[np.intp]:
    """Each pixel's likeliest class after mean-field inference. `view` is a `map_view`."""
    infer = _on_pixels if nodes == "pixels" else _on_cells
    return infer(view, probabilities).argmax(-1)


def _on_pixels(view: Image, probabilities: Floats32) -> Floats32:
    from pydensecrf.densecrf import DenseCRF2D  # It needs a compiler, so only the paper's variants use it.

    height, width, classes = probabilities.shape
    field = DenseCRF2D(width, height, classes)
    unary = -np.log(probabilities.reshape(-1, classes).T + LEAST_PROBABILITY)
    field.setUnaryEnergy(np.ascontiguousarray(unary))
    field.addPairwiseGaussian(sxy=SMOOTHNESS_PIXELS, compat=SMOOTHNESS_WEIGHT)
    field.addPairwiseBilateral(APPEARANCE_PIXELS, APPEARANCE_COLOUR, view, compat=APPEARANCE_WEIGHT)
    return np.asarray(field.inference(ITERATIONS)).T.reshape(height, width, classes)


def _on_cells(view: Image, probabilities: Floats32) -> Floats32:
    """The same model on at most 1,600 cells, which is few enough to hold the appearance kernel whole."""
    rows, columns = view.shape[0] // MAP_CELL, view.shape[1] // MAP_CELL
    colours = cv2.resize(view, (columns, rows), interpolation=cv2.INTER_AREA).reshape(-1, 3)
    places = MAP_CELL * np.indices((rows, columns)).reshape(2, -1).T
    appearance = _gaussian_kernel(np.hstack([places / APPEARANCE_PIXELS, colours / APPEARANCE_COLOUR]))
    # Scaling both sides, as pydensecrf does, gives a small surface as much say in its label as a large one.
    scale = appearance.sum(1, keepdims=True) ** -0.5

    cells = cv2.resize(probabilities, (columns, rows), interpolation=cv2.INTER_AREA)
    unary = np.log(cells + LEAST_PROBABILITY)
    for _ in range(ITERATIONS):
        alike = scale * (appearance @ (scale * cells.reshape(rows * columns, -1)))
        near = cv2.GaussianBlur(cells, (3, 3), SMOOTHNESS_PIXELS / MAP_CELL)
        votes = APPEARANCE_WEIGHT * alike.reshape(cells.shape) + SMOOTHNESS_WEIGHT * near
        cells = softmax(unary + votes, axis=-1)
    return np.asarray(cv2.resize(cells, view.shape[1::-1]), np.float32)


def _gaussian_kernel(points: NDArray) -> Floats32:
    """exp(-d² / 2) for the distance d between every two rows."""
    centred = (points - points.mean(0)).astype(np.float32)
    halves = (centred**2).sum(1, keepdims=True) / 2
    ones = np.ones_like(halves)
    exponents = np.hstack([centred, -halves, ones]) @ np.hstack([centred, ones, -halves]).T
    # Smaller values would be subnormal numbers after the products that follow, and those are slow.
    np.maximum(exponents, -20, out=exponents)
    return np.exp(exponents, out=exponents)
