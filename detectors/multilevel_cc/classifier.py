"""What the two CNNs see of a component, and what they say (section III-B)."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from detectors.common import rectangles
from detectors.common.inference import predict
from detectors.common.view import View
from detectors.components.table import Components
from harness.api import Image
from harness.boxes import Floats, Indices

PAPER_SIZE = 96
SURROUND_SIDEWAYS, SURROUND_VERTICALLY = 1.8, 0.9
"""How far the paper's crop reaches past each side of its component, in the component's heights."""
STRIP_WIDTH, STRIP_HEIGHT = 64, 32
STRIP_SPAN = 2.2
"""A strip's height, in heights of its component."""
CROPS_AT_ONCE = 512


def paper_windows(boxes: NDArray, surround: bool) -> Floats:
    """The part of the image that the paper's CNN sees for each component."""
    heights = rectangles.heights(boxes) if surround else np.zeros(len(boxes))
    return rectangles.grow(boxes, SURROUND_SIDEWAYS * heights, SURROUND_VERTICALLY * heights)


def dark_on_light(crops: Image, colours: NDArray) -> Image:
    """Inverts, in place, the crops whose component is lighter than their middle rows."""
    middles = crops[:, PAPER_SIZE // 3 : -PAPER_SIZE // 3 : 4, ::4]
    lighter = colours.mean(axis=1) > middles.mean(axis=(1, 2, 3))
    crops[lighter] = 255 - crops[lighter]
    return crops


def paper_crops(view: View, components: Components, surround: bool) -> Image:
    crops = view.crops(paper_windows(components.boxes, surround), PAPER_SIZE, PAPER_SIZE)
    return dark_on_light(crops, components.colours)


def strip_crops(view: View, boxes: NDArray) -> Image:
    """Undistorted, centred on the component, and wide enough for a neighbour or two on each side."""
    half = STRIP_SPAN * rectangles.heights(boxes) / 2
    windows = rectangles.grow(
        np.tile(rectangles.centres(boxes), 2), half * STRIP_WIDTH / STRIP_HEIGHT - 0.5, half - 0.5
    )
    return view.crops(windows, STRIP_WIDTH, STRIP_HEIGHT)


def paper_scores(
    weights: Path, view: View, components: Components, surround: bool, device: str
) -> NDArray[np.float32]:
    """Each component's probability of being text."""
    batches = (paper_crops(view, components[rows], surround) for rows in _batches(len(components)))
    background, text = np.concatenate([predict(weights, crops, device=device) for crops in batches]).T
    return expit(text - background)


def strip_scores(
    weights: Path, view: View, boxes: NDArray, device: str
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each box's probability of being text, and the shifts to its word's top and bottom, in box heights."""
    batches = (strip_crops(view, boxes[rows]) for rows in _batches(len(boxes)))
    outputs = np.concatenate([predict(weights, crops, device=device) for crops in batches])
    return expit(outputs[:, 0]), outputs[:, 1:]


def _batches(count: int) -> list[Indices]:
    """At least one, so that no components still give an array of the right shape."""
    return np.array_split(np.arange(count), 1 + count // CROPS_AT_ONCE)
