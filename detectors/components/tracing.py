"""Groups the points of a text map into lines, along any direction and round curves."""

from collections.abc import Iterator, Sequence

import numpy as np

from detectors.common import rectangles
from detectors.common.lines.frames import LEVEL, Frame, TextBox
from detectors.components.text_map import TextMap
from harness.boxes import Floats, Indices

FAINTEST_LINKED = 0.35
REACH, SIDESTEP = 1.5, 0.3
"""In text heights: how far linked points may be from each other along their line, and across it."""
SHARPEST_BEND = 0.5  # radians
HEIGHT_RATIO = 1.5
WORD_REACH, WORD_HEIGHT_RATIO = 2.2, 1.9
"""Words lie farther apart than a map's points, and their ascenders and descenders vary."""
END = 0.25
"""In text heights: how far a line reaches past its last point."""
WORST_FIT, LONGEST = 0.22, 60
"""In text heights. A group that strays farther from its arc, or is longer, is cut in two."""
SHORTEST_CUT = 3
LEAST_AGREEMENT = 0.5
"""Of a group's directions. Less means that it bends by more than about 110 degrees."""
FLAT_ARCH, LEVEL_RISE = 0.25, 0.6
"""In text heights: a line that arches less is straight, and one that rises less is level."""
STEEPEST_LEVEL = 0.3  # radians
DIRECTION_WEIGHT = 0.7
"""In a fit, a direction that is one radian off costs as much as a point that is so many heights off."""


def trace_lines(text: TextMap, min_score: float) -> list[TextBox]:
    """The lines that have a point scored above `min_score`."""
    text = text[text.scores > FAINTEST_LINKED]
    return list(_lines(text, *_links(text, REACH, HEIGHT_RATIO), min_score))


def joined_words(words: Sequence[TextBox]) -> list[TextBox]:
    """The lines that words form. Each has the score of its best word."""
    if not words:
        return []
    text = TextMap.concatenate([_centre_line(word) for word in words])
    return list(_lines(text, *_links(text, WORD_REACH, WORD_HEIGHT_RATIO), min_score=0))


def _centre_line(word: TextBox) -> TextMap:
    left, top, right, bottom = word.box
    inset, count = min(END * word.height, word.width / 2), 2 + int(2 * word.width / word.height)
    along = np.linspace(left + inset, right - inset, count)
    points = word.frame.to_photo(along, np.full(1, (top + bottom) / 2))
    directions = word.frame.direction_at(along)
    return TextMap(points, np.full(count, word.height), directions**2, np.full(count, word.score))


def _links(text: TextMap, reach: float, height_ratio: float) -> tuple[Indices, Indices]:
    centres = np.column_stack([text.points.real, text.points.imag] * 2)
    halfway = reach * text.heights / 2
    first, second = rectangles.touching_pairs(rectangles.grow(centres, halfway, halfway))
    one, other = text[first], text[second]
    lower = np.minimum(one.heights, other.heights)
    # The chord of an arc runs halfway between the directions at its ends.
    chord = np.exp(0.5j * np.angle(one.doubled_directions + other.doubled_directions))
    in_line = np.abs(((one.points - other.points) / chord).imag) < SIDESTEP * lower
    parallel = np.abs(np.angle(one.doubled_directions / other.doubled_directions)) < 2 * SHARPEST_BEND
    linked = in_line & parallel & (np.maximum(one.heights, other.heights) < height_ratio * lower)
    return first[linked], second[linked]


def _lines(text: TextMap, first: Indices, second: Indices, min_score: float) -> Iterator[TextBox]:
    groups = rectangles.linked_groups(len(text), first, second)
    count = groups.max(initial=-1) + 1
    for rows, links in zip(
        rectangles.members(groups, count), rectangles.members(groups[first], count), strict=True
    ):
        if text.scores[rows].max(initial=0) < min_score:
            continue
        group = text[rows]
        line, fits = _fitted(group)
        if fits:
            yield line
            continue
        along = line.frame.from_photo(group.points).real
        on_left = along < (along.min() + along.max()) / 2
        one, other = rows.searchsorted(first[links]), rows.searchsorted(second[links])
        uncut = on_left[one] == on_left[other]
        yield from _lines(group, one[uncut], other[uncut], min_score)


def _fitted(group: TextMap) -> tuple[TextBox, bool]:
    """The plainest line through the points (level, straight or curved), and whether it fits them."""
    weights = group.scores**2 / (group.scores**2).sum()
    height = float(np.exp(weights @ np.log(group.heights)))
    frame = _axis(group, weights, height, curved=True)
    length = np.ptp(frame.from_photo(group.points).real) + height
    if abs(frame.curvature) * length**2 / 8 < FLAT_ARCH * height or length < SHORTEST_CUT * height:
        frame = _axis(group, weights, height, curved=False)
        angle = abs(np.angle(frame.direction))
        if angle < STEEPEST_LEVEL and angle * length < LEVEL_RISE * height:
            frame = LEVEL

    placed = frame.from_photo(group.points)
    middle = weights @ placed.imag
    left, right = placed.real.min() - END * height, placed.real.max() + END * height
    line = TextBox(
        frame, np.array([left, middle - height / 2, right, middle + height / 2]), group.scores.max()
    )
    close = np.sqrt(weights @ (placed.imag - middle) ** 2) < WORST_FIT * height
    gentle = abs(weights @ group.doubled_directions) > LEAST_AGREEMENT
    return line, line.width < SHORTEST_CUT * height or (close and gentle and line.width < LONGEST * height)


def _axis(group: TextMap, weights: Floats, height: float, curved: bool) -> Frame:
    """Fits y = offset + slope x + bend (x² + y²) / 2, a line or a circle, to points and directions."""
    start = Frame(
        complex(weights @ group.points), np.exp(0.5j * np.angle(weights @ group.doubled_directions))
    )
    placed = start.from_photo(group.points) / height
    turns = np.angle(group.doubled_directions / start.direction**2) / 2
    x, y, cosine, sine = placed.real, placed.imag, np.cos(turns), np.sin(turns)
    through_points = np.column_stack([np.ones_like(x), x, (x**2 + y**2) / 2, y])
    along_directions = np.column_stack([np.zeros_like(x), cosine, x * cosine + y * sine, sine])
    equations = np.vstack([through_points, DIRECTION_WEIGHT * along_directions])
    equations *= np.tile(np.sqrt(weights), 2)[:, None]
    unknowns = 3 if curved else 2
    solution = np.zeros(3)
    solution[:unknowns] = np.linalg.lstsq(equations[:, :unknowns], equations[:, 3], rcond=None)[0]
    offset, slope, bend = solution

    crossing = 2 * offset / (1 + np.sqrt(max(0, 1 - 2 * offset * bend)))  # Its y where x is 0.
    tangent = complex(1 - bend * crossing, slope)
    origin = start.origin + 1j * start.direction * crossing * height
    return Frame(origin, start.direction * tangent / abs(tangent), bend / abs(tangent) / height)
