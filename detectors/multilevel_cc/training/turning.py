"""Turned copies of labelled photos, so that the classifier knows letters at any angle."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles
from harness.api import Image
from harness.boxes import Floats


@dataclass(frozen=True, eq=False)
class TurnedImage:
    image: Image
    to_original: Floats
    """The 2 x 3 affine map from its pixels to the original's."""

    @classmethod
    def of(cls, original: Image, degrees: float) -> TurnedImage:
        """All of the original shows, on a ground of its mean colour."""
        size = np.array(original.shape[1::-1])
        cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        rotation = np.array([[cosine, -sine], [sine, cosine]])
        new_size = (np.abs(rotation) @ size).round().astype(int)
        to_original = np.column_stack([rotation, (size - 1) / 2 - rotation @ (new_size - 1) / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        image = cv2.warpAffine(original, to_original, new_size, flags=flags, borderValue=cv2.mean(original))
        return cls(np.asarray(image, np.uint8), to_original)

    def in_original(self, boxes: NDArray) -> Floats:
        """Each box stands for the ellipse in it, which a letter fills better than it does the corners."""
        rotation, shift = self.to_original[:, :2], self.to_original[:, 2]
        centres = rectangles.centres(boxes) @ rotation.T + shift
        sizes = np.column_stack([rectangles.widths(boxes), rectangles.heights(boxes)]).astype(np.float64)
        reach = (np.sqrt(sizes**2 @ rotation.T**2) - 1) / 2
        return np.hstack([centres - reach, centres + reach])
