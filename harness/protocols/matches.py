"""What a protocol decides about one batch of images."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from harness.boxes import BoxesByImage, Flags, Floats, Indices
from harness.geometry.overlaps import Overlaps

Thresholds = Mapping[str, float]


class Match(IntEnum):
    ONE_TO_ONE = 0
    ONE_TO_MANY = 1
    """One word, split between detections."""
    MANY_TO_ONE = 2
    """Several words, merged in one detection."""
    MISSED = 3
    FALSE = 4
    IGNORED = 5
    """A don't-care word, or a detection of one."""
    MISREAD = 6
    """The boxes match one to one, and the texts differ."""

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


@dataclass(frozen=True)
class BoxCredits:
    """One entry for each word, or for each detection."""

    kinds: NDArray[np.int8]
    credits: Floats
    weights: Floats
    """What the box adds to the denominator: 1, 0 if it is ignored, or its characters under `cleval`."""

    @classmethod
    def unmatched(cls, kind: Match, ignored: Flags) -> BoxCredits:
        """The state that a protocol starts from, and changes in place."""
        kinds = np.where(ignored, Match.IGNORED, kind).astype(np.int8)
        return cls(kinds, np.zeros(len(ignored)), np.where(ignored, 0.0, 1.0))

    def award(self, boxes: Indices | list[int], kind: Match, credit: float = 1.0) -> None:
        self.kinds[boxes], self.credits[boxes] = kind, credit


@dataclass(frozen=True)
class MatchedBoxes(BoxCredits):
    """The words or the detections of all images, after matching."""

    boxes: BoxesByImage
    partners: Indices
    """The box that it matched, or else came closest to, by its place in the image; or -1."""


def credit_rows(
    words: BoxCredits, truth: BoxesByImage, detections: BoxCredits, found: BoxesByImage
) -> Floats:
    """A row per image: recall credit, recall denominator, precision credit, precision denominator."""
    recall = truth.totals(words.credits), truth.totals(words.weights)
    precision = found.totals(detections.credits), found.totals(detections.weights)
    return np.column_stack([*recall, *precision])


@dataclass(frozen=True)
class Matches:
    words: BoxCredits
    detections: BoxCredits
    overlaps: Overlaps
    """In the protocol's own geometry."""
    needs: tuple[float, float]
    """The cover and fill at which a pair loses nothing by its shape."""
    matched: Flags
    """The overlapping pairs that were matched."""

    @classmethod
    def none(
        cls, ignored_words: Flags, ignored_detections: Flags, overlaps: Overlaps, needs: tuple[float, float]
    ) -> Matches:
        words = BoxCredits.unmatched(Match.MISSED, ignored_words)
        detections = BoxCredits.unmatched(Match.FALSE, ignored_detections)
        return cls(words, detections, overlaps, needs, np.zeros(len(overlaps.word), dtype=bool))

    def award(self, pairs: Flags | Indices | list[int], kind: Match, credit: float = 1.0) -> None:
        """Both boxes of each pair get this kind of match and this credit."""
        self.matched[pairs] = True
        self.words.award(self.overlaps.word[pairs], kind, credit)
        self.detections.award(self.overlaps.detection[pairs], kind, credit)

    def counted(self) -> Flags:
        """The pairs of an ordinary word and a detection that is not ignored."""
        ordinary = self.words.kinds[self.overlaps.word] != Match.IGNORED
        return ordinary & (self.detections.kinds[self.overlaps.detection] != Match.IGNORED)

    def free(self) -> Flags:
        """The counted pairs of which neither box has been matched yet."""
        missed = self.words.kinds[self.overlaps.word] == Match.MISSED
        return missed & (self.detections.kinds[self.overlaps.detection] == Match.FALSE)
