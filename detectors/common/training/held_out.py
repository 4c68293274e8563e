"""The validation sets: training photos that the weights under test have not seen."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from detectors.common.training.photos import (
    FOLDED_SOURCES,
    HELD_OUT_PHOTOS,
    is_level,
    real_photos,
    split_samples,
)
from detectors.common.view import rescale, resize
from harness.api import HeldOut
from harness.boxes import Boxes
from harness.errors import unknown_name

LEVEL = "level"
"""Total-Text's held-out photos, on which only the level words count."""
VALIDATION_SETS = (*FOLDED_SOURCES, *HELD_OUT_PHOTOS, LEVEL)


def held_out(name: str, scale: float = 1.0) -> Iterator[HeldOut]:
    if name not in VALIDATION_SETS:
        raise unknown_name("validation set", name, VALIDATION_SETS)
    if name in FOLDED_SOURCES:
        return _every_fold(name, scale)
    if name == LEVEL:
        return map(_with_level_words, _held_out_part("totaltext", scale))
    return _held_out_part(name, scale)


def _every_fold(source: str, scale: float) -> Iterator[HeldOut]:
    for photo in real_photos(source):
        boxes = rescale(np.vstack([photo.words, photo.unsure]), scale).round()
        words = Boxes.from_rectangles(boxes, ignore=np.arange(len(boxes)) >= len(photo.words))
        letters = Boxes.from_rectangles(rescale(photo.letters, scale))
        yield HeldOut(photo.id, photo.fold, resize(photo.image, scale), words, letters)


def _held_out_part(source: str, scale: float) -> Iterator[HeldOut]:
    _, samples = split_samples(source)
    for sample in samples:
        words = replace(sample.words, vertices=(sample.words.vertices * scale).round())
        yield HeldOut(sample.id, None, resize(sample.load_image(), scale), words, Boxes.from_rectangles([]))


def _with_level_words(case: HeldOut) -> HeldOut:
    """Every word becomes its bounding rectangle, and those that are not level become don't-care."""
    words = Boxes.from_rectangles(case.words.bounds, ignore=case.words.ignore | ~is_level(case.words))
    return replace(case, words=words)
