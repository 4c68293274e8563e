"""Images labelled by pixel: twelve classes from MSRC, walls from COCO-Stuff, streamers from ICDAR 2013."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common.training.photos import fold_of
from detectors.common.view import rescale
from detectors.context_crf.context import SCENE_CLASSES, STREAMER_FOLDS
from detectors.context_crf.crf import map_view
from detectors.context_crf.textons import scene_view
from harness.api import Image
from harness.data import Sample, load_dataset, locate
from harness.support.images import read_image

Mask = NDArray[np.uint8]

UNLABELLED = 255
MSRC_COLOURS = {
    "sky": (128, 128, 128),
    "tree": (128, 128, 0),
    "grass": (0, 128, 0),
    "water": (64, 128, 0),
    "building": (128, 0, 0),
    "book": (128, 64, 0),
    "car": (64, 0, 128),
    "aeroplane": (192, 0, 0),
    "sign": (192, 128, 128),
    "face": (192, 128, 0),
    "body": (64, 64, 0),
    "road": (128, 64, 128),
}
COCO_WALLS = range(170, 177)
FIFTHS = {"test": (0,), "train": STREAMER_FOLDS, "validation": (4,)}
"""Which fifths of the wall images, and which folds of the ICDAR photos, each split takes."""


@dataclass(frozen=True)
class Scene:
    id: str
    load: Callable[[], tuple[Image, Mask]]
    """The image at the scene model's size, and the class of each pixel of its `map_view`."""


def labelled_scenes(split: str, streamers: bool = True, without_fold: int | None = None) -> list[Scene]:
    scenes = _msrc_scenes(split) + _wall_scenes(split)
    return scenes + _streamer_scenes(set(FIFTHS[split]) - {without_fold}) if streamers else scenes


def streamer_mask(view: Image, words: NDArray[np.generic]) -> Mask:
    """Each word, and the surface of its background's colour that joins it, out to one text height."""
    lab = cv2.cvtColor(view, cv2.COLOR_RGB2Lab).astype(np.float32)
    mask = np.full(view.shape[:2], UNLABELLED, np.uint8)
    for left, top, right, bottom in np.clip(words, 0, np.tile(view.shape[1::-1], 2) - 1).astype(int):
        word, rim, near = (
            np.s_[max(0, top - margin) : bottom + 1 + margin, max(0, left - margin) : right + 1 + margin]
            for margin in (0, 2, max(3, bottom - top))
        )
        surface = np.zeros_like(mask)
        surface[rim] = 1
        surface[word] = 0
        if surface.any():
            background = np.median(lab[surface > 0], axis=0)
            surface[near] = np.linalg.norm(lab[near] - background, axis=-1) < 25
        surface[word] = 1
        pieces = cv2.connectedComponents(surface)[1]
        mask[pieces == pieces[top, left]] = SCENE_CLASSES.index("text streamer")
    return mask


def _msrc_scenes(split: str) -> list[Scene]:
    folder = locate("msrc")
    listed = {
        Path(name).stem: part.lower()
        for part in ("Train", "Test")
        for name in (folder / f"{part}.txt").read_text().split()
    }
    masks = {path.stem.removesuffix("_GT"): path for path in folder.glob("GroundTruth/*_GT.*")}
    return [
        Scene(f"msrc/{path.stem}", partial(_load, path, masks[path.stem], _msrc_classes))
        for path in sorted(folder.glob("Images/*_s.*"))
        if listed.get(path.stem, "validation") == split
    ]


def _wall_scenes(split: str) -> list[Scene]:
    folder = locate("cocostuff")
    return [
        Scene(f"cocostuff/{path.stem}", partial(_load, path, folder / f"annotations/{path.stem}.png", _walls))
        for index, path in enumerate(sorted(folder.glob("images/*.jpg")))
        if index % 5 in FIFTHS[split]
    ]


def _streamer_scenes(folds: set[int]) -> list[Scene]:
    return [
        Scene(f"icdar13/{sample.id}", partial(_load_streamers, sample))
        for sample in load_dataset("icdar13", "train").samples
        if fold_of(sample.id) in folds
    ]


def _load_streamers(sample: Sample) -> tuple[Image, Mask]:
    image = sample.load_image()
    view = scene_view(image)
    small = map_view(view)
    scale = np.tile(np.divide(small.shape[1::-1], image.shape[1::-1]), 2)
    return view, streamer_mask(small, rescale(sample.words.bounds, scale).round())


def _load(image: Path, mask: Path, classes: Callable[[Image], Mask]) -> tuple[Image, Mask]:
    view = scene_view(read_image(image))
    size = map_view(view).shape[1::-1]
    colours: NDArray = cv2.resize(read_image(mask), size, interpolation=cv2.INTER_NEAREST_EXACT)
    return view, classes(colours)


def _msrc_classes(colours: Image) -> Mask:
    mask = np.full(colours.shape[:2], UNLABELLED, np.uint8)
    for name, colour in MSRC_COLOURS.items():
        mask[cv2.inRange(colours, colour, colour) > 0] = SCENE_CLASSES.index(name)
    return mask


def _walls(values: Image) -> Mask:
    return np.where(np.isin(values[..., 0], COCO_WALLS), SCENE_CLASSES.index("wall"), UNLABELLED).astype(
        np.uint8
    )
