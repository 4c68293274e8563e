"""Several looks see each word, some better than others. This settles what they agree on."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles
from detectors.common.lines.looks import Look
from detectors.common.lines.strips import STRIP_HEIGHT, TEXT_HEIGHT
from harness.boxes import Floats

SIZE_TOLERANCE, ROW_TOLERANCE = 0.36, 0.45
ROOM_AT_ENDS = 1.0
"""In text heights: with less room than this after it, a word may go on."""
SAME_PLACE, SAME_WORD = 0.5, 0.65


def cut_off(words: Floats, areas: Floats, photo_width: int) -> NDArray[np.bool_]:
    """Whether a strip ends too soon on a word's left, and on its right. The arguments broadcast."""
    room = ROOM_AT_ENDS * (words[..., 3] - words[..., 1])
    on_left = np.maximum(words[..., 0] - room, 0) < areas[..., 0]
    on_right = np.minimum(words[..., 2] + room, photo_width) > areas[..., 2]
    return np.stack([on_left, on_right], -1)


def clarity(words: Floats, areas: Floats, photo_width: int, if_cut_off: float = 0.1) -> Floats:
    """How well a strip shows a word: 1 when it is whole, centred and of the intended height."""
    intended = (areas[..., 3] - areas[..., 1]) * TEXT_HEIGHT / STRIP_HEIGHT
    wrong_size = np.log((words[..., 3] - words[..., 1]) / intended) / SIZE_TOLERANCE
    off_centre = (words[..., 1] + words[..., 3] - areas[..., 1] - areas[..., 3]) / (
        2 * intended * ROW_TOLERANCE
    )
    whole = np.where(cut_off(words, areas, photo_width).any(-1), if_cut_off, 1)
    return whole * np.exp(-(wrong_size**2 + off_centre**2) / 2)


def agreed_words(looks: Sequence[Look], photo_width: int) -> tuple[Floats, Floats]:
    """Boxes and scores. A clear look that found nothing where another found a word lowers its score."""
    if not any(len(seen.words) for seen in looks):
        return np.empty((0, 4)), np.empty(0)
    found, scores = (
        np.concatenate([seen.words for seen in looks]),
        np.concatenate([seen.scores for seen in looks]),
    )
    areas = np.array([seen.area for seen in looks])
    found_by = np.repeat(np.arange(len(looks)), [len(seen.words) for seen in looks])
    merit = clarity(found, areas[found_by], photo_width) * scores**2 + 1e-9

    first, second = rectangles.touching_pairs(found)
    rivals = (_shared(found[first], found[second]) > SAME_PLACE) & (found_by[first] != found_by[second])
    words = found[rectangles.winners(merit, first[rivals], second[rivals])]

    word, other = rectangles.touching(words, found)
    support = np.zeros((len(words), len(looks)))
    np.maximum.at(
        support, (word, found_by[other]), scores[other] * (_shared(words[word], found[other]) > SAME_PLACE)
    )
    within = (words[:, None, 0] >= areas[:, 0]) & (words[:, None, 2] <= areas[:, 2])
    say = clarity(words[:, None], areas, photo_width) * (within | (support > 0)) + 1e-9

    votes = merit[other] * (rectangles.iou(words[word], found[other]) > SAME_WORD)
    edges = np.column_stack([np.bincount(word, votes * side) for side in found[other].T])
    return edges / np.bincount(word, votes)[:, None], (support * say).sum(1) / say.sum(1)


def _shared(first: Floats, second: Floats) -> Floats:
    """The share of the smaller box that lies in the other."""
    return rectangles.intersection(first, second) / np.minimum(
        rectangles.areas(first), rectangles.areas(second)
    )
