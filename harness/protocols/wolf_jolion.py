"""`icdar13`, `deteval` and `wolf`: one matcher of three passes, and the rules in which they differ."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from operator import add, itemgetter
from typing import Any

import numpy as np

from harness.boxes import Flags, Floats, Indices
from harness.geometry.overlaps import Batch
from harness.protocols.matches import Match, Matches, Thresholds

SPLIT_CREDIT = 0.8
_SUM_SLACK = 0.01
"""Wider than anything that rounding or single precision can do to a sum of ratios."""


@dataclass(frozen=True)
class Rules:
    degrees: bool
    """One-to-one boxes may touch no other; a box that is split or merges must touch several."""
    lone_split_credit: float = 1.0
    merge_credit: float = 1.0
    rounded_sums: bool = False
    single_precision: bool = False
    lone_partner_must_fit: bool = False
    ignores_detections: bool = True

    def match(self, batch: Batch, thresholds: Thresholds) -> Matches:
        min_cover, min_fill = thresholds["cover"], thresholds["fill"]
        pairs = batch.pixels
        if not self.ignores_detections:
            pairs = pairs.where(~batch.words.ignore[pairs.word])
        ignored = pairs.per_detection(batch.words.ignore[pairs.word] & (pairs.fill > min_fill)) > 0
        matches = Matches.none(batch, ignored, pairs, (min_cover, min_fill))
        words, detections, counted = matches.words, matches.detections, matches.counted()

        number: type[Any] = np.float32 if self.single_precision else np.float64
        cover, fill = pairs.cover.astype(number), pairs.fill.astype(number)
        good = (cover >= np.float64(min_cover)) & (fill >= np.float64(min_fill))
        single, splits, merges = pairs.unique(good) & counted, fill >= min_fill, cover >= min_cover
        if self.degrees:
            single &= pairs.unique(counted)
            splits &= pairs.per_word(counted)[pairs.word] > 1
            merges &= pairs.per_detection(counted)[pairs.detection] > 1
        words.award(pairs.word[single], Match.ONE_TO_ONE)
        detections.award(pairs.detection[single], Match.ONE_TO_ONE)

        ends = pairs.word, pairs.detection
        for kind, (wholes, parts), chosen, shares, needed, lone_credit, credit in (
            (Match.ONE_TO_MANY, ends, splits, cover, min_cover, self.lone_split_credit, SPLIT_CREDIT),
            (Match.MANY_TO_ONE, ends[::-1], merges, fill, min_fill, 1.0, self.merge_credit),
        ):
            free = (words.kinds[pairs.word] == Match.MISSED) & (
                detections.kinds[pairs.detection] == Match.FALSE
            )
            groups = list(self._gather(wholes, parts, chosen & free, shares, number(needed), good))
            lone = [group[0] for group in groups if len(group) == 1]
            several = [pair for group in groups if len(group) > 1 for pair in group]
            for verdicts, boxes in (words, pairs.word), (detections, pairs.detection):
                verdicts.award(boxes[lone], Match.ONE_TO_ONE if lone_credit == 1 else kind, lone_credit)
                verdicts.award(boxes[several], kind, credit)
        return matches

    def _gather(
        self, wholes: Indices, parts: Indices, chosen: Flags, shares: Floats, needed: np.floating, good: Flags
    ) -> Iterator[list[int]]:
        """The pairs of each whole, in order, whose still unused parts add up to enough of it."""
        at_most = np.bincount(wholes, shares * chosen)[wholes]
        hopeful = np.flatnonzero(chosen & (at_most + _SUM_SLACK >= needed))
        hopeful = hopeful[wholes[hopeful].argsort(kind="stable")]
        rows = zip(
            wholes[hopeful].tolist(), parts[hopeful].tolist(), shares[hopeful], hopeful.tolist(), strict=True
        )
        used: set[int] = set()
        for _, offered in groupby(rows, itemgetter(0)):
            if not (free := [row for row in offered if row[1] not in used]):
                continue
            _, its_parts, its_shares, its_pairs = zip(*free, strict=True)
            total = reduce(add, its_shares)  # Left to right: `sum` is too accurate to agree.
            if self.rounded_sums:
                total = round(total * 10_000) / 10_000
            if total >= needed and (len(free) > 1 or not self.lone_partner_must_fit or good[its_pairs[0]]):
                used.update(its_parts)
                yield list(its_pairs)


ICDAR13 = Rules(degrees=False, lone_split_credit=SPLIT_CREDIT)
DETEVAL = Rules(degrees=True, rounded_sums=True)
WOLF = Rules(
    degrees=True,
    merge_credit=SPLIT_CREDIT,
    single_precision=True,
    lone_partner_must_fit=True,
    ignores_detections=False,
)
