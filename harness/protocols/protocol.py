"""What a protocol declares about itself. No other code tests a protocol's name."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from harness.boxes import Flags, Floats, Indices
from harness.geometry.overlaps import Batch
from harness.protocols.matches import MatchedBoxes, Matches, Thresholds
from harness.statistics import DETECTION, Metrics


class Shapes(Enum):
    """The outlines that a protocol works on."""

    BOUNDS = auto()
    """Any outline, replaced by its bounding rectangle."""
    QUADRILATERALS = auto()
    POLYGONS = auto()


@dataclass(frozen=True)
class ExtraMetric:
    """A figure beside precision, recall and F."""

    metrics: Metrics
    rows: Callable[[MatchedBoxes, MatchedBoxes], Floats | None]
    """From the words and the detections, a row per image; None if these inputs have no such figure."""


@dataclass(frozen=True)
class ImageCounts:
    """What the reference programs look at when they report one image."""

    credits: Floats
    words: Indices
    """Ignored boxes included, here and in `detections`."""
    detections: Indices
    answered: Flags
    """Whether the image was among the results at all, even with no boxes."""

    @property
    def no_counted_word(self) -> Flags:
        return self.credits[:, 1] == 0

    @property
    def no_counted_detection(self) -> Flags:
        return self.credits[:, 3] == 0


def plain_ratios(images: ImageCounts) -> Floats:
    """A zero denominator gives 0."""
    scores = DETECTION.of_totals(images.credits)
    return np.column_stack([scores["precision"], scores["recall"]])


def full_recall_without_words(images: ImageCounts) -> Floats:
    """An image with nothing to find has recall 1, and precision 1 unless something was found."""
    rows = plain_ratios(images)
    rows[images.no_counted_word] = 0, 1
    rows[images.no_counted_word & images.no_counted_detection] = 1, 1
    return rows


@dataclass(frozen=True)
class Protocol:
    name: str
    description: str
    match: Callable[[Batch, Thresholds], Matches]
    thresholds: Thresholds
    """Its options, with their defaults."""
    shapes: Shapes
    per_image: Callable[[ImageCounts], Floats]
    """Rows of precision and recall, as the protocol's own program reports them."""
    reads_word_texts: bool = False
    reads_detection_texts: bool = False
    metrics: Metrics = DETECTION
    extra_metrics: tuple[ExtraMetric, ...] = ()
    by_confidence: bool = False
    """Dropping the least confident detections changes no other detection's match."""
    fair_to_lines: bool = False
    """A box round several words, or a word in several boxes, earns most of the credit."""

    def label(self, thresholds: Thresholds) -> str:
        """For people: the name, with any threshold that is not its default."""
        changed = [f"{key}={value:g}" for key, value in thresholds.items() if value != self.thresholds[key]]
        return f"{self.name} ({', '.join(changed)})" if changed else self.name
