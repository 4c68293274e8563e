"""Scores on parts of a data set: by text height, angle, image tag or any word attribute.

Matching is done once, on all the boxes. A slice then adds up the credits of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from harness import statistics
from harness.boxes import Boxes, Flags, Floats, Indices
from harness.errors import InputError
from harness.geometry.measures import text_angles, text_heights
from harness.protocols.matches import Match, credit_rows
from harness.scoring.outcomes import Outcomes
from harness.statistics import DETECTION, RECALL_ONLY, Metrics

Tags = Mapping[str, Sequence[str]]
"""The tags of each image that has any."""

TAG = "tag"
NO_VALUE = "(none)"
MAX_SLICES = 200
"""Of one attribute, or of the tags."""


@dataclass(frozen=True)
class Slice:
    """A part of the words, with the detections that belong to it."""

    label: str
    words: int
    images: Indices
    """The positions of the images that have anything in it."""
    credits: Floats
    """A row for each of those images."""
    has_precision: bool
    """A false detection has no word attribute, so such a slice has a recall only."""

    @property
    def metrics(self) -> Metrics:
        return DETECTION if self.has_precision else RECALL_ONLY

    @cached_property
    def scores(self) -> dict[str, float]:
        return statistics.scores(self.credits, self.metrics)

    @cached_property
    def intervals(self) -> dict[str, statistics.Interval]:
        return statistics.intervals(self.credits, metrics=self.metrics)

    def credits_of_all(self, images: int) -> Floats:
        """A row for every image of the set, to pair with another run's."""
        rows = np.zeros((images, 4))
        rows[self.images] = self.credits
        return rows


@dataclass(frozen=True)
class Bands:
    """A measure of any outline, cut at `steps`."""

    measure: Callable[[Boxes], Floats]
    steps: Sequence[int]
    unit: str

    @property
    def labels(self) -> list[str]:
        between = [f"{low}-{high - 1} {self.unit}" for low, high in pairwise(self.steps)]
        return [f"under {self.steps[0]} {self.unit}", *between, f"{self.steps[-1]} {self.unit} or more"]

    def of(self, boxes: Boxes) -> Indices:
        return np.searchsorted(self.steps, self.measure(boxes), "right")


HEIGHT, ANGLE = "height", "angle"
BANDS = {
    HEIGHT: Bands(text_heights, (16, 32, 64, 128), "px"),
    ANGLE: Bands(text_angles, (10, 30, 60), "degrees"),
}


def slice_keys(words: Boxes, tags: Tags) -> list[str]:
    """What these labels can usefully be sliced by."""
    keys = [HEIGHT] if words.rectangular else [HEIGHT, ANGLE]
    if 0 < len(set().union(*tags.values())) <= MAX_SLICES:
        keys.append(TAG)
    keys += [name for name, values in words.attributes.items() if len(set(values)) <= MAX_SLICES]
    return list(dict.fromkeys(keys))


def slices_by(key: str, words: Outcomes, detections: Outcomes, tags: Tags) -> list[Slice]:
    """The slices that hold any word or detection that counts."""
    attributes = words.boxes.boxes.attributes
    if key in BANDS:
        found = _by_bands(BANDS[key], words, detections)
    elif key == TAG and any(tags.values()):
        found = _by_tag(tags, words, detections)
    elif key in attributes:
        found = _by_attribute(key, words)
    else:
        known = sorted({*BANDS, *slice_keys(words.boxes.boxes, tags)})
        raise InputError(f"these labels can't be sliced by {key!r}; choose from {', '.join(known)}")
    return [each for each in found if len(each.images)]


def _by_bands(bands: Bands, words: Outcomes, detections: Outcomes) -> list[Slice]:
    """A detection goes with its word, and one that lies on no word by its own outline."""
    of_words, of_detections = bands.of(words.boxes.boxes), bands.of(detections.boxes.boxes)
    paired = detections.partners >= 0
    first_word = words.boxes.starts[detections.boxes.images[paired]]
    of_detections[paired] = of_words[first_word + detections.partners[paired]]
    found = []
    for band, label in enumerate(bands.labels):
        count, recall = _sums(words, of_words == band)
        _, precision = _sums(detections, of_detections == band)
        found.append(_slice(label, count, np.hstack([recall, precision]), has_precision=True))
    return found


def _by_attribute(name: str, words: Outcomes) -> list[Slice]:
    values = [value or NO_VALUE for value in words.boxes.boxes.attributes[name]]
    codes = {label: code for code, label in enumerate(_sorted_labels(name, set(values)))}
    of_words = np.array([codes[value] for value in values])
    found = []
    for label, code in codes.items():
        count, recall = _sums(words, of_words == code)
        found.append(_slice(label, count, np.hstack([recall, np.zeros_like(recall)]), has_precision=False))
    return found


def _by_tag(tags: Tags, words: Outcomes, detections: Outcomes) -> list[Slice]:
    own = [tags.get(image_id) or [NO_VALUE] for image_id in words.boxes.ids]
    rows = credit_rows(words, words.boxes, detections, detections.boxes)
    counts = words.boxes.totals(words.kinds != Match.IGNORED)
    found = []
    for label in _sorted_labels(TAG, set().union(*own)):
        tagged = np.array([label in each for each in own])
        found.append(_slice(label, int(counts[tagged].sum()), rows * tagged[:, None], has_precision=True))
    return found


def _sorted_labels(key: str, labels: set[str]) -> list[str]:
    if len(labels - {NO_VALUE}) > MAX_SLICES:
        raise InputError(f"{key} has {len(labels):,} different values; the limit for slices is {MAX_SLICES}")
    return sorted(labels, key=lambda label: (label == NO_VALUE, label))


def _sums(side: Outcomes, chosen: Flags) -> tuple[int, Floats]:
    """How many of the chosen boxes count, and per image their credit and denominator."""
    count = int(np.count_nonzero(chosen & (side.kinds != Match.IGNORED)))
    totals = side.boxes.totals(side.credits * chosen), side.boxes.totals(side.weights * chosen)
    return count, np.column_stack(totals)


def _slice(label: str, words: int, rows: Floats, has_precision: bool) -> Slice:
    images = np.flatnonzero(rows.any(axis=1))
    return Slice(label, words, images, rows[images], has_precision)
