"""`totaltext`: DetEval on polygons, as the Total-Text data set's own script computes it."""

from harness.geometry.overlaps import Batch
from harness.protocols.groups import GROUP_CREDIT, GroupPass
from harness.protocols.matches import Match, Matches, Thresholds
from harness.protocols.protocol import Protocol, Shapes, plain_ratios


def match(batch: Batch, thresholds: Thresholds) -> Matches:
    min_cover, min_fill = thresholds["cover"], thresholds["fill"]
    pairs, dont_care = batch.outlines, batch.words.ignore
    inside = pairs.area / (pairs.detection_areas[pairs.detection] + 1) > thresholds["dont_care"]
    ignored = pairs.per_detection(dont_care[pairs.word] & inside) > 0
    matches = Matches.none(dont_care, ignored, pairs, (min_cover, min_fill))
    counted = matches.counted()
    cover, fill = pairs.cover.round(2) * counted, pairs.fill.round(2) * counted

    # The detection that the word fills need not be the one that covers it, which gets the credit.
    fills_one = pairs.per_word(pairs.unique(fill > min_fill)) > 0
    matches.award(pairs.unique(cover > min_cover) & fills_one[pairs.word], Match.ONE_TO_ONE)

    splits = (fill >= min_fill) & (pairs.per_word(cover > 0) > 1)[pairs.word]
    GroupPass(Match.ONE_TO_MANY, splits, cover, min_cover, GROUP_CREDIT).apply(matches)

    # The script compares these covers with the threshold for fill.
    merges = (cover >= min_fill) & (pairs.per_detection(fill > 0) > 1)[pairs.detection]
    alone = cover >= min_cover
    GroupPass(Match.MANY_TO_ONE, merges, fill, min_fill, GROUP_CREDIT, may_stand_alone=alone).apply(matches)
    return matches


TOTALTEXT = Protocol(
    "totaltext",
    "Total-Text's DetEval for polygons",
    match,
    thresholds={"cover": 0.7, "fill": 0.6, "dont_care": 0.5},
    shapes=Shapes.POLYGONS,
    per_image=plain_ratios,
    fair_to_lines=True,
)
