"""Why credit was lost: one cause for each word and detection that earned less than it could.

docs/evaluate.md states the rules.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from harness.boxes import Flags, Floats, Indices
from harness.geometry.outlines import common_bounds, rectangle_areas
from harness.geometry.overlaps import Batch, Overlaps
from harness.protocols.matches import BoxCredits, Match, Matches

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
    MISREAD = 8

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")

    @property
    def explanation(self) -> str:
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    Cause.NONE: "The box earned full credit, or is ignored.",
    Cause.MISSED: "No detection lies on the word.",
    Cause.CUT_SHORT: "The detection covers too little of the word.",
    Cause.TOO_LOOSE: "The detection is too much larger than the word.",
    Cause.SPLIT: "Several detections each hold a part of the word.",
    Cause.MERGED: "One detection holds several words.",
    Cause.DUPLICATE: "Several detections hold the same part of the word.",
    Cause.BACKGROUND: "The detection lies on no word.",
    Cause.MISREAD: "The box matches the word, but its text is wrong.",
}


@dataclass(frozen=True)
class Links:
    """The pairs that bear on causes: each detection with its main word, and any that it mostly covers."""

    batch: Batch
    matches: Matches
    pairs: Overlaps
    is_main: Flags
    """The word is the one that the detection fits best."""

    @classmethod
    def of(cls, batch: Batch, matches: Matches) -> Links:
        every = matches.overlaps
        ordinary = matches.words.kinds[every.word] != Match.IGNORED
        pairs = every.where(ordinary & ((every.cover >= _GRAZE) | (every.fill >= _MOST)))
        is_main = _best_of_each(pairs.detection, pairs.iou) == np.arange(len(pairs.word))
        related = is_main | (pairs.cover >= _MOST)
        return cls(batch, matches, pairs.where(related), is_main[related])

    @cached_property
    def is_lead(self) -> Flags:
        """The detection is the one that serves the word best."""
        return self._lead == np.arange(len(self.pairs.word))

    @cached_property
    def duplicate(self) -> Flags:
        """The detection only repeats its word's lead."""
        return self._extra & self._repeats_lead

    def word_causes(self) -> NDArray[np.int8]:
        return self._causes_of(self.matches.words, self.pairs.word, self.is_lead, Cause.MISSED)

    def detection_causes(self) -> NDArray[np.int8]:
        return self._causes_of(self.matches.detections, self.pairs.detection, self.is_main, Cause.BACKGROUND)

    def _causes_of(self, side: BoxCredits, boxes: Indices, telling: Flags, alone: Cause) -> NDArray[np.int8]:
        causes = np.full(len(side.kinds), alone, dtype=np.int8)
        causes[boxes[telling]] = self._pair_causes[telling]
        causes[side.kinds == Match.MISREAD] = Cause.MISREAD
        causes[side.credits >= side.weights] = Cause.NONE
        return causes

    @cached_property
    def _pair_causes(self) -> NDArray[np.intp]:
        pairs = self.pairs
        min_cover, min_fill = self.matches.needs
        cover, fill = pairs.cover / min_cover, pairs.fill / min_fill
        fits = np.minimum(cover, fill) >= 1
        holds_several = pairs.per_detection(np.ones(len(pairs.word)))[pairs.detection] > 1
        has_other_parts = self._any_of_word(self._extra & ~self._repeats_lead)
        matched_as_split = self.matches.words.kinds[pairs.word] == Match.ONE_TO_MANY
        # Several detections can cost a word credit that their lead would have earned alone.
        crowded_out = self._any_of_word(self.duplicate) & (fits | matched_as_split)
        rules = [  # The first that applies decides.
            (self.duplicate, Cause.DUPLICATE),
            (self._ignored | holds_several, Cause.MERGED),
            (has_other_parts, Cause.SPLIT),
            (crowded_out, Cause.DUPLICATE),
            (fits, Cause.MERGED),
            (cover <= fill, Cause.CUT_SHORT),
        ]
        return np.select([applies for applies, _ in rules], [cause for _, cause in rules], Cause.TOO_LOOSE)

    @cached_property
    def _ignored(self) -> Flags:
        return self.matches.detections.kinds[self.pairs.detection] == Match.IGNORED

    @cached_property
    def _lead(self) -> Indices:
        """For each pair, the pair of its word's lead: a matched detection if any, and an ignored one last."""
        detections = self.matches.detections
        matched = (detections.credits > 0) | (detections.kinds == Match.MISREAD)
        return _best_of_each(self.pairs.word, self.pairs.iou + matched[self.pairs.detection] - self._ignored)

    @cached_property
    def _extra(self) -> Flags:
        """The detection belongs to the word, besides its lead."""
        return self.is_main & ~self.is_lead & ~self._ignored

    @cached_property
    def _repeats_lead(self) -> Flags:
        words, detections = self.batch.words.bounds, self.batch.detections.bounds
        on_word = common_bounds(words[self.pairs.word], detections[self.pairs.detection])
        in_lead_too = common_bounds(on_word, on_word[self._lead])
        return rectangle_areas(in_lead_too, 1) >= _MOST * rectangle_areas(on_word, 1)

    def _any_of_word(self, flags: Flags) -> Flags:
        return self.pairs.per_word(flags)[self.pairs.word] > 0


def _best_of_each(owners: Indices, merits: Floats) -> Indices:
    """For each entry, the position of the first highest merit among those of its owner."""
    count = owners.max(initial=-1) + 1
    highest, position = np.full(count, -np.inf), np.full(count, len(owners))
    np.maximum.at(highest, owners, merits)
    winners = np.flatnonzero(merits == highest[owners])
    np.minimum.at(position, owners[winners], winners)
    return position[owners]
