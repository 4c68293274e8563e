"""Takes back the letters that the classifier missed, in the gaps of a line and at its ends."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles
from detectors.components.table import Components, Groups
from detectors.context_crf.grouping import SAME_COLOUR
from harness.boxes import Flags, Indices

END_GAP = 0.4
"""The widest gap before a letter that is added to a line's end, in the last letter's heights."""
END_OVERLAP = 0.2
"""How much of its width such a letter may reach back over the last one."""
END_COMMON_HEIGHT = 0.55


def recovered(
    scored: Components, maps: NDArray, rejected: Flags, lines: Groups, left: Indices, right: Indices
) -> Groups:
    """The lines with their missed letters. `left` and `right` are the pairs of adjacent rows."""
    assert lines.members is not None
    in_line = lines.members[left] >= 0
    missed, beside = _letters_in_gaps(scored, maps, rejected, left[in_line], right[in_line])
    filled = lines.members.copy()
    filled[missed] = filled[beside]
    members = _with_end_letters(scored, maps, rejected, filled)
    # A letter in a gap may be joined to the background, so it must not enlarge its line's box.
    whole = (lines.members >= 0) | (members != filled)
    return Groups(rectangles.enclose(scored.boxes[whole], members[whole]), lines.scores, members)


def _letters_in_gaps(
    scored: Components, maps: NDArray, rejected: Flags, left: Indices, right: Indices
) -> tuple[Indices, Indices]:
    """The rejected rows that fill an unevenly wide gap, and the row to the left of each."""
    boxes, heights = scored.boxes, scored.heights
    gaps = boxes[right, 0] - boxes[left, 2]
    tightest = np.full(len(scored), np.inf)
    np.minimum.at(tightest, np.concatenate([left, right]), np.tile(gaps, 2))
    excess = gaps - np.minimum(tightest[left], tightest[right])
    uneven = (gaps > 0) & (excess > (heights[left] + heights[right]) / 6)
    left, right = left[uneven], right[uneven]
    top, bottom = np.minimum(boxes[left, 1], boxes[right, 1]), np.maximum(boxes[left, 3], boxes[right, 3])
    spaces = np.column_stack([boxes[left, 2], top, boxes[right, 0], bottom])

    space, rows = _touching(spaces, scored, rejected)
    left, right, spaces = left[space], right[space], spaces[space]
    taller = np.maximum(heights[left], heights[right])
    slack = taller / 10
    between = (boxes[rows, 0] > spaces[:, 0] - slack) & (boxes[rows, 2] < spaces[:, 2] + slack)
    fits = (heights[rows] > taller / 3) & (boxes[rows, 1] >= spaces[:, 1]) & (boxes[rows, 3] <= spaces[:, 3])
    alike = _same_colour(scored, rows, left) | _same_colour(scored, rows, right)
    taken = (maps[rows] == maps[left]) & between & (fits | alike)
    return rows[taken], left[taken]


def _with_end_letters(scored: Components, maps: NDArray, rejected: Flags, members: Indices) -> Indices:
    """`members` gives each row's line or -1. Lines of several components grow by one letter at a time."""
    members = members.copy()
    centres = rectangles.centres(scored.boxes)[:, 0]
    for direction in (-1, 1):
        rows = np.flatnonzero(members >= 0)
        rows = rows[np.bincount(members[rows])[members[rows]] > 1]
        ends = rows[_least_by(members[rows], -direction * centres[rows])]
        while len(ends):
            ends, added = _next_letters(scored, maps, rejected & (members < 0), ends, direction)
            members[added] = members[ends]
            ends = np.unique(added)
    return members


def _next_letters(
    scored: Components, maps: NDArray, free: Flags, ends: Indices, direction: int
) -> tuple[Indices, Indices]:
    """The ends that have a free letter just beyond them, and the nearest such letter of each."""
    boxes, heights = scored.boxes, scored.heights
    end, rows = _touching(rectangles.grow(boxes[ends], END_GAP * heights[ends], 0), scored, free)
    ends = ends[end]
    gaps = boxes[rows, 0] - boxes[ends, 2] if direction > 0 else boxes[ends, 0] - boxes[rows, 2]
    beyond = gaps > -END_OVERLAP * np.minimum(scored.widths[rows], heights[ends])
    common = rectangles.heights(rectangles.common_part(boxes[ends], boxes[rows]))
    level = common > END_COMMON_HEIGHT * np.maximum(heights[ends], heights[rows])
    fitting = np.flatnonzero((maps[rows] == maps[ends]) & beyond & level & _same_colour(scored, rows, ends))
    nearest = fitting[_least_by(ends[fitting], gaps[fitting])]
    return ends[nearest], rows[nearest]


def _touching(areas: NDArray, scored: Components, allowed: Flags) -> tuple[Indices, Indices]:
    """Every pair of an area and an allowed row that touch."""
    rows = np.flatnonzero(allowed)
    area, found = rectangles.touching(areas, scored.boxes[rows])
    return area, rows[found]


def _same_colour(scored: Components, rows: Indices, others: Indices) -> Flags:
    return np.linalg.norm(scored.colours[rows] - scored.colours[others], axis=1) < SAME_COLOUR


def _least_by(groups: Indices, values: NDArray) -> Indices:
    """The position of each group's least value."""
    order = np.argsort(values, kind="stable")
    return order[np.unique(groups[order], return_index=True)[1]]
