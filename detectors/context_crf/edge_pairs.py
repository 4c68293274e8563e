"""The test for isolated components: a stroke's two edges run parallel."""

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles
from detectors.common.view import View
from harness.api import Image
from harness.boxes import Floats

HEIGHT = 40
WIDEST_STROKE = 12
OPPOSITE = -np.cos(np.radians(30))


def edge_pair_ratios(view: View, boxes: NDArray) -> Floats:
    """For each box, the share of its edge pixels that face an edge of opposite direction across a stroke."""
    margins = rectangles.heights(boxes) / 10
    windows = rectangles.grow(boxes, margins, margins)
    widths = np.ceil(HEIGHT * rectangles.widths(windows) / rectangles.heights(windows)).astype(int)
    return np.array(
        [_ratio(view.crops(window, width, HEIGHT)[0]) for window, width in zip(windows, widths, strict=True)]
    )


def _ratio(crop: Image) -> float:
    grey = cv2.GaussianBlur(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), (3, 3), 0)
    gradients = np.dstack(cv2.spatialGradient(grey)).astype(np.float32)
    strengths = np.linalg.norm(gradients, axis=-1, keepdims=True)
    directions = gradients / (strengths + 1e-6)
    edges = cv2.Canny(grey, 0.2 * float(strengths.max()), 0.4 * float(strengths.max()), L2gradient=True) > 0
    if not edges.any():
        return 0.0
    thick = cv2.dilate(
        edges.view(np.uint8), np.ones((2, 2), np.uint8)
    )  # So that no ray slips through a diagonal.
    starts, own = np.argwhere(edges)[:, None, ::-1], directions[edges][:, None]
    shares = []
    for sign in (1, -1):  # Bright strokes, then dark ones.
        rays = starts + sign * own * np.arange(2, WIDEST_STROKE + 1)[:, None]
        x, y = np.moveaxis(rays.round().astype(int).clip(0, np.array(grey.shape[::-1]) - 1), -1, 0)
        facing = (thick[y, x] > 0) & ((directions[y, x] * own).sum(-1) < OPPOSITE)
        shares.append(facing.any(1).mean())
    return float(max(shares))
