"""`iou`: one-to-one matches by intersection over union, and average precision."""

import numpy as np

from harness.boxes import Flags, Floats
from harness.geometry.overlaps import Batch
from harness.protocols.matches import Match, MatchedBoxes, Matches, Thresholds
from harness.protocols.protocol import ExtraMetric, Protocol, Shapes, full_recall_without_words
from harness.statistics import quotient


def match(batch: Batch, thresholds: Thresholds) -> Matches:
    return match_boxes(batch, thresholds, batch.words.ignore)


def match_boxes(batch: Batch, thresholds: Thresholds, ignored_words: Flags) -> Matches:
    pairs = batch.outlines
    in_dont_care = ignored_words[pairs.word] & (pairs.fill > thresholds["dont_care"])
    matches = Matches.none(ignored_words, pairs.per_detection(in_dont_care) > 0, pairs, needs=(1.0, 1.0))
    passing = matches.counted() & (pairs.iou > thresholds["iou"])
    taken = pairs.unique(passing)

    # Each word in turn takes the first unused detection, or the most confident: not the best fit.
    contested = np.flatnonzero(passing & ~taken)
    if (confidences := batch.detections.confidences) is not None:
        contested = contested[np.lexsort((-confidences[pairs.detection[contested]], pairs.word[contested]))]
    offers = np.column_stack([contested, pairs.word[contested], pairs.detection[contested]])
    used, last_matched = set(), -1
    for pair, word, detection in offers.tolist():
        if word != last_matched and detection not in used:
            used.add(detection)
            taken[pair], last_matched = True, word

    matches.award(taken, Match.ONE_TO_ONE)
    return matches


def average_precision_credits(hits: Flags, confidences: Floats) -> Floats:
    """Each detection's part in the sum of the precisions at the hits, which over the words is AP.

    A part is the sum's derivative by that detection's weight. The parts add up to the sum exactly, and
    resampling them is, to first order, the same as ranking each resample afresh.
    """
    order = np.argsort(-confidences, kind="stable")
    hit, ranks = hits[order], np.arange(1, len(hits) + 1)
    precision = hit * hit.cumsum() / ranks
    raises, lowers = ((values / ranks)[::-1].cumsum()[::-1] for values in (hit, precision))
    credits = np.empty(len(hits))
    credits[order] = precision + hit * raises - lowers
    return credits


def _average_precision_rows(words: MatchedBoxes, detections: MatchedBoxes) -> Floats | None:
    if (confidences := detections.boxes.boxes.confidences) is None:
        return None
    counted, parts = detections.kinds != Match.IGNORED, np.zeros(len(confidences))
    parts[counted] = average_precision_credits(detections.credits[counted] > 0, confidences[counted])
    return np.column_stack([detections.boxes.totals(parts), words.boxes.totals(words.weights)])


AVERAGE_PRECISION = ExtraMetric(quotient("average_precision", "AP", most=1), _average_precision_rows)

IOU = Protocol(
    "iou",
    "intersection over union, as in ICDAR 2015",
    match,
    thresholds={"iou": 0.5, "dont_care": 0.5},
    shapes=Shapes.POLYGONS,
    per_image=full_recall_without_words,
    extra_metrics=(AVERAGE_PRECISION,),
    by_confidence=True,
)
