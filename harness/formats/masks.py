"""One outline for a run-length mask, or for a shape in several parts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.boxes import Floats, ranges
from harness.support import limits

_MAIN_PART = 0.9
"""A part with this share of the area is the shape, and the others are specks."""


def coco_run_lengths(counts: Any) -> list[int]:
    """COCO lists the runs, or packs them into a string: five bits per character, as differences."""
    if not isinstance(counts, str):
        return [int(count) for count in counts]
    runs: list[int] = []
    value = shift = 0
    for character in counts:
        bits = ord(character) - ord("0")
        value |= (bits & 0x1F) << shift
        shift += 5
        if bits & 0x20:  # More bits follow.
            continue
        if bits & 0x10:  # Negative.
            value -= 1 << shift
        runs.append(value + runs[-2] if len(runs) > 2 else value)
        value = shift = 0
    return runs


def mask_outline(runs: Sequence[int], width: int, height: int) -> Floats:
    """Rows of x and y, along the pixels' edges. The runs go row by row, and begin with background."""
    import shapely

    if min(runs, default=-1) < 0 or not 0 < sum(runs) <= width * height <= limits.MAX_PIXELS:
        raise ValueError(f"the mask's runs don't fit its {width} x {height} pixels")
    ends = np.cumsum(runs)
    firsts, stops = ends[0:-1:2], ends[1::2]
    firsts, stops = firsts[stops > firsts], stops[stops > firsts]
    if not len(firsts):
        raise ValueError("the mask is empty")
    # A run that wraps round gives a strip in each of its rows.
    row_counts = (stops - 1) // width - firsts // width + 1
    rows = ranges(firsts // width, row_counts)
    lefts = (np.repeat(firsts, row_counts) - rows * width).clip(0)
    rights = (np.repeat(stops, row_counts) - rows * width).clip(None, width)
    return _one_outline(shapely.box(lefts, rows, rights, rows + 1))


def outline_of_parts(parts: Sequence[Sequence[float]]) -> Floats:
    import shapely

    if not all(np.isfinite(part).all() for part in parts):
        raise ValueError("a coordinate is not finite")
    return _one_outline(shapely.make_valid([shapely.Polygon(np.reshape(part, (-1, 2))) for part in parts]))


def _one_outline(pieces: Any) -> Floats:
    """Their union without its holes; or its convex hull, if it falls apart."""
    import shapely

    union = shapely.union_all(pieces)
    if not union.area:
        raise ValueError("the shape has no area")
    largest = max(shapely.get_parts(union), key=lambda part: part.area)
    whole = largest if largest.area >= _MAIN_PART * union.area else union.convex_hull
    ring = whole.exterior.simplify(0)
    if len(ring.coords) > limits.MAX_VERTICES:
        ring = ring.simplify(1)
    return np.array(ring.coords)[:-1]
