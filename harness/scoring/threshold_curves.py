"""Wolf's curves: `wolf` as one threshold moves and the other keeps its default, and their single value."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from harness import statistics
from harness.boxes import Boxes, Floats
from harness.geometry.overlaps import batches
from harness.protocols.matches import credit_rows
from harness.protocols.wolf_jolion import WOLF
from harness.scoring.engine import align

MOVED = ("cover", "fill")
STEPS = tuple(step / 20 for step in range(1, 21))


@dataclass(frozen=True)
class Curves:
    points: Floats
    """`MOVED` x `STEPS` x (precision, recall)."""
    scores: dict[str, float]
    """The means of the 40 precisions and of the 40 recalls, and their harmonic mean: the single value."""
    intervals: dict[str, statistics.Interval]


def threshold_curves(truth: Mapping[str, Boxes], detections: Mapping[str, Boxes]) -> Curves:
    settings = [{**WOLF.thresholds, moved: step} for moved, step in product(MOVED, STEPS)]
    totals, per_image = np.zeros((len(settings), 4)), []
    for batch in batches(*align(truth, detections)):
        every = (WOLF.match(batch, thresholds) for thresholds in settings)
        credits = np.array(
            [credit_rows(one.words, batch.truth, one.detections, batch.found) for one in every]
        )
        totals += credits.sum(axis=1)
        per_image.append(credits.mean(axis=0))  # No threshold changes a denominator, so means commute.
    each, rows = WOLF.metrics.of_totals(totals), np.concatenate(per_image)
    points = np.column_stack([each["precision"], each["recall"]]).reshape(len(MOVED), len(STEPS), 2)
    return Curves(
        points, statistics.scores(rows, WOLF.metrics), statistics.intervals(rows, metrics=WOLF.metrics)
    )
