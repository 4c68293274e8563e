"""One protocol's matches on a set of images, and the figures that follow from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness import statistics
from harness.boxes import Flags, Floats
from harness.protocols import Match, Protocol, Shapes, Thresholds, protocol_for_lines
from harness.protocols.matches import credit_rows
from harness.protocols.protocol import ImageCounts
from harness.scoring.causes import Cause
from harness.scoring.confidence import ConfidenceCurve, confidence_curve
from harness.scoring.outcomes import Outcomes
from harness.scoring.slices import HEIGHT, Slice, Tags, slice_keys, slices_by
from harness.statistics import Interval, Metric, Metrics

_NOTABLE_LOSS = 0.01
"""A share of all the words and detections."""


@dataclass(frozen=True)
class HeightBand:
    label: str
    words: int
    recall: float


@dataclass(frozen=True, repr=False)
class Scoring:
    """The result under one protocol. Scores are fractions."""

    rules: Protocol
    thresholds: Thresholds
    words: Outcomes
    detections: Outcomes
    answered: Flags
    """Whether each image was among the detections at all, even with no boxes."""
    duplicates: int
    """Detections that only repeat another of the same word."""
    tags: Tags

    @property
    def protocol(self) -> str:
        return self.rules.name

    @property
    def label(self) -> str:
        """The protocol's name, with any threshold that is not its default."""
        return self.rules.label(self.thresholds)

    @property
    def ids(self) -> Sequence[str]:
        return self.words.boxes.ids

    @cached_property
    def credits(self) -> Floats:
        """A row per image: recall credit, recall denominator, precision credit, precision denominator."""
        return credit_rows(self.words, self.words.boxes, self.detections, self.detections.boxes)

    @cached_property
    def _measured(self) -> list[tuple[Metrics, Floats]]:
        measured = [(self.rules.metrics, self.credits)]
        for extra in self.rules.extra_metrics:
            if (rows := extra.rows(self.words, self.detections)) is not None:
                measured.append((extra.metrics, rows))
        return measured

    @property
    def metrics(self) -> list[Metric]:
        """Those of the protocol's metrics that these inputs allow."""
        return [metric for metrics, _ in self._measured for metric in metrics.members]

    @cached_property
    def scores(self) -> dict[str, float]:
        """`precision`, `recall` and `hmean`, then any others, such as `average_precision`."""
        found: dict[str, float] = {}
        for metrics, rows in self._measured:
            found |= statistics.scores(rows, metrics)
        return found

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        found: dict[str, Interval] = {}
        for metrics, rows in self._measured:
            found |= statistics.intervals(rows, metrics=metrics)
        return found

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

    @property
    def character_error_rate(self) -> float | None:
        return self.scores.get("character_error_rate")

    @cached_property
    def counts(self) -> dict[str, int]:
        words, detections = self.words, self.detections
        counts = {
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
        if self.rules.reads_detection_texts:
            counts["misread"] = words.count(Match.MISREAD)
        return counts

    @cached_property
    def losses(self) -> dict[str, dict[str, float]]:
        """For `precision` and for `recall`, the share lost to each cause."""
        return {"precision": self.detections.losses(), "recall": self.words.losses()}

    @property
    def fairer_protocol(self) -> str | None:
        """When merges and splits are most of the loss, the protocol that credits lines and words alike."""
        sides = self.words, self.detections
        lost = np.concatenate([side.weights - side.credits for side in sides])
        by_grouping = np.isin(np.concatenate([side.causes for side in sides]), (Cause.MERGED, Cause.SPLIT))
        notable = _NOTABLE_LOSS * sum(side.weights.sum() for side in sides)
        if self.rules.fair_to_lines or lost[by_grouping].sum() <= max(lost.sum() / 2, notable):
            return None
        return protocol_for_lines(self.words.boxes).name

    @property
    def on_bounding_rectangles(self) -> bool:
        """Whether the protocol saw only the bounding rectangles of other outlines."""
        rectangular = self.words.boxes.boxes.rectangular and self.detections.boxes.boxes.rectangular
        return self.rules.shapes is Shapes.BOUNDS and not rectangular

    def per_image(self) -> Floats:
        """Rows of precision and recall as the protocol's own program reports them; never to be averaged."""
        words, detections = np.diff(self.words.boxes.starts), np.diff(self.detections.boxes.starts)
        return self.rules.per_image(ImageCounts(self.credits, words, detections, self.answered))

    @property
    def slice_keys(self) -> list[str]:
        return slice_keys(self.words.boxes.boxes, self.tags)

    def slices(self, by: str) -> dict[str, Slice]:
        """By `height`, `angle`, `tag`, or the name of a word attribute."""
        return {each.label: each for each in slices_by(by, self.words, self.detections, self.tags)}

    def recall_by_height(self) -> list[HeightBand]:
        bands = self.slices(HEIGHT).values()
        return [HeightBand(band.label, band.words, band.scores["recall"]) for band in bands if band.words]

    @cached_property
    def pr_curve(self) -> ConfidenceCurve | None:
        """Precision, recall and F at each minimum confidence; None without confidences."""
        return confidence_curve(self.rules, self.thresholds, self.words, self.detections)

    def __repr__(self) -> str:
        figures = ", ".join(f"{name}={value:.4f}" for name, value in self.scores.items())
        return f"Scoring({self.label}: {figures})"
