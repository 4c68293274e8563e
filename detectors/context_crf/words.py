"""Splits lines into words at the gaps that stand out from their letter spacing."""

import numpy as np

from detectors.common import rectangles
from detectors.components.table import Components, Groups
from harness.boxes import Flags, Floats

GAP_SPACINGS, GAP_HEIGHTS = 1.7, 0.12
"""A word gap is wider than so many of the line's median gaps plus so many of its letters' heights."""
JOINED_WIDTH = 0.8
"""In heights: the width of each letter in a component of joined letters."""
SIDE_MARGIN = 0.1
"""In a word's heights: what its margin has more at the sides, where a narrow letter may be missing."""


def split_words(scored: Components, lines: Groups, margin: float) -> Groups:
    """`margin` is the room left round each word, in its heights."""
    assert lines.members is not None
    rows = np.flatnonzero(lines.members >= 0)
    if not len(rows):
        return lines
    rows = rows[np.lexsort((scored.boxes[rows, 0], lines.members[rows]))]
    line = lines.members[rows]
    # A letter that was taken back may be joined to the background, or only touch its line.
    letters = rectangles.common_part(scored.boxes[rows], lines.boxes[line])
    inside = (rectangles.widths(letters) > 0) & (rectangles.heights(letters) > 0)
    letters, line = letters[inside], line[inside]
    starts = np.concatenate(
        [_word_starts(some) for some in np.split(letters, np.flatnonzero(np.diff(line)) + 1)]
    )
    words = rectangles.enclose(letters, np.cumsum(starts) - 1)
    heights = rectangles.heights(words)
    return Groups(
        rectangles.grow(words, (margin + SIDE_MARGIN) * heights, margin * heights), lines.scores[line[starts]]
    )


def _word_starts(letters: Floats) -> Flags:
    """Which of one line's components, in order from the left, begin a word."""
    heights = rectangles.heights(letters)
    gaps = letters[1:, 0] - np.maximum.accumulate(letters[:-1, 2]) - 1
    # Letters that touch have gaps of 0 between them. Without those, a line of joined words is never split.
    joints = (rectangles.widths(letters) / heights / JOINED_WIDTH - 1).clip(0).astype(int).sum()
    beside = gaps > -rectangles.widths(letters[1:]) / 2  # The others are copies or parts of a letter.
    spacings = np.append(gaps[beside].clip(0), np.zeros(joints))
    spacing = np.median(spacings) if len(spacings) else 0
    return np.append(True, gaps > GAP_SPACINGS * spacing + GAP_HEIGHTS * np.median(heights))
