"""The reduced copy of a photo that the stages work on, and crops from it."""

from __future__ import annotations

from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common.pyramid import Pyramid
from detectors.common.rectangles import FAR_EDGES
from harness.api import Image
from harness.boxes import Floats


def resize(image: Image, scale: float) -> Image:
    height, width = image.shape[:2]
    size = max(1, round(width * scale)), max(1, round(height * scale))
    # Exact halvings are several times faster than one area resize by an odd factor.
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        even = image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2]
        image = np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    return np.ascontiguousarray(image if image.shape[1::-1] == size else cv2.resize(image, size), np.uint8)


class View:
    """`photo` with its longer side at most `longest_side`. Boxes are left, top, right, bottom, inclusive."""

    def __init__(self, photo: Image, longest_side: int, max_zoom: float = 1.0) -> None:
        self.photo = photo
        self.image = resize(photo, min(max_zoom, longest_side / max(photo.shape[:2])))
        self.height, self.width = self.image.shape[:2]
        self._scale = np.tile([self.width / photo.shape[1], self.height / photo.shape[0]], 2)

    @cached_property
    def _pyramid(self) -> Pyramid:
        return Pyramid(self.image)

    @cached_property
    def grey(self) -> Image:
        return np.asarray(cv2.cvtColor(self.image, cv2.COLOR_RGB2GRAY), np.uint8)

    def from_photo(self, boxes: NDArray) -> Floats:
        return rescale(boxes, self._scale)

    def to_photo(self, boxes: NDArray) -> Floats:
        return rounded_into(self.photo, rescale(boxes, 1 / self._scale))

    def crops(self, windows: NDArray, width: int, height: int) -> Image:
        """Each window stretched to one size, as n x height x width x 3; the image's edge is repeated."""
        corners = np.asarray(windows, dtype=np.float64).reshape(-1, 4)
        steps = (corners[:, 2:] + 1 - corners[:, :2]) / (width, height)
        maps = np.zeros((len(corners), 2, 3))
        maps[:, [0, 1], [0, 1]], maps[:, :, 2] = steps, corners[:, :2]
        return self._pyramid.cut(maps, width, height)


def rescale(boxes: NDArray, scale: float | NDArray) -> Floats:
    """Inclusive boxes on a resized image."""
    return (np.reshape(boxes, (-1, 4)) + FAR_EDGES) * np.asarray(scale, dtype=np.float64) - FAR_EDGES


def rounded_into(image: Image, boxes: NDArray) -> Floats:
    return boxes.round().clip(0, np.tile(image.shape[1::-1], 2) - 1)
