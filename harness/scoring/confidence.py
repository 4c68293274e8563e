"""Precision and recall as the least confidence that is kept rises."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from harness.boxes import BoxesByImage, Floats, Indices, ranges
from harness.errors import InputError
from harness.geometry.overlaps import batches
from harness.protocols import Protocol, Thresholds
from harness.protocols.matches import MatchedBoxes, credit_rows

MAX_RESCORED_BOXES = 2_000_000
"""Past this much work, a protocol that must match afresh at each threshold tries only some thresholds."""
SOME_THRESHOLDS = 100


class OperatingPoint(NamedTuple):
    min_confidence: float
    precision: float
    recall: float
    hmean: float


@dataclass(frozen=True)
class ConfidenceCurve:
    """The precision-recall curve. Point `i` keeps the detections of at least `min_confidences[i]`."""

    min_confidences: Floats
    """Rising."""
    precision: Floats
    recall: Floats
    hmean: Floats

    def __len__(self) -> int:
        return len(self.min_confidences)

    def point(self, index: int) -> OperatingPoint:
        columns = self.min_confidences, self.precision, self.recall, self.hmean
        return OperatingPoint(*(float(column[index]) for column in columns))

    @property
    def best(self) -> OperatingPoint:
        """The highest F, at the lowest threshold that gives it. It is chosen on the scored images."""
        return self.point(int(self.hmean.argmax()))

    def thinned(self, points: int) -> ConfidenceCurve:
        """Evenly spread points, and the best one."""
        spread = np.linspace(0, len(self) - 1, points).round().astype(np.intp)
        kept = np.union1d(spread, self.hmean.argmax())
        return ConfidenceCurve(
            self.min_confidences[kept], self.precision[kept], self.recall[kept], self.hmean[kept]
        )


def check_min_confidence(min_confidence: float | None) -> None:
    if min_confidence is not None and not math.isfinite(min_confidence):
        raise InputError(f"the minimum confidence must be a number, not {min_confidence}")


def confident(found: BoxesByImage, min_confidence: float | None) -> BoxesByImage:
    """The detections of at least this confidence."""
    check_min_confidence(min_confidence)
    if min_confidence is None or not len(found.boxes):
        return found
    if (confidences := found.boxes.confidences) is None:
        raise InputError("a minimum confidence was given, and these detections have no confidences")
    # In single precision, so that a model's float32 0.7 passes the threshold 0.7.
    return found.where(confidences.astype(np.float32) >= np.float32(min_confidence))


def confidence_curve(
    protocol: Protocol, thresholds: Thresholds, words: MatchedBoxes, detections: MatchedBoxes
) -> ConfidenceCurve | None:
    """Each point equals the score with that minimum confidence. None without confidences."""
    confidences = detections.boxes.boxes.confidences
    if confidences is None or not len(confidences):
        return None
    _, firsts, levels = np.unique(confidences.astype(np.float32), return_index=True, return_inverse=True)
    steps = confidences[firsts]
    if protocol.by_confidence:
        credits, weights = (np.bincount(levels, each) for each in (detections.credits, detections.weights))
        gains = np.column_stack([credits, np.zeros(len(steps)), credits, weights])
    else:
        truth, found = words.boxes, detections.boxes
        per_image = np.diff(found.starts)
        if (per_image * (per_image + np.diff(truth.starts))).sum() > MAX_RESCORED_BOXES:
            stride = math.ceil(len(steps) / SOME_THRESHOLDS)
            steps, levels = steps[::stride], levels // stride
        gains = _gains_by_rescoring(protocol, thresholds, truth, found, levels)
    totals = gains[::-1].cumsum(axis=0)[::-1]
    totals[:, 1] = words.weights.sum()
    return ConfidenceCurve(steps, **protocol.metrics.of_totals(totals))


def _gains_by_rescoring(
    protocol: Protocol, thresholds: Thresholds, truth: BoxesByImage, found: BoxesByImage, levels: Indices
) -> Floats:
    """What the credits gain as each level of confidence is let in.

    An image's credits change only at its own detections' levels. So each turn lets in the next level of
    every image that has one left, and scores just those images.
    """
    count = int(levels.max()) + 1
    images, falling = np.divmod(np.unique(found.images * count + (count - 1 - levels)), count)
    turns = np.arange(len(images)) - images.searchsorted(images)
    gains, before = np.zeros((count, 4)), np.zeros((len(truth), 4))
    for turn in range(turns.max() + 1):
        active, lowest = images[turns == turn], count - 1 - falling[turns == turn]
        ids = [truth.ids[image] for image in active.tolist()]
        sizes = np.diff(found.starts)[active]
        kept = levels[ranges(found.starts[active], sizes)] >= np.repeat(lowest, sizes)
        rows = _credits(protocol, thresholds, truth.select(ids), found.select(ids).where(kept))
        np.add.at(gains, lowest, rows - before[active])
        before[active] = rows
    return gains


def _credits(protocol: Protocol, thresholds: Thresholds, truth: BoxesByImage, found: BoxesByImage) -> Floats:
    rows = []
    for batch in batches(truth, found):
        matches = protocol.match(batch, thresholds)
        rows.append(credit_rows(matches.words, batch.truth, matches.detections, batch.found))
    return np.concatenate(rows)
