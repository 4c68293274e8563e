"""What the two CNNs see of a component, and what they say (section III-B)."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from detectors.common import rectangles
from detectors.common.inference import predict
from detectors.common.view import View
from harness.api import Image

PAPER_SIZE = 96
STRIP_WIDTH, STRIP_HEIGHT = 64, 32
STRIP_SPAN = 2.2
"""A strip's height, in heights of its component."""
CROPS_AT_ONCE = 512


def paper_crops(view: View, boxes: NDArray) -> Image:
    return view.crops(boxes, PAPER_SIZE, PAPER_SIZE)


def strip_crops(view: View, boxes: NDArray) -> Image:
    """Undistorted, centred on the component, and wide enough for a neighbour or two on each side."""
    half = STRIP_SPAN * rectangles.heights(boxes) / 2
    windows = rectangles.grow(
        np.tile(rectangles.centres(boxes), 2), half * STRIP_WIDTH / STRIP_HEIGHT - 0.5, half - 0.5
    )
    return view.crops(windows, STRIP_WIDTH, STRIP_HEIGHT)


def judge_boxes(weights: Path, view: View, boxes: NDArray) -> NDArray[np.float32]:
    """Rows of the probability of text, and two zeros: the paper's network leaves heights as they are."""
    background, text = _outputs(weights, paper_crops, view, boxes).T
    return np.pad(expit(text - background)[:, None], [(0, 0), (0, 2)])


def judge_strips(weights: Path, view: View, boxes: NDArray) -> NDArray[np.float32]:
    """Rows of the probability of text, and the way to its word's top and bottom, in component heights."""
    outputs = _outputs(weights, strip_crops, view, boxes)
    return np.column_stack([expit(outputs[:, 0]), outputs[:, 1:]])


def _outputs(weights: Path, crop: Callable[[View, NDArray], Image], view: View, boxes: NDArray) -> NDArray:
    parts = np.array_split(boxes, 1 + len(boxes) // CROPS_AT_ONCE)
    return np.concatenate([predict(weights, crop(view, part)) for part in parts])
