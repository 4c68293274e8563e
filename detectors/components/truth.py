"""Which components and lines stand for which words."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles
from detectors.common.rectangles import heights
from harness.boxes import Indices

SLACK = 0.15
"""In word heights: labels are tight, and blur or an outline makes a component a little larger."""
MIN_INSIDE = 0.8
MIN_HEIGHT = 0.4
MIN_COMMON_HEIGHT = 0.55


def owning_words(boxes: NDArray, words: NDArray) -> Indices:
    """For each box the word in which it is a letter or several, or -1."""
    loose = rectangles.grow(words, SLACK * heights(words), SLACK * heights(words))
    box, word = rectangles.touching(boxes, loose)
    inside = rectangles.intersection(boxes[box], loose[word]) > MIN_INSIDE * rectangles.areas(boxes[box])
    fitting = inside & (heights(boxes[box]) >= MIN_HEIGHT * heights(words[word]))
    owners = np.full(len(boxes), -1)
    np.maximum.at(owners, box[fitting], word[fitting])
    return owners


def reached_by_lines(words: NDArray, lines: NDArray) -> NDArray[np.bool_]:
    """Whether a line of about its height lies along a part of each word."""
    word, line = rectangles.touching(words, lines)
    common = rectangles.common_part(words[word], lines[line])
    taller = np.maximum(heights(words[word]), heights(lines[line]))
    along = (heights(common) > MIN_COMMON_HEIGHT * taller) & (rectangles.widths(common) > 0)
    return np.bincount(word[along], minlength=len(words)) > 0
