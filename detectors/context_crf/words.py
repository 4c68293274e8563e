"""Splits lines into words at the gaps that stand out from their letter spacing."""

import numpy as np
from scipy import ndimage

from detectors.common import rectangles
from detectors.components.table import Components, Groups

GAP_SPACINGS, GAP_HEIGHTS = 2.0, 0.1
"""A word gap is wider than so many of the line's median gaps plus so many of its letters' heights."""


def split_words(scored: Components, lines: Groups) -> Groups:
    assert lines.members is not None
    rows = np.flatnonzero(lines.members >= 0)
    if not len(rows):
        return lines
    rows = rows[np.lexsort((scored.boxes[rows, 0], lines.members[rows]))]
    line = lines.members[rows]
    # A letter that was taken back may be joined to the background.
    letters = rectangles.common_part(scored.boxes[rows], lines.boxes[line])

    # Laying the lines end to end lets one running maximum serve them all.
    shift = line * (letters[:, 2].max() + 1)
    gaps = letters[:, 0] + shift - np.roll(np.maximum.accumulate(letters[:, 2] + shift), 1) - 1
    first = np.diff(line, prepend=-1) > 0
    numbers = np.arange(len(lines.boxes))
    spaced = ~first & (gaps >= 0)
    spacing = np.where(
        np.bincount(line, spaced) > 0, ndimage.median(gaps, np.where(spaced, line, -1), numbers), 0
    )
    height = np.asarray(ndimage.median(rectangles.heights(letters), line, numbers))
    starts = first | (gaps > (GAP_SPACINGS * spacing + GAP_HEIGHTS * height)[line])
    return Groups(rectangles.enclose(letters, np.cumsum(starts) - 1), lines.scores[line[starts]])
