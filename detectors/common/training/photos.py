"""The real training photos, and which of them are kept for validation."""

import hashlib
import re
import zipfile
from collections.abc import Iterator
from functools import cache

import numpy as np
import shapely
from scipy.sparse.csgraph import connected_components

from detectors.common.labelled import LabelledImage, Rectangles, no_rectangles
from detectors.common.rectangles import heights, widths
from harness.boxes import Boxes, Flags
from harness.data import Sample, load_dataset, locate_file
from harness.errors import unknown_name

FOLDS = 5
NO_FOLD = -1
"""In an array of folds: every model may learn from this row."""
FOLDED_SOURCES = ("icdar13", "svt")
"""These have too few words to spare any, so they are validated in five folds."""
HELD_OUT_PHOTOS = {"totaltext": 150, "icdar15": 60}
"""So many training photos of these sources are for validation, and no model may learn from them."""
SOURCES = (*FOLDED_SOURCES, "msra_td500")
"""What the line reader and the screens learn from."""
LEVEL_ENOUGH = 0.1  # radians
LEVEL_FILL = 0.75
"""The least share of its bounding rectangle that a level word covers."""


def real_photos(source: str) -> Iterator[LabelledImage]:
    """The photos of a source's training split that models may learn from, decoded one at a time."""
    if source in FOLDED_SOURCES:
        return _folded_photos(source)
    if source in HELD_OUT_PHOTOS:
        return _unreserved_photos(source)
    if source == "msra_td500":
        return map(msra_photo, msra_samples())
    raise unknown_name("training source", source, [*SOURCES, *HELD_OUT_PHOTOS])


def split_samples(source: str) -> tuple[list[Sample], list[Sample]]:
    """The samples to train on, and the held-out ones, each in a fixed random order."""
    samples = load_dataset(source, "train").samples
    shuffled = sorted(samples, key=lambda sample: hashlib.sha256(sample.id.encode()).digest())
    return shuffled[HELD_OUT_PHOTOS[source] :], shuffled[: HELD_OUT_PHOTOS[source]]


def is_level(words: Boxes) -> Flags:
    """Whether a word's bounding rectangle is a fair label for it."""
    areas = np.array([shapely.Polygon(outline).area for outline in words.outlines()])
    width, height = widths(words.bounds) - 1, heights(words.bounds) - 1
    return (areas > LEVEL_FILL * width * height) & (width > height / 2)


def _unreserved_photos(source: str) -> Iterator[LabelledImage]:
    samples, _ = split_samples(source)
    for sample in samples:
        boxes = sample.words.bounds.astype(np.float32)
        usable = is_level(sample.words) & ~sample.words.ignore
        yield LabelledImage(sample.id, source, sample.load_image(), boxes[usable], unsure=boxes[~usable])


def _folded_photos(source: str) -> Iterator[LabelledImage]:
    for sample in load_dataset(source, "train").samples:
        boxes = sample.words.bounds.astype(np.float32)
        yield LabelledImage(
            sample.id,
            source,
            sample.load_image(),
            words=boxes[~sample.words.ignore],
            letters=letter_boxes(sample.id) if source == "icdar13" else no_rectangles(),
            unsure=boxes[sample.words.ignore],
            complete=source != "svt",  # SVT labels only the words of its lexicon
            fold=fold_of(sample.id, source),
        )


def require_sources() -> None:
    """Names absent data now, and not an hour into training."""
    for source in SOURCES:
        next(real_photos(source))


def fold_of(image_id: str, source: str = "icdar13") -> int:
    return _folds(source)[image_id]


@cache
def _folds(source: str) -> dict[str, int]:
    """Photos that share half their words may show one sign, so they share a fold.

    Every label file counts, so a copy that lacks some images gets the same folds.
    """
    truth = load_dataset(source, "train").truth
    ids = sorted(truth)
    texts = [{word.lower() for word in truth[image_id].texts or () if len(word) > 3} for image_id in ids]
    alike = [[bool(a & b) and 2 * len(a & b) >= min(len(a), len(b)) for a in texts] for b in texts]
    _, signs = connected_components(np.array(alike), directed=False)
    first_of_sign = {sign: ids[list(signs).index(sign)] for sign in set(signs)}
    return {
        image_id: hashlib.sha256(first_of_sign[sign].encode()).digest()[0] % FOLDS
        for image_id, sign in zip(ids, signs, strict=True)
    }


def letter_boxes(image_id: str) -> Rectangles:
    """The letters and digits of an ICDAR 2013 training image, from the Task 2 labels."""
    with zipfile.ZipFile(locate_file("icdar13", "Challenge2_Training_Task2_GT.zip")) as archive:
        text = archive.read(f"{image_id}_GT.txt").decode("latin-1")
    rows = re.findall(r'^(?:[\d.]+ ){5}(\d+) (\d+) (\d+) (\d+) "[A-Za-z0-9]"', text, re.MULTILINE)
    return np.array(rows, np.float32).reshape(-1, 4)


@cache
def msra_samples() -> list[Sample]:
    return load_dataset("msra_td500", "train").samples


def msra_photo(sample: Sample) -> LabelledImage:
    """Its labels are whole lines, at any angle."""
    lines = sample.words
    corners = lines.vertices.reshape(-1, 4, 2)
    top, side = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 1]
    width, height = np.hypot(*top.T), np.hypot(*side.T)
    turn, rise = np.arctan2(top[:, 1], top[:, 0]), np.abs(top[:, 1])
    level = ~lines.ignore & (np.abs(turn) < LEVEL_ENOUGH) & (rise < height / 2) & (width > height)
    boxes = lines.bounds.astype(np.float32)
    return LabelledImage(
        sample.id,
        "msra_td500",
        sample.load_image(),
        no_rectangles(),
        lines=boxes[level],
        unsure=boxes[~level],
    )
