"""Strips of a photo, scaled so that the text in them has one height.

In this package boxes run between pixel edges, so that they scale by plain multiplication.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from harness.api import Image

FAR_EDGES = np.array([0, 0, 1, 1])
"""Add this to a box of inclusive pixels to get its edges."""
TEXT_HEIGHT = 20
CELL = 4
"""The network answers once for each square of this side."""
SIZE_STEP = 16
"""A strip's sides are multiples of the network's coarsest stride."""
EDGE_UNIT = 16
"""The network gives distances to a word's edges in this many pixels."""


class Pyramid:
    """A photo at full, half, quarter ... size, so that a much reduced strip does not alias."""

    def __init__(self, image: Image) -> None:
        self.levels = [image]

    def level(self, index: int) -> Image:
        while len(self.levels) <= index:
            last = self.levels[-1]
            even = np.pad(last, ((0, 1), (0, 1), (0, 0)), "edge") if min(last.shape[:2]) < 2 else last
            height, width = (side // 2 for side in even.shape[:2])
            half = cv2.resize(even[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
            self.levels.append(np.asarray(half, np.uint8))
        return self.levels[index]

    def strip(self, to_photo: NDArray[np.float64], height: int, width: int) -> Image:
        """`to_photo` is the 2 x 3 affine map from the strip's coordinates to the photo's."""
        index = max(0, int(np.log2(np.hypot(*to_photo[:, 1])) + 0.35))
        matrix = to_photo / 2**index
        matrix[:, 2] += matrix[:, :2].sum(1) / 2 - 0.5  # OpenCV maps pixel centres
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        strip = cv2.warpAffine(
            self.level(index), matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return np.asarray(strip, np.uint8)
