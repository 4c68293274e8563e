"""Several strips see each word, some better than others. This settles what they agree on."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles
from detectors.common.lines.strip_words import StripWords
from detectors.common.lines.strips import STRIP_HEIGHT, TEXT_HEIGHT
from harness.boxes import Floats

Span = tuple[float, float]
"""How far the photo reaches along a frame's axis, to the left and to the right."""

SIZE_TOLERANCE, ROW_TOLERANCE = 0.36, 0.45
ROOM_AT_ENDS = 1.0
"""In text heights: with less room than this after it, a word may go on."""
SAME_PLACE, SAME_WORD = 0.5, 0.65


def cut_off(words: Floats, areas: Floats, span: Span) -> NDArray[np.bool_]:
    """Whether a strip ends too soon on a word's left, and on its right. The arguments broadcast."""
    room = ROOM_AT_ENDS * (words[..., 3] - words[..., 1])
    on_left = np.maximum(words[..., 0] - room, span[0]) < areas[..., 0]
    on_right = np.minimum(words[..., 2] + room, span[1]) > areas[..., 2]
    return np.stack([on_left, on_right], -1)


def visibility(words: Floats, areas: Floats, span: Span, if_cut_off: float = 0.1) -> Floats:
    """How well a strip shows a word: 1 when it is whole, centred and of the intended height."""
    intended = (areas[..., 3] - areas[..., 1]) * TEXT_HEIGHT / STRIP_HEIGHT
    wrong_size = np.log((words[..., 3] - words[..., 1]) / intended) / SIZE_TOLERANCE
    shift = (words[..., 1] + words[..., 3] - areas[..., 1] - areas[..., 3]) / 2
    off_centre = shift / intended / ROW_TOLERANCE
    whole = np.where(cut_off(words, areas, span).any(-1), if_cut_off, 1)
    return whole * np.exp(-(wrong_size**2 + off_centre**2) / 2)


def agreed_words(strips: Sequence[StripWords], span: Span) -> tuple[Floats, Floats]:
    """Boxes and scores. A strip that shows a word well, and finds nothing there, lowers its score."""
    if not any(len(strip.words) for strip in strips):
        return np.empty((0, 4)), np.empty(0)
    found = np.concatenate([strip.words for strip in strips])
    scores = np.concatenate([strip.scores for strip in strips])
    areas = np.array([strip.area for strip in strips])
    found_by = np.repeat(np.arange(len(strips)), [len(strip.words) for strip in strips])
    shown = visibility(found, areas[found_by], span) + 1e-9
    merit = shown * scores**2

    first, second = rectangles.touching_pairs(found)
    repeated = (_shared(found[first], found[second]) > SAME_PLACE) & (found_by[first] != found_by[second])
    words = found[rectangles.winners(merit, first[repeated], second[repeated])]

    word, other = rectangles.touching(words, found)
    votes = merit[other] * (rectangles.iou(words[word], found[other]) > SAME_WORD)
    sums = np.column_stack([np.bincount(word, votes * side) for side in found[other].T])
    edges = sums / np.bincount(word, votes)[:, None]

    # Each strip that touches a word gives it the best score that it found in that place.
    voted_on, voter = rectangles.touching(words, areas)
    ballots = np.sort(voted_on * len(strips) + voter)
    voted_on, voter = np.divmod(ballots, len(strips))
    in_place = _shared(words[word], found[other]) > SAME_PLACE
    ballot = ballots.searchsorted(word * len(strips) + found_by[other]).clip(max=len(ballots) - 1)
    given = rectangles.largest_by(ballot[in_place], scores[other[in_place]], len(ballots))
    within = (words[voted_on, 0] >= areas[voter, 0]) & (words[voted_on, 2] <= areas[voter, 2])
    weights = visibility(words[voted_on], areas[voter], span) * (within | (given > 0)) + 1e-9
    total = np.bincount(voted_on, weights, len(words)) + 1e-12
    return edges, np.bincount(voted_on, weights * given, len(words)) / total


def _shared(first: Floats, second: Floats) -> Floats:
    """The share of the smaller box that lies in the other."""
    smaller = np.minimum(rectangles.areas(first), rectangles.areas(second))
    return rectangles.intersection(first, second) / smaller
