"""Labelled strips for the default variant's CNN and screen."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from multiprocessing import Pool

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles
from detectors.common.columns import Columns
from detectors.common.labelled import LabelledImage
from detectors.common.rectangles import heights
from detectors.common.synthetic import scene
from detectors.common.synthetic.backgrounds import load_backdrops
from detectors.common.synthetic.scenes import character_scene
from detectors.common.training.photos import NO_FOLD, SOURCES, real_photos
from detectors.common.view import View, rescale, resize
from detectors.components import screen
from detectors.components.truth import owning_words
from detectors.multilevel_cc.candidates import find_components
from detectors.multilevel_cc.classifier import strip_crops
from detectors.multilevel_cc.labels import is_text
from detectors.multilevel_cc.settings import MultilevelSettings
from detectors.multilevel_cc.training.sampling import some_rows
from detectors.multilevel_cc.training.turning import TurnedImage
from harness.api import Image
from harness.records.environment import usable_cores

SCENES, CHARACTER_SCENES = 4000, 1000
REAL_SIDES = ((400, 600), (600, 900), (900, 1280))
"""A real photo is shown once with its longer side in each range, and once more turned."""
TURNED_SIDES = 450, 800
TURN_DEGREES = 15, 110
"""The least and the most, clockwise or anticlockwise."""
SHARE_OF_SCENES_TURNED = 0.3
REAL_QUOTA, SCENE_QUOTA = (115, 165), (70, 50)
"""The most text and background components taken from one image."""


@dataclass(frozen=True, eq=False)
class StripExamples(Columns):
    crops: Image
    features: NDArray[np.float32]
    """What the screen sees."""
    text: NDArray[np.bool_]
    shifts: NDArray[np.float32]
    """From the component's top and bottom to its word's, in its heights; 0 in a turned photo."""
    weights: NDArray[np.float64]
    """Higher in words with few components, which are the ones that get missed."""
    real: NDArray[np.bool_]
    folds: NDArray[np.int_]


def strip_examples(settings: MultilevelSettings) -> StripExamples:
    cv2.setNumThreads(1)  # OpenCV's threads do not survive a fork.
    load_backdrops()
    with Pool(usable_cores()) as pool:
        parts = list(pool.imap(partial(_of_real_photo, settings), enumerate(_real_photos())))
        for draw, count in (scene, SCENES), (character_scene, CHARACTER_SCENES):
            numbers = range(settings.seed * count, (settings.seed + 1) * count)
            parts += pool.map(partial(_of_scene, settings, draw), numbers, chunksize=8)
    return StripExamples.concatenate(parts)


def _real_photos() -> Iterator[LabelledImage]:
    for source in SOURCES:
        yield from real_photos(source)


def _of_scene(
    settings: MultilevelSettings, draw: Callable[[int], LabelledImage], number: int
) -> StripExamples:
    random = np.random.default_rng(number)
    degrees = _turn(random) if random.random() < SHARE_OF_SCENES_TURNED else 0
    return _of_photo(settings, draw(number), 1.0, degrees, SCENE_QUOTA, random)


def _of_real_photo(settings: MultilevelSettings, numbered: tuple[int, LabelledImage]) -> StripExamples:
    number, photo = numbered
    random = np.random.default_rng([settings.seed, number])
    parts = []
    for sides, degrees in [*((sides, 0) for sides in REAL_SIDES), (TURNED_SIDES, _turn(random))]:
        scale = random.uniform(*sides) / max(photo.image.shape)
        parts.append(_of_photo(settings, photo, scale, degrees, REAL_QUOTA, random))
    return StripExamples.concatenate(parts)


def _turn(random: np.random.Generator) -> float:
    return random.uniform(*TURN_DEGREES) * random.choice([-1, 1])


def _of_photo(
    settings: MultilevelSettings,
    photo: LabelledImage,
    scale: float,
    degrees: float,
    quota: tuple[int, int],
    random: np.random.Generator,
) -> StripExamples:
    turned = TurnedImage.of(resize(photo.image, scale), degrees)
    view = View(turned.image, max(turned.image.shape))
    words, unsure = rescale(np.vstack([photo.words, photo.lines]), scale), rescale(photo.unsure, scale)
    components = find_components(view, settings)
    boxes = turned.in_original(components.boxes)
    owners = owning_words(boxes, words)
    background = _unlike_text(boxes, words) & (rectangles.share_inside(boxes, unsure) < 0.25) & (owners < 0)
    if not photo.complete:
        background &= is_text(boxes, words)
    text = some_rows(random, owners >= 0, quota[0])
    rows = np.concatenate([text, some_rows(random, background, quota[1])])
    shifts, weights = np.zeros((len(rows), 2), dtype=np.float32), np.ones(len(rows))
    if not degrees:
        shifts[: len(text)] = (words[owners[text]] - boxes[text])[:, [1, 3]] / heights(boxes[text])[:, None]
    weights[: len(text)] = np.bincount(owners[text])[owners[text]] ** -0.5
    return StripExamples(
        strip_crops(view, components.boxes[rows]),
        screen.features(view, components)[rows],
        owners[rows] >= 0,
        shifts,
        weights,
        np.full(len(rows), photo.source != "synthetic"),
        np.full(len(rows), NO_FOLD if photo.fold is None else photo.fold),
    )


def _unlike_text(boxes: NDArray, words: NDArray) -> NDArray[np.bool_]:
    """Clear of every word of about its height: crumbs of letters and merged lines count as background."""
    box, word = rectangles.touching(boxes, words)
    share = rectangles.intersection(boxes[box], words[word]) / rectangles.areas(boxes[box])
    ratio = heights(boxes[box]) / heights(words[word])
    return np.bincount(box[(share > 0.25) & (ratio > 0.28) & (ratio < 1.8)], minlength=len(boxes)) == 0
