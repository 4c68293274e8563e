"""Labels for components, from the labels of words."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles

MIN_SHARE = 0.8


def is_text(boxes: NDArray, words: NDArray) -> NDArray[np.bool_]:
    """The paper's rule: more than 0.8 of the component's box lies in one word's."""
    return rectangles.share_inside(boxes, words) > MIN_SHARE
