"""The windows in which the classifier looks at a component."""

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles
from detectors.common.view import View
from harness.api import Image
from harness.boxes import Floats, Indices

PATCH = 32
JOINED_RATIO = 1.8
"""A component this much wider than high is taken for several joined letters."""
STRIDES = (0.6, 0.7)
MARGIN = 1 / 3
COLOUR_GAIN = 2
"""Brings the contrast of a and b near that of grey."""


def patch_windows(boxes: NDArray) -> tuple[Floats, Indices]:
    """One window round each letter, and squares that slide over joined letters; also each one's box row."""
    widths, heights = rectangles.widths(boxes), rectangles.heights(boxes)
    joined = widths >= JOINED_RATIO * heights
    windows, owners = [boxes[~joined]], [np.flatnonzero(~joined)]
    for first, stride in enumerate(STRIDES):  # Both strides start on the same square: take it once.
        counts = np.where(joined, (widths - heights) // (stride * heights) + 1 - first, 0).astype(int)
        owner = np.repeat(np.arange(len(boxes)), counts)
        steps = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner] + first
        squares = boxes[owner].astype(np.float64)
        squares[:, 0] += steps * stride * heights[owner]
        squares[:, 2] = squares[:, 0] + heights[owner] - 1
        windows.append(squares)
        owners.append(owner)
    return extended(np.concatenate(windows)), np.concatenate(owners)


def extended(boxes: NDArray) -> Floats:
    margins = MARGIN * rectangles.heights(boxes)
    return rectangles.grow(boxes, margins, margins)


def cut_patches(view: View, windows: Floats, channel: int = 0) -> Image:
    """In RGB; or for `channel` 1 or 2, Lab's a or b shown as grey."""
    patches = view.crops(windows, PATCH, PATCH)
    if not channel:
        return patches
    lab = cv2.cvtColor(patches.reshape(-1, PATCH, 3), cv2.COLOR_RGB2Lab).reshape(patches.shape)
    values = lab[..., [channel]].astype(np.float32)
    grey = 128 + COLOUR_GAIN * (values - values.mean((1, 2), keepdims=True))
    return grey.clip(0, 255).astype(np.uint8).repeat(3, axis=-1)
