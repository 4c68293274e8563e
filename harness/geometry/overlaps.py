"""Which words and detections overlap, and by how much: found once, for every protocol."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness.boxes import Boxes, BoxesByImage, Flags, Floats, Indices, offsets, ranges
from harness.errors import InputError
from harness.geometry.intersections import areas_and_intersections
from harness.geometry.outlines import common_bounds, ratio, rectangle_areas

MAX_OVERLAPS = 2_000_000
"""Pairs of touching boxes in one image."""
_BATCH_SIZE = 250_000
"""Boxes plus possible pairs. An image with more is a batch of its own, and gets a spatial index."""


@dataclass(frozen=True)
class Overlaps:
    """One entry a pair that shares some area, ordered by word and then by detection."""

    word: Indices
    detection: Indices
    area: Floats
    word_areas: Floats
    detection_areas: Floats

    @cached_property
    def cover(self) -> Floats:
        """The share of the word that the detection covers."""
        return ratio(self.area, self.word_areas[self.word])

    @cached_property
    def fill(self) -> Floats:
        """The share of the detection that the word fills."""
        return ratio(self.area, self.detection_areas[self.detection])

    @cached_property
    def iou(self) -> Floats:
        return ratio(self.area, self.detection_areas[self.detection] + self.word_areas[self.word] - self.area)

    def where(self, keep: Flags) -> Overlaps:
        word, detection, area = self.word[keep], self.detection[keep], self.area[keep]
        return Overlaps(word, detection, area, self.word_areas, self.detection_areas)

    def per_word(self, values: Flags | Floats | Indices) -> Floats:
        """Totals of one value a pair. They are added in order, as the reference programs add them."""
        return np.bincount(self.word, values, len(self.word_areas)).astype(np.float64, copy=False)

    def per_detection(self, values: Flags | Floats | Indices) -> Floats:
        return np.bincount(self.detection, values, len(self.detection_areas)).astype(np.float64, copy=False)

    def unique(self, chosen: Flags) -> Flags:
        """The chosen pairs that share neither box with another chosen pair."""
        only_of_word = self.per_word(chosen)[self.word] == 1
        return chosen & only_of_word & (self.per_detection(chosen)[self.detection] == 1)


class Batch:
    """Both sides of a few images: few enough to bound memory, however large the data set."""

    def __init__(self, truth: BoxesByImage, found: BoxesByImage) -> None:
        self.truth, self.found = truth, found
        self.words, self.detections = truth.boxes, found.boxes

    @cached_property
    def _touching(self) -> tuple[Indices, Indices, Floats]:
        word, detection = touching(self.truth, self.found)
        return word, detection, common_bounds(self.words.bounds[word], self.detections.bounds[detection])

    def _of_bounds(self, pad: int) -> Overlaps:
        word, detection, common = self._touching
        areas = (rectangle_areas(rows, pad) for rows in (common, self.words.bounds, self.detections.bounds))
        pairs = Overlaps(word, detection, *areas)
        return pairs.where(pairs.area > 0)

    @cached_property
    def pixels(self) -> Overlaps:
        """Of the bounding rectangles, counting pixels with both ends included."""
        return self._of_bounds(pad=1)

    @cached_property
    def outlines(self) -> Overlaps:
        """Of the outlines themselves, in continuous geometry."""
        near = self._of_bounds(pad=0)
        if self.words.rectangular and self.detections.rectangular:
            return near
        *areas, shared = areas_and_intersections(self.words, self.detections, near.word, near.detection)
        return Overlaps(near.word, near.detection, shared, *areas).where(shared > 0)


def batches(truth: BoxesByImage, found: BoxesByImage) -> Iterator[Batch]:
    """Both sides list the same images, in the same order."""
    words = np.diff(truth.starts) + 1
    work = offsets(words * (words + np.diff(found.starts)))  # Some protocols also pair words with words.
    first = 0
    while first < len(truth):
        stop = max(first + 1, int(work.searchsorted(work[first] + _BATCH_SIZE, "right")) - 1)
        yield Batch(truth.between(first, stop), found.between(first, stop))
        first = stop


def touching(a: BoxesByImage, b: BoxesByImage) -> tuple[Indices, Indices]:
    """The pairs from one image whose bounding rectangles come within a pixel of each other, in order."""
    partners = np.diff(b.starts)[a.images]
    if len(a) == 1 and partners.sum() > _BATCH_SIZE:
        return _touching_by_index(a.boxes, b.boxes, a.ids[0])
    in_a, in_b = np.repeat(np.arange(len(a.boxes)), partners), ranges(b.starts[a.images], partners)
    edges_a, edges_b = a.boxes.bounds.T, b.boxes.bounds.T
    for low, high in (1, 3), (0, 2):  # Text is wide, so heights rule out more pairs.
        near = (edges_a[low][in_a] <= edges_b[high][in_b] + 1) & (
            edges_b[low][in_b] <= edges_a[high][in_a] + 1
        )
        in_a, in_b = in_a[near], in_b[near]
    return in_a, in_b


def _touching_by_index(a: Boxes, b: Boxes, image_id: str) -> tuple[Indices, Indices]:
    import shapely

    tree = shapely.STRtree(shapely.box(*b.bounds.T))
    queries = shapely.box(*(a.bounds + np.array([-1, -1, 1, 1])).T)
    step = max(1, MAX_OVERLAPS // len(b))  # So that no query can overshoot the limit by much.
    keys, count = [], 0
    for first in range(0, len(a), step):
        in_a, in_b = tree.query(queries[first : first + step])
        keys.append((in_a + first) * len(b) + in_b)
        count += len(in_a)
        if count > MAX_OVERLAPS:
            raise InputError(
                f"image {image_id!r} has over {MAX_OVERLAPS:,} pairs of overlapping boxes, the limit; "
                "suppress duplicate detections first"
            )
    return np.divmod(np.sort(np.concatenate(keys)), len(b))
