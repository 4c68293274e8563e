"""`icdar13`, `deteval` and `wolf`: one matcher of three passes, and the rules in which they differ."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from harness.boxes import Floats
from harness.geometry.overlaps import Batch
from harness.protocols.groups import GROUP_CREDIT, GroupPass
from harness.protocols.matches import Match, Matches, Thresholds
from harness.protocols.protocol import ImageCounts, Protocol, Shapes, plain_ratios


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
        pairs, dont_care = batch.pixels, batch.words.ignore
        if not self.ignores_detections:
            pairs = pairs.where(~dont_care[pairs.word])
        ignored = pairs.per_detection(dont_care[pairs.word] & (pairs.fill > min_fill)) > 0
        matches = Matches.none(dont_care, ignored, pairs, (min_cover, min_fill))
        counted = matches.counted()

        number: type[Any] = np.float32 if self.single_precision else np.float64
        cover, fill = pairs.cover.astype(number), pairs.fill.astype(number)
        good = (cover >= np.float64(min_cover)) & (fill >= np.float64(min_fill))
        single = pairs.unique(good) & counted
        splits, merges = fill >= min_fill, cover >= min_cover
        if self.degrees:
            single &= pairs.unique(counted)
            splits &= pairs.per_word(counted)[pairs.word] > 1
            merges &= pairs.per_detection(counted)[pairs.detection] > 1

        matches.award(single, Match.ONE_TO_ONE)
        group_pass = partial(
            GroupPass,
            may_stand_alone=good if self.lone_partner_must_fit else None,
            rounded_sums=self.rounded_sums,
        )
        group_pass(
            Match.ONE_TO_MANY, splits, cover, number(min_cover), GROUP_CREDIT, self.lone_split_credit
        ).apply(matches)
        group_pass(Match.MANY_TO_ONE, merges, fill, number(min_fill), self.merge_credit).apply(matches)
        return matches


def _as_the_competition_reports(images: ImageCounts) -> Floats:
    rows = plain_ratios(images)
    rows[images.no_counted_word & (images.detections > 0)] = 0, 1
    rows[images.answered & (images.words == 0) & (images.detections == 0)] = 1, 1
    return rows


def _as_wolf_reports(images: ImageCounts) -> Floats:
    rows = plain_ratios(images)
    rows[images.no_counted_word & images.no_counted_detection] = 1, 1
    return rows


_THRESHOLDS = {"cover": 0.8, "fill": 0.4}

ICDAR13 = Protocol(
    "icdar13",
    "the ICDAR 2013 competition's ranking",
    Rules(degrees=False, lone_split_credit=GROUP_CREDIT).match,
    thresholds=_THRESHOLDS,
    shapes=Shapes.BOUNDS,
    per_image=_as_the_competition_reports,
)
DETEVAL = Protocol(
    "deteval",
    "the competition's DetEval ranking",
    Rules(degrees=True, rounded_sums=True).match,
    thresholds=_THRESHOLDS,
    shapes=Shapes.BOUNDS,
    per_image=_as_the_competition_reports,
    fair_to_lines=True,
)
WOLF = Protocol(
    "wolf",
    "Christian Wolf's own DetEval program",
    Rules(
        degrees=True,
        merge_credit=GROUP_CREDIT,
        single_precision=True,
        lone_partner_must_fit=True,
        ignores_detections=False,
    ).match,
    thresholds=_THRESHOLDS,
    shapes=Shapes.BOUNDS,
    per_image=_as_wolf_reports,
    fair_to_lines=True,
)
