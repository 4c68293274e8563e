"""One protocol's verdict on a set of images, and the figures that follow from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from harness import statistics
from harness.boxes import BoxesByImage, Flags, Floats
from harness.geometry.outlines import perimeters, ratio, signed_areas
from harness.protocols.iou import average_precision_credits
from harness.protocols.matches import Match, Thresholds, Verdicts, credit_rows
from harness.scoring.causes import Cause

HEIGHT_STEPS = (16, 32, 64, 128)


@dataclass(frozen=True)
class Outcomes(Verdicts):
    """What became of each word, or of each detection: `kinds` are `Match`es and `causes` are `Cause`s."""

    causes: NDArray[np.int8]
    boxes: BoxesByImage

    def of_image(self, image_id: str) -> Outcomes:
        position = self.boxes.positions[image_id]
        own = slice(*self.boxes.starts[position : position + 2])
        image = self.boxes.between(position, position + 1)
        return Outcomes(self.kinds[own], self.credits[own], self.weights[own], self.causes[own], image)

    def count(self, kind: Match) -> int:
        return int(np.count_nonzero(self.kinds == kind))

    def lost_per_image(self, cause: Cause) -> Floats:
        """In boxes, or in characters under `cleval`."""
        return self.boxes.totals((self.weights - self.credits) * (self.causes == cause))

    def losses(self) -> dict[str, float]:
        """The share of the score lost to each cause. With any box to count, they add up to 1 - score."""
        lost = np.bincount(self.causes, self.weights - self.credits, len(Cause))
        shares = ratio(lost, np.maximum(self.weights.sum(), lost.sum()))  # `cleval` can lose more than all.
        return {cause.label: float(shares[cause]) for cause in Cause if cause is not Cause.NONE}


@dataclass(frozen=True)
class HeightBand:
    label: str
    words: int
    recall: float


@dataclass(frozen=True, repr=False)
class Scoring:
    protocol: str
    thresholds: Thresholds
    label: str
    """The protocol's name, with any threshold that is not its default."""
    words: Outcomes
    detections: Outcomes
    answered: Flags
    """Whether each image was among the detections at all, even with no boxes."""
    duplicates: int
    """Detections that only repeat another of the same word."""
    notes: Sequence[str] = ()

    @property
    def ids(self) -> Sequence[str]:
        return self.words.boxes.ids

    @cached_property
    def credits(self) -> Floats:
        """A row an image: recall credit, recall denominator, precision credit, precision denominator."""
        return credit_rows(self.words, self.words.boxes, self.detections, self.detections.boxes)

    @cached_property
    def _rows(self) -> Floats:
        """The credits, and each image's part in the average precision where there is one."""
        found = self.detections
        if self.protocol != "iou" or (confidences := found.boxes.boxes.confidences) is None:
            return self.credits
        counted, parts = found.kinds != Match.IGNORED, np.zeros(len(confidences))
        parts[counted] = average_precision_credits(found.credits[counted] > 0, confidences[counted])
        return np.column_stack([self.credits, found.boxes.totals(parts)])

    @cached_property
    def scores(self) -> dict[str, float]:
        """`precision`, `recall`, `hmean` and, under `iou` with confidences, `average_precision`."""
        return statistics.scores(self._rows)

    @cached_property
    def intervals(self) -> dict[str, statistics.Interval]:
        return statistics.intervals(self._rows)

    @property
    def precision(self) -> float:
        return self.scores["precision"]

    @property
    def recall(self) -> float:
        return self.scores["recall"]

    @property
    def hmean(self) -> float:
        return self.scores["hmean"]

    @property
    def average_precision(self) -> float | None:
        return self.scores.get("average_precision")

    @cached_property
    def counts(self) -> dict[str, int]:
        words, detections = self.words, self.detections
        return {
            "words": len(words.kinds) - words.count(Match.IGNORED),
            "detections": len(detections.kinds) - detections.count(Match.IGNORED),
            "one_to_one": words.count(Match.ONE_TO_ONE),
            "one_to_many": words.count(Match.ONE_TO_MANY),
            "many_to_one": detections.count(Match.MANY_TO_ONE),
            "missed": words.count(Match.MISSED),
            "false": detections.count(Match.FALSE),
            "ignored": detections.count(Match.IGNORED),
            "duplicates": self.duplicates,
        }

    def per_image(self) -> Floats:
        """Rows of precision and recall as the protocol's own program reports them; never to be averaged."""
        scores = statistics.detection_scores(self.credits)
        rows = np.column_stack([scores["precision"], scores["recall"]])
        no_words, none_counted = self.credits[:, 1] == 0, self.credits[:, 3] == 0
        if self.protocol in ("icdar13", "deteval"):
            has_boxes, has_detections = (
                np.diff(side.boxes.starts) > 0 for side in (self.words, self.detections)
            )
            rows[no_words & has_detections] = 0, 1
            rows[self.answered & ~has_boxes & ~has_detections] = 1
        elif self.protocol != "cleval":
            rows[no_words] = 0, self.protocol != "wolf"
            rows[no_words & none_counted] = 1
        return rows

    def recall_by_height(self) -> list[HeightBand]:
        words = self.words
        bands = np.searchsorted(HEIGHT_STEPS, _text_heights(words.boxes), "right")
        count, credit, weight = (
            np.bincount(bands, values, len(HEIGHT_STEPS) + 1)
            for values in (words.kinds != Match.IGNORED, words.credits, words.weights)
        )
        between = [f"{low}-{high - 1} px" for low, high in pairwise(HEIGHT_STEPS)]
        labels = [f"under {HEIGHT_STEPS[0]} px", *between, f"{HEIGHT_STEPS[-1]} px or more"]
        rows = zip(labels, count.tolist(), np.maximum(ratio(credit, weight), 0).tolist(), strict=True)
        return [HeightBand(label, int(words), recall) for label, words, recall in rows if words]

    def __repr__(self) -> str:
        figures = ", ".join(f"{name}={value:.4f}" for name, value in self.scores.items())
        return f"Scoring({self.label}: {figures})"


def _text_heights(truth: BoxesByImage) -> Floats:
    """A rectangle's height in pixels; for slanted or curved text, the thickness of its outline."""
    words = truth.boxes
    if words.rectangular:
        return words.bounds[:, 3] - words.bounds[:, 1] + 1
    # The shorter side of the rectangle with the same area and perimeter.
    half_sum = perimeters(words) / 4
    return half_sum - np.sqrt(np.maximum(half_sum**2 - np.abs(signed_areas(words)), 0)) + 1
