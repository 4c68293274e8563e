"""From words in their own frames to outlines in the photo."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import cv2
import numpy as np
import shapely

from detectors.common import rectangles
from detectors.common.lines.frames import POINTS_PER_SIDE, TextBox
from detectors.common.view import rounded_into
from harness.api import Image
from harness.boxes import Boxes, Detections, Floats

Outlines = Literal["polygons", "quadrilaterals", "rectangles"]

SAME_PLACE = 0.5
FLAT_ARCH, LEVEL_RISE = 0.15, 0.25
"""In a word's heights: one that arches less is straight, and one that rises less is level."""


def bounds_of(words: Sequence[TextBox]) -> Floats:
    return shapely.bounds(polygons_of(words)).reshape(-1, 4)


def polygons_of(words: Sequence[TextBox]) -> np.ndarray:
    return np.array([word.polygon for word in words], dtype=object)


def distinct_words(words: Sequence[TextBox]) -> list[TextBox]:
    """Where several frames gave a word in one place, the best stays."""
    polygons = polygons_of(words)
    first, second = shapely.STRtree(polygons).query(polygons)
    first, second = first[first < second], second[first < second]
    areas, common = (
        shapely.area(polygons),
        shapely.area(shapely.intersection(polygons[first], polygons[second])),
    )
    repeated = common > SAME_PLACE * np.minimum(areas[first], areas[second])
    scores = np.array([word.score for word in words])
    return [words[row] for row in rectangles.winners(scores, first[repeated], second[repeated])]


def with_margin(word: TextBox, margin: float) -> TextBox:
    return replace(word, box=word.box + margin * np.array([-1, -1, 1, 1]))


def as_detections(words: Sequence[TextBox], photo: Image, outlines: Outlines) -> Detections:
    """Rectangles, unless some word needs more and `outlines` allows it."""
    words = [
        word for word in words if _has_area(rounded_into(photo, bounds_of([word]) - rectangles.FAR_EDGES))
    ]
    scores = np.round([word.score for word in words], 5)  # Later digits vary with the number of threads.
    boxes = Boxes.from_rectangles(rounded_into(photo, bounds_of(words) - rectangles.FAR_EDGES), scores)
    if outlines == "rectangles" or all(map(_is_level, words)):
        return boxes
    last_pixel = np.array(photo.shape[1::-1]) - 1
    polygons = [
        rectangle if _is_level(word) else (_outline(word, outlines) - 0.5).round().clip(0, last_pixel)
        for word, rectangle in zip(words, boxes.outlines(), strict=True)
    ]
    return Boxes.from_polygons(polygons, scores)


def _has_area(boxes: Floats) -> bool:
    return bool((boxes[:, :2] < boxes[:, 2:]).all())


def _is_straight(word: TextBox) -> bool:
    return abs(word.frame.curvature) * word.width**2 / 8 < FLAT_ARCH * word.height


def _is_level(word: TextBox) -> bool:
    top_left, top_right, *_ = word.frame.outline(word.box, 2)
    run, rise = np.abs(top_right - top_left)
    return _is_straight(word) and rise < LEVEL_RISE * min(word.height, run)


def _outline(word: TextBox, outlines: Outlines) -> Floats:
    if _is_straight(word):
        return word.frame.outline(word.box, 2)
    curved = word.frame.outline(word.box, POINTS_PER_SIDE)
    if outlines == "polygons":
        return curved
    corners = cv2.boxPoints(cv2.minAreaRect(curved.astype(np.float32))).astype(np.float64)
    return np.roll(corners, -np.linalg.norm(corners - curved[0], axis=1).argmin(), axis=0)
