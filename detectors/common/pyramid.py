"""Cuts patches of any scale from an image."""

import cv2
import numpy as np

from harness.api import Image
from harness.boxes import Floats


class Pyramid:
    """An image at full, half, quarter ... size, so that thin strokes don't alias in a much reduced patch."""

    def __init__(self, image: Image) -> None:
        self._levels = [image]

    def level(self, index: int) -> Image:
        while len(self._levels) <= index:
            last = self._levels[-1]
            height, width = (max(1, side // 2) for side in last.shape[:2])
            half = cv2.resize(last[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
            self._levels.append(np.asarray(half, np.uint8))
        return self._levels[index]

    def cut(self, maps: Floats, width: int, height: int) -> Image:
        """A patch for each 2 x 3 affine map from its pixel edges to the image's, whose rim is repeated."""
        steps = np.sqrt(np.abs(np.linalg.det(maps[:, :, :2])))
        levels = np.log2(np.maximum(1, 1.4 * steps)).astype(int)
        reduced = maps / 2.0 ** levels[:, None, None]
        reduced[:, :, 2] += reduced[:, :, :2].sum(2) / 2 - 0.5  # OpenCV maps pixel centres.
        patches = np.empty((len(maps), height, width, 3), dtype=np.uint8)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        for patch, level, affine in zip(patches, levels.tolist(), reduced, strict=True):
            cv2.warpAffine(self.level(level), affine, (width, height), patch, flags, cv2.BORDER_REPLICATE)
        return patches
