"""Lifts faint parts of a photo to ordinary contrast, since an MSER needs a fixed step in grey levels."""

import cv2
import numpy as np

from detectors.common.view import View, resize
from harness.api import Image

SKETCH_SIDE = 128
GROUND, REACH = 5, 6
"""The blur that gives the ground, and the one that averages the contrast on it, in the sketch's pixels."""
ORDINARY_CONTRAST = 25


class LiftedView(View):
    def __init__(self, photo: Image, longest_side: int, max_gain: float) -> None:
        super().__init__(photo, longest_side)
        self.image = lifted(self.image, max_gain)


def lifted(image: Image, max_gain: float) -> Image:
    """Scales each pixel's difference from its ground; where contrast is already ordinary, nothing changes."""
    sketch = resize(image, min(1, SKETCH_SIDE / max(image.shape[:2]))).astype(np.float32)
    ground = cv2.GaussianBlur(sketch, (0, 0), GROUND)
    contrast = np.sqrt(cv2.GaussianBlur(np.square(sketch - ground).mean(-1), (0, 0), REACH))
    gain = np.clip(ORDINARY_CONTRAST / (contrast + 1e-3), 1, max_gain)[..., None]
    scale, offset = (
        cv2.resize(each, image.shape[1::-1]) for each in (gain.repeat(3, -1), (1 - gain) * ground)
    )
    return np.asarray(cv2.add(scale * image, offset, dtype=cv2.CV_8U), np.uint8)
