"""Labelled components for the paper's CNN. Crops are cut as they are needed, so each draw can differ."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles
from detectors.common.columns import Columns
from detectors.common.labelled import LabelledImage
from detectors.common.pyramid import Pyramid
from detectors.common.synthetic import scene
from detectors.common.training.photos import NO_FOLD, real_photos
from detectors.common.view import View, rescale, resize
from detectors.multilevel_cc.candidates import find_components
from detectors.multilevel_cc.classifier import PAPER_SIZE, dark_on_light, paper_windows
from detectors.multilevel_cc.labels import is_text
from detectors.multilevel_cc.settings import MultilevelSettings
from detectors.multilevel_cc.training.sampling import some_rows
from harness.api import Image
from harness.boxes import Flags, Floats, Indices

log = logging.getLogger(__name__)

SYNTHETIC = "synthetic"
MOST_UNSURE = 0.25
"""A component with more of its box in an illegible or slanted word is not taken as background."""
DISTORTION = np.array([[0.08, 0.07], [0.025, 0.04]])
"""The spread of each entry of a crop's linear map: width and slant, then tilt and height."""


@dataclass(frozen=True)
class Source:
    sides: tuple[tuple[int, int], ...]
    """Each photo is shown once with its longer side in each of these ranges."""
    text_share: float
    background_share: float
    """Of all draws, until mistakes are drawn more often."""
    most_text: int = 70
    most_background: int = 170
    """Components taken from one image."""
    photos: int | None = None
    """How many are used, if not all."""


SOURCES = {
    "icdar13": Source(((480, 720), (800, 1024)), 0.07, 0.17, most_text=120, most_background=300),
    "totaltext": Source(((560, 960),), 0.07, 0.26),
    "icdar15": Source(((1024, 1280),), 0.015, 0.09, photos=300),
    "msra_td500": Source(((640, 1024),), 0.015, 0.12),
    "svt": Source(((800, 1024),), 0.01, 0.0),
    SYNTHETIC: Source(((560, 720),), 0.11, 0.07, most_background=50, photos=1200),
}


@dataclass(frozen=True, eq=False)
class LabelledComponents(Columns):
    images: Indices
    boxes: NDArray[np.int32]
    colours: NDArray[np.float32]
    text: Flags
    folds: NDArray[np.int_]


@dataclass(frozen=True, eq=False)
class PaperExamples:
    images: list[Pyramid]
    components: LabelledComponents
    shares: Floats
    """Each component's share of the draws."""

    def crops(self, rows: Indices, surround: bool, random: np.random.Generator | None = None) -> Image:
        """As the detector cuts them or, given `random`, a little distorted and recoloured."""
        chosen = self.components[rows]
        windows = paper_windows(chosen.boxes, surround)
        sizes = np.column_stack([rectangles.widths(windows), rectangles.heights(windows)])
        linear = np.eye(2) * sizes[:, None, :] / PAPER_SIZE
        if random is not None:
            linear = (np.eye(2) + DISTORTION * random.standard_normal(linear.shape)) @ linear
        corners = rectangles.centres(windows) + 0.5 - linear.sum(axis=2) * PAPER_SIZE / 2
        maps = np.dstack([linear, corners])
        crops = np.empty((len(rows), PAPER_SIZE, PAPER_SIZE, 3), dtype=np.uint8)
        for image in np.unique(chosen.images):
            own = chosen.images == image
            crops[own] = self.images[image].cut(maps[own], PAPER_SIZE, PAPER_SIZE)
        if random is not None:
            for crop in crops[: len(crops) // 3]:
                cv2.cvtColor(crop, cv2.COLOR_RGB2BGR, crop)
        return dark_on_light(crops, chosen.colours)


def paper_examples(settings: MultilevelSettings) -> PaperExamples:
    """The same for every seed, and from all three binarisations, as one network serves the ablations too."""
    settings = settings.model_copy(update={"binarisations": 3})
    images: list[Pyramid] = []
    tables, shares = [], []
    for number, (name, source) in enumerate(SOURCES.items()):
        random, parts = np.random.default_rng(number), []
        for photo in islice(_photos(name), source.photos):
            for sides in source.sides:
                scale = random.uniform(*sides) / max(photo.image.shape)
                view = View(resize(photo.image, scale), sides[1])
                parts.append(_labelled(settings, source, photo, view, scale, len(images), random))
                images.append(Pyramid(view.image))
        table = LabelledComponents.concatenate(parts)
        counts = np.bincount(table.text, minlength=2)
        log.info("%s: %d background and %d text components", name, *counts)
        share_by_label = np.array([source.background_share, source.text_share]) / counts.clip(1)
        tables.append(table)
        shares.append(share_by_label[table.text.astype(int)])
    return PaperExamples(images, LabelledComponents.concatenate(tables), np.concatenate(shares))


def _photos(source: str) -> Iterator[LabelledImage]:
    return map(scene, count()) if source == SYNTHETIC else real_photos(source)


def _labelled(
    settings: MultilevelSettings,
    source: Source,
    photo: LabelledImage,
    view: View,
    scale: float,
    image: int,
    random: np.random.Generator,
) -> LabelledComponents:
    components = find_components(view, settings)
    text = is_text(components.boxes, rescale(np.vstack([photo.words, photo.lines]), scale))
    unsure = rectangles.share_inside(components.boxes, rescale(photo.unsure, scale)) > MOST_UNSURE
    background = ~text & ~unsure & photo.complete
    rows = np.concatenate(
        [some_rows(random, text, source.most_text), some_rows(random, background, source.most_background)]
    )
    return LabelledComponents(
        np.full(len(rows), image),
        components.boxes[rows],
        components.colours[rows],
        text[rows],
        np.full(len(rows), NO_FOLD if photo.fold is None else photo.fold),
    )
