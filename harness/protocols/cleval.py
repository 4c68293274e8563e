"""`cleval`: the detection score of CLEval 0.1.1, which counts characters instead of boxes."""

import numpy as np
from numpy.typing import NDArray

from harness.boxes import Boxes, Flags, Floats, Indices
from harness.geometry.outlines import corners
from harness.geometry.overlaps import Batch, Overlaps
from harness.protocols.characters import DontCare, held_characters, name_kinds, text_lengths
from harness.protocols.matches import Match, Matches, Thresholds
from harness.protocols.protocol import Protocol, Shapes, plain_ratios

_EPSILON = 1e-5
_VERTICAL_ASPECT = 0.5
_MOST_GUESSED_CHARACTERS = 10


def match(batch: Batch, thresholds: Thresholds) -> Matches:
    min_fill, words = np.float32(thresholds["fill"]), batch.words
    pairs, aspects = DontCare.of(batch).overlaps, _aspects(words)
    lengths = np.where(words.ignore, _guess_length(np.maximum(aspects, 1 / aspects)), text_lengths(words))
    pair, character = held_characters(batch, pairs, lengths, aspects < _VERTICAL_ASPECT)
    held = np.bincount(pair, minlength=len(pairs.word))
    fills, in_region = pairs.fill.astype(np.float32) >= min_fill, words.ignore[pairs.word]
    ignored = pairs.per_detection(in_region & fills) > 0
    ignored |= _total_fill(pairs, in_region & (held > 0)) >= min_fill

    matches = Matches.none(words.ignore, ignored, pairs, needs=(1.0, thresholds["fill"]))
    holding = matches.counted() & (held > 0)
    matched = holding & pairs.unique(fills & (held > 0))
    matched |= holding & fills & (pairs.per_word(holding & fills) > 1)[pairs.word]
    merging = (pairs.per_detection(holding) > 1) & (_total_fill(pairs, holding) >= min_fill)
    matched |= holding & merging[pairs.detection]
    name_kinds(matches, matched)

    # A character counts once, for the first detection that holds it; each extra partner costs one.
    counts = np.flatnonzero(matched[pair])
    firsts = counts[np.unique(character[counts], return_index=True)[1]]
    found = np.bincount(pair[firsts], minlength=len(held))
    for side, total in (matches.words, pairs.per_word), (matches.detections, pairs.per_detection):
        side.credits[:] = total(found) - np.maximum(total(matched) - 1, 0)
    matches.words.weights[:] *= lengths
    charges = _guess_length(1 / (_EPSILON + _aspects(batch.detections)))
    is_false = matches.detections.kinds == Match.FALSE
    matches.detections.weights[:] = np.where(is_false, charges, pairs.per_detection(held * matched))
    return matches


def _aspects(boxes: Boxes) -> Floats:
    points = corners(boxes)
    top, right, bottom, left = np.sqrt(((np.roll(points, -1, axis=1) - points) ** 2).sum(axis=2)).T
    return ((top + bottom) / 2 + _EPSILON) / ((right + left) / 2 + _EPSILON)


def _guess_length(aspects: Floats) -> Indices:
    return np.minimum(np.round(0.5 + aspects), _MOST_GUESSED_CHARACTERS).astype(np.intp)


def _total_fill(pairs: Overlaps, chosen: Flags) -> NDArray[np.float32]:
    """In order and in single precision, as the reference adds them."""
    totals = np.zeros(len(pairs.detection_areas), dtype=np.float32)
    np.add.at(totals, pairs.detection[chosen], pairs.fill[chosen].astype(np.float32))
    return totals


CLEVAL = Protocol(
    "cleval",
    "CLEval 0.1.1, by characters",
    match,
    thresholds={"fill": 0.3},
    shapes=Shapes.QUADRILATERALS,
    per_image=plain_ratios,
    reads_word_texts=True,
    fair_to_lines=True,
)
