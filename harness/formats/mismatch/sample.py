"""A quick, rough comparison of the two sides: of bounding rectangles, in a few images."""

import numpy as np

from harness.boxes import BoxesByImage, Flags, Floats, ranges
from harness.formats.options import Role
from harness.geometry.outlines import common_bounds, ratio, rectangle_areas

MATCH, CLOSE, EXACT = 0.5, 0.7, 0.85
"""Levels of IoU. The fewer boxes there are, the closer they must fit to rule out chance."""
_MAX_IMAGES, _MAX_PAIRS = 200, 50_000
_MAX_BOXES = 300
"""Of one side of an image."""


class Sample:
    """Every pair of a word and a detection, in some of the images that have both."""

    def __init__(self, truth: BoxesByImage, detections: BoxesByImage) -> None:
        words, found = _counts(truth), _counts(detections)
        ids = [name for name, count in found.items() if count and words.get(name)]
        ids = ids[:: len(ids) // _MAX_IMAGES + 1]
        pairs_so_far = np.cumsum([words[name] * found[name] for name in ids])
        ids = ids[: int(pairs_so_far.searchsorted(_MAX_PAIRS)) + 1]
        self.truth, self.detections = _first_boxes(truth.select(ids)), _first_boxes(detections.select(ids))
        partners = np.diff(self.detections.starts)[self.truth.images]
        self.word = np.repeat(np.arange(len(partners)), partners)
        self.detection = ranges(self.detections.starts[self.truth.images], partners)
        self.possible = sum(min(words[name], found[name]) for name in ids)
        """The most matches that there could be."""

    def pairs(self, role: Role = "detections", bounds: Floats | None = None) -> tuple[Floats, Floats]:
        """The bounds of each pair's word and detection, with one side's replaced."""
        sides = {"truth": self.truth.boxes.bounds, "detections": self.detections.boxes.bounds}
        if bounds is not None:
            sides[role] = bounds
        return sides["truth"][self.word], sides["detections"][self.detection]

    def hmean(self, matches: int) -> float:
        words = int((~self.truth.boxes.ignore).sum())
        return 2 * matches / (words + len(self.detections.boxes))

    def count(self, chosen: Flags) -> int:
        """The matches among these pairs."""
        words, detections = np.bincount(self.word[chosen]), np.bincount(self.detection[chosen])
        return int(min(np.count_nonzero(words), np.count_nonzero(detections)))


def iou(a: Floats, b: Floats) -> Floats:
    shared = rectangle_areas(common_bounds(a, b), 0)
    return ratio(shared, rectangle_areas(a, 0) + rectangle_areas(b, 0) - shared)


def on_one_line(a: Floats, b: Floats) -> Flags:
    """A loose match, which a split word or a merged line also is."""
    common = common_bounds(a, b)
    shared_width, shared_height = (common[:, 2:] - common[:, :2]).T
    narrower = np.minimum(a[:, 2] - a[:, 0], b[:, 2] - b[:, 0])
    taller = np.maximum(a[:, 3] - a[:, 1], b[:, 3] - b[:, 1])
    return ((2 * shared_width > narrower) & (2 * shared_height > taller)) | (iou(a, b) > MATCH)


def exchanged(bounds: Floats) -> Floats:
    """With y for x."""
    return bounds[:, [1, 0, 3, 2]]


def _counts(images: BoxesByImage) -> dict[str, int]:
    return dict(zip(images.ids, np.diff(images.starts).clip(0, _MAX_BOXES).tolist(), strict=True))


def _first_boxes(images: BoxesByImage) -> BoxesByImage:
    return images.where(np.arange(len(images.boxes)) - images.starts[images.images] < _MAX_BOXES)
