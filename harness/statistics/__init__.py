"""Scores, 95% intervals and paired tests, from one row of counts per image.

`Metrics` declare what the rows hold and which scores follow from their totals. Every result is seeded and
ignores the order of the images.

>>> before = [[3, 4, 3, 5], [1, 2, 1, 1]]  # Recall credit and denominator, then the same for precision.
>>> after = [[4, 4, 4, 5], [2, 2, 2, 2]]
>>> change = paired_test(before, after)["recall"]
>>> round(change.value, 2), change.significant
(0.33, False)
"""

from harness.statistics.metrics import CLASSIFICATION, DETECTION, RECALL_ONLY, Metric, Metrics, quotient
from harness.statistics.resampling import (
    Difference,
    Interval,
    differ,
    headline_intervals,
    intervals,
    paired_test,
    paired_test_over_seeds,
    scores,
)

__all__ = [
    "CLASSIFICATION",
    "DETECTION",
    "RECALL_ONLY",
    "Difference",
    "Interval",
    "Metric",
    "Metrics",
    "differ",
    "headline_intervals",
    "intervals",
    "paired_test",
    "paired_test_over_seeds",
    "quotient",
    "scores",
]
