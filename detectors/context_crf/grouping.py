"""Joins text components into lines. `maps` numbers the components that are grouped together."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles
from detectors.components.table import Components
from detectors.context_crf.textons import Floats32
from harness.boxes import Floats, Indices

REACH = 2.0
"""How far to look for a neighbour, in the component's heights."""
SAME_COLOUR, SIMILAR_COLOUR = 20, 40
AREA_RATIO = 0.3
BESIDE = 0.4
"""Neighbours share at least so much of the taller one's height."""
NESTED = 0.7
OUTER_BONUS = 0.1
"""Between nested components of equal score, the taller is the letter."""
UNRELATED = 0.25
"""A component less than this share of another's height is not its hole, but perhaps text on it."""


def unnested(text: Components, maps: NDArray) -> Indices:
    """The rows that stay when a letter suppresses its copies, its holes and its fragments."""
    first, second = _nested_pairs(text.boxes)
    # Joined letters and the single letters inside them complete each other.
    heights = ratio(text.heights[first], text.heights[second])
    part = (heights > 0.7) & (ratio(text.widths[first], text.widths[second]) < 0.5)
    competing = (maps[first] == maps[second]) & ~part & (heights > UNRELATED)
    merits = text.scores + OUTER_BONUS * np.log(text.heights)
    return rectangles.winners(merits, first[competing], second[competing])


def unnested_lines(boxes: Floats, scores: Floats) -> Indices:
    """The lines that stay, best first, when each suppresses the worse ones in it or round it."""
    return rectangles.winners(scores, *_nested_pairs(boxes))


def adjacent(text: Components, maps: NDArray, context: Floats32) -> tuple[Indices, Indices]:
    """Pairs, left then right: each component with the nearest on either side that meets condition 1 or 2."""
    boxes, heights = text.boxes, text.heights
    own, other = rectangles.touching(rectangles.grow(boxes, REACH * heights, 0), boxes)
    colour = np.linalg.norm(text.colours[own] - text.colours[other], axis=1)
    offset = np.abs(boxes[own] - boxes[other])[:, 1::2].min(1)
    lower = np.minimum(heights[own], heights[other])
    first_condition = (colour < SAME_COLOUR) & (offset < lower)
    second_condition = (
        (colour < SIMILAR_COLOUR)
        & (np.linalg.norm(context[own] - context[other], axis=1) < 1)
        & (ratio(text.areas[own], text.areas[other]) > AREA_RATIO)
        & (offset < lower / 2)
    )
    common = rectangles.common_part(boxes[own], boxes[other])
    beside = (own != other) & (rectangles.heights(common) > BESIDE * np.maximum(heights[own], heights[other]))
    met = (first_condition | second_condition) & beside & (maps[own] == maps[other])
    own, other, gaps = own[met], other[met], -rectangles.widths(common[met])

    middles = rectangles.centres(boxes)[:, 0]
    rightwards = middles[other] > middles[own]
    # A neighbour that overlaps is linked as well, but must not hide the next letter.
    apart = np.flatnonzero(gaps > -0.5 * np.minimum(text.widths[own], text.widths[other]))
    by_distance = apart[np.argsort(gaps[apart], kind="stable")]
    nearest = by_distance[np.unique((2 * own + rightwards)[by_distance], return_index=True)[1]]
    links = np.union1d(nearest, np.setdiff1d(np.arange(len(own)), apart))
    return np.where(rightwards, own, other)[links], np.where(rightwards, other, own)[links]


def _nested_pairs(boxes: NDArray) -> tuple[Indices, Indices]:
    first, second = rectangles.touching_pairs(boxes)
    areas = rectangles.areas(boxes)
    nested = rectangles.intersection(boxes[first], boxes[second]) > NESTED * np.minimum(
        areas[first], areas[second]
    )
    return first[nested], second[nested]


def ratio(one: NDArray, other: NDArray) -> NDArray:
    """The smaller over the larger."""
    return np.minimum(one, other) / np.maximum(one, other)
