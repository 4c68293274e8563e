"""Why credit was lost: one cause for each word and detection that earned less than it could."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from harness.boxes import Floats, Indices
from harness.geometry.outlines import common_bounds, rectangle_areas
from harness.geometry.overlaps import Batch
from harness.protocols.matches import Match, Matches

_MOST = 0.5
_GRAZE = 0.1


class Cause(IntEnum):
    NONE = 0
    MISSED = 1
    CUT_SHORT = 2
    TOO_LOOSE = 3
    SPLIT = 4
    MERGED = 5
    DUPLICATE = 6
    BACKGROUND = 7

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


def diagnose(batch: Batch, matches: Matches) -> tuple[NDArray[np.int8], NDArray[np.int8], int]:
    """The causes of the words and of the detections, and how many detections only repeat another.

    docs/evaluate.md states the rules.
    """
    words, detections, every = matches.words, matches.detections, matches.overlaps
    pairs = every.where(~batch.words.ignore[every.word] & ((every.cover >= _GRAZE) | (every.fill >= _MOST)))
    is_main = _best(pairs.detection, pairs.iou, len(detections.kinds))[pairs.detection] == np.arange(
        len(pairs.word)
    )
    related = is_main | (pairs.cover >= _MOST)
    pairs, is_main = pairs.where(related), is_main[related]
    word, detection = pairs.word, pairs.detection

    # A word's lead is the pair that serves it best; its other detections repeat the lead or add to it.
    ignored = detections.kinds[detection] == Match.IGNORED
    lead = _best(word, pairs.iou + (detections.credits[detection] > 0) - ignored, len(words.kinds))[word]
    is_lead = lead == np.arange(len(word))
    on_word = common_bounds(batch.words.bounds[word], batch.detections.bounds[detection])
    repeats = rectangle_areas(common_bounds(on_word, on_word[lead]), 1) >= _MOST * rectangle_areas(on_word, 1)
    extra = is_main & ~is_lead & ~ignored
    duplicate = extra & repeats

    min_cover, min_fill = matches.needs
    cover, fill = pairs.cover / min_cover, pairs.fill / min_fill
    fits = np.minimum(cover, fill) >= 1
    # Several detections can cost a word credit that their lead would have earned alone.
    crowded = (pairs.per_word(duplicate)[word] > 0) & (fits | (words.kinds[word] == Match.ONE_TO_MANY))
    rules = {
        Cause.DUPLICATE: duplicate,
        Cause.MERGED: ignored | (pairs.per_detection(np.ones(len(word)))[detection] > 1),
        Cause.SPLIT: pairs.per_word(extra & ~repeats)[word] > 0,
    }
    by_shape = np.where(fits, Cause.MERGED, np.where(cover <= fill, Cause.CUT_SHORT, Cause.TOO_LOOSE))
    causes = np.select(list(rules.values()), list(rules), np.where(crowded, Cause.DUPLICATE, by_shape))

    word_causes = np.full(len(words.kinds), Cause.MISSED, dtype=np.int8)
    detection_causes = np.full(len(detections.kinds), Cause.BACKGROUND, dtype=np.int8)
    word_causes[word[is_lead]], detection_causes[detection[is_main]] = causes[is_lead], causes[is_main]
    word_causes[words.credits >= words.weights] = Cause.NONE
    detection_causes[detections.credits >= detections.weights] = Cause.NONE
    return word_causes, detection_causes, int(duplicate.sum())


def _best(owners: Indices, merits: Floats, count: int) -> Indices:
    """For each owner, the position of its first highest merit."""
    highest, position = np.full(count, -np.inf), np.full(count, len(owners))
    np.maximum.at(highest, owners, merits)
    winners = np.flatnonzero(merits == highest[owners])
    np.minimum.at(position, owners[winners], winners)
    return position
