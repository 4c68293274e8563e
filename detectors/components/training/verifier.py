"""Trains the verifier, on the words that the reader finds along the text map's lines."""

from itertools import islice
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray

from detectors.common import rectangles
from detectors.common.lines.frames import LEVEL, TextBox
from detectors.common.pyramid import Pyramid
from detectors.common.weights import Network
from detectors.components.outlines import polygons_of
from detectors.components.text_map import text_map
from detectors.components.tracing import trace_lines
from detectors.components.training.photos import OutlinedImage, outlined_images
from detectors.components.training.screen import train_screen
from detectors.components.verifier import word_features
from detectors.components.words import read_words
from harness.boxes import Boxes

IMAGES = {"totaltext": 330, "icdar15": 200, "scenes": 40, "characters": 60, "pages": 10, "patterns": 160}
STEPS = 250
MAP_THRESHOLD = 0.5
"""Lower than in use, for more false words."""
MIN_IOU = 0.45
"""A little under the protocols' 0.5, because these labels are looser than the reader's boxes."""
BLIND_LINES = 3


def train_verifier(reader: Network, map_network: Network, seed: int, path: Path) -> Path:
    random = np.random.default_rng(seed)
    examples = [
        _examples(photo, reader, map_network, random)
        for source, count in IMAGES.items()
        for photo in islice(outlined_images(source, seed + 1), count)
    ]
    features, labels = (np.concatenate(column) for column in zip(*examples, strict=True))
    return train_screen(features, labels, seed, path, steps=STEPS)


def _examples(
    photo: OutlinedImage, reader: Network, map_network: Network, random: np.random.Generator
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    text, pyramid = text_map(map_network, photo.image, min_height=1), Pyramid(photo.image)
    lines = trace_lines(text, MAP_THRESHOLD)
    if not len(photo.words):  # The components propose patterns that the map rejects, so add some.
        lines += [_blind_line(photo, random) for _ in range(BLIND_LINES)]
    words = read_words(reader, pyramid, lines)
    true, ignored = _labels(polygons_of(words), photo.words)
    return word_features(words, pyramid, text)[~ignored], true[~ignored]


def _blind_line(photo: OutlinedImage, random: np.random.Generator) -> TextBox:
    corner = random.uniform(0.3, 0.6, 2) * photo.image.shape[1::-1]
    return TextBox(LEVEL, np.concatenate([corner, corner + random.uniform(12, 40)]), 0)


def _labels(words: NDArray, truth: Boxes) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Whether each word matches a true one, and whether it lies on a don't-care one instead."""
    outlines = shapely.make_valid(
        np.array([shapely.Polygon(each) for each in truth.outlines()], dtype=object)
    )
    word, label = shapely.STRtree(outlines).query(words)
    common = shapely.area(shapely.intersection(words[word], outlines[label]))
    areas = shapely.area(words[word])
    iou = common / (areas + shapely.area(outlines[label]) - common)
    true = rectangles.largest_by(word, iou * ~truth.ignore[label], len(words)) > MIN_IOU
    ignored = rectangles.largest_by(word, common / areas * truth.ignore[label], len(words)) > 0.3
    return true, ignored & ~true
