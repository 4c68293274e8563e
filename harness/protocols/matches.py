"""What a protocol decides about one batch of images."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from harness.boxes import BoxesByImage, Flags, Floats
from harness.geometry.overlaps import Batch, Overlaps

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

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


@dataclass(frozen=True)
class Verdicts:
    """One entry for each box of one side."""

    kinds: NDArray[np.int8]
    credits: Floats
    weights: Floats
    """What the box adds to the denominator: 1, 0 if it is ignored, or its characters under `cleval`."""

    @classmethod
    def unmatched(cls, kind: Match, ignored: Flags) -> "Verdicts":
        """The state that a protocol starts from, and changes in place."""
        kinds = np.where(ignored, Match.IGNORED, kind).astype(np.int8)
        return cls(kinds, np.zeros(len(ignored)), np.where(ignored, 0.0, 1.0))

    def award(self, boxes: NDArray[np.intp] | list[int], kind: Match, credit: float = 1.0) -> None:
        self.kinds[boxes], self.credits[boxes] = kind, credit


def credit_rows(words: Verdicts, truth: BoxesByImage, detections: Verdicts, found: BoxesByImage) -> Floats:
    """A row an image: recall credit, recall denominator, precision credit, precision denominator."""
    sides = (words, truth), (detections, found)
    return np.column_stack(
        [boxes.totals(each) for side, boxes in sides for each in (side.credits, side.weights)]
    )


@dataclass(frozen=True)
class Matches:
    words: Verdicts
    detections: Verdicts
    overlaps: Overlaps
    """In the protocol's own geometry."""
    needs: tuple[float, float]
    """The cover and fill at which a pair loses nothing by its shape."""

    @classmethod
    def none(cls, batch: Batch, ignored: Flags, overlaps: Overlaps, needs: tuple[float, float]) -> "Matches":
        words = Verdicts.unmatched(Match.MISSED, batch.words.ignore)
        return cls(words, Verdicts.unmatched(Match.FALSE, ignored), overlaps, needs)

    def counted(self) -> Flags:
        """The pairs of an ordinary word and a detection that is not ignored."""
        ordinary = self.words.kinds[self.overlaps.word] != Match.IGNORED
        return ordinary & (self.detections.kinds[self.overlaps.detection] != Match.IGNORED)


@dataclass(frozen=True)
class Protocol:
    description: str
    match: Callable[[Batch, Thresholds], Matches]
    thresholds: Thresholds
    on_bounds: bool = False
    """Sees only the bounding rectangles of other shapes."""
    on_characters: bool = False
    """Needs transcriptions, and four corners a box."""
