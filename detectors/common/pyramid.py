"""Cuts patches of any scale from an image."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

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
        levels = _level_for(steps)
        reduced = maps / 2.0 ** levels[:, None, None]
        reduced[:, :, 2] += reduced[:, :, :2].sum(2) / 2 - 0.5  # OpenCV maps pixel centres.
        patches = np.empty((len(maps), height, width, *self._levels[0].shape[2:]), dtype=np.uint8)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        for patch, level, affine in zip(patches, levels.tolist(), reduced, strict=True):
            cv2.warpAffine(self.level(level), affine, (width, height), patch, flags, cv2.BORDER_REPLICATE)
        return patches

    def sample(self, points: NDArray[np.complex128], step: float) -> Image:
        """The patch at a grid of points x + iy, which lie about `step` pixels apart."""
        level = int(_level_for(step))
        image = self.level(level)
        x = (points.real / 2**level - 0.5).clip(0, image.shape[1] - 1).astype(np.float32)
        y = (points.imag / 2**level - 0.5).clip(0, image.shape[0] - 1).astype(np.float32)
        # OpenCV refuses a source with a side of 32,767 pixels, so it gets only the part in use.
        left, top = int(x.min()), int(y.min())
        part = image[top : int(y.max()) + 2, left : int(x.max()) + 2]
        patch = cv2.remap(part, x - left, y - top, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(patch, np.uint8)


def _level_for(steps: ArrayLike) -> NDArray[np.int_]:
    return np.log2(np.maximum(1, 1.4 * np.asarray(steps))).astype(int)
