"""Scene context: each pixel's probabilities over 14 scene classes, refined by a fully connected CRF."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common.weights import weights_name
from detectors.context_crf.crf import MAP_CELL, Nodes, crf_labels, map_view
from detectors.context_crf.texton_boost import TextonBoost
from detectors.context_crf.textons import Floats32, scene_view
from harness.api import Image
from harness.sharing import shared

SCENE_COLOURS = {
    "sky": (135, 206, 250),
    "tree": (0, 100, 0),
    "grass": (124, 205, 80),
    "water": (0, 70, 200),
    "building": (150, 75, 40),
    "book": (148, 0, 211),
    "car": (0, 190, 190),
    "aeroplane": (255, 255, 255),
    "sign": (255, 140, 0),
    "face": (255, 190, 200),
    "body": (200, 30, 110),
    "road": (70, 70, 70),
    "wall": (190, 180, 160),
    "text streamer": (255, 230, 0),
}
SCENE_CLASSES = tuple(SCENE_COLOURS)
RELABELLED_PROBABILITY = 0.8
STREAMER_FOLDS = (1, 2, 3)
"""The folds of ICDAR 2013's training photos from which the text-streamer class is learnt."""


def scene_weights(streamer: bool, fold: int | None) -> Path:
    """The name of a scene model that has seen no photo of this fold."""
    unseen = fold if streamer and fold in STREAMER_FOLDS else None
    return weights_name("context_crf", "scene" if streamer else "scene-no_streamer", ".npz", fold=unseen)


def scene_context(image: Image, model: Path, crf: Nodes | None) -> Floats32:
    """Height x width x class, at the size of `map_view`; refined by a CRF on these nodes, if any."""
    view = shared("scene view", lambda: scene_view(image))
    boosted = shared(("boosted scene", model), lambda: boosted_probabilities(view, model))
    if crf is None:
        return boosted

    def refined() -> Floats32:
        return update_context(boosted, crf_labels(map_view(view), boosted, crf))

    return shared(("refined scene", model, crf), refined)


def boosted_probabilities(view: Image, model: Path) -> Floats32:
    cells = TextonBoost.load(model).probabilities(view)
    return np.asarray(cv2.resize(cells, None, fx=MAP_CELL, fy=MAP_CELL), np.float32)


def update_context(probabilities: Floats32, labels: NDArray[np.intp]) -> Floats32:
    """Where the CRF changed the label, it gets 0.8, and the other classes share the rest as they did."""
    changed = probabilities.argmax(-1) != labels
    pixels = probabilities[changed]
    chosen = np.arange(len(pixels)), labels[changed]
    pixels *= (1 - RELABELLED_PROBABILITY) / (1 - pixels[chosen][:, None])
    pixels[chosen] = RELABELLED_PROBABILITY
    updated = probabilities.copy()
    updated[changed] = pixels
    return updated


def mean_context(context: Floats32, boxes: NDArray[np.generic], shape: tuple[int, ...]) -> Floats32:
    """The mean over each box (left, top, right, bottom) of an image of this shape."""
    size = np.array(context.shape[1::-1])
    scale = size / shape[1::-1]
    left, top = np.clip(np.floor(boxes[:, :2] * scale), 0, size - 1).astype(int).T
    right, bottom = np.clip(np.ceil((boxes[:, 2:] + 1) * scale), 1, size).astype(int).T
    sums = cv2.integral(context, sdepth=cv2.CV_64F)
    totals = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return (totals / ((right - left) * (bottom - top))[:, None]).astype(np.float32)


def context_picture(context: Floats32, shape: tuple[int, ...]) -> Image:
    colours = np.array(list(SCENE_COLOURS.values()), dtype=np.uint8)[context.argmax(-1)]
    return cv2.resize(colours, shape[1::-1], interpolation=cv2.INTER_NEAREST)
