"""Follows proposed lines through a photo, looking again until each word has been seen clearly."""

from collections import deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from detectors.common.lines.looks import Look, look
from detectors.common.lines.strips import TEXT_HEIGHT
from detectors.common.lines.verdict import agreed_words, clarity, cut_off
from detectors.common.pyramid import Pyramid
from detectors.common.rectangles import FAR_EDGES
from detectors.common.weights import Network, weights_name
from harness.api import Image
from harness.boxes import Floats

TRAINING_SETS = ("icdar13:train", "svt:train", "msra_td500:train")

MARGIN, ONWARD = 2.0, 9.0
"""In text heights: how far a look reaches past a box, and at least how far past a word that was cut off."""
SMALLEST_TEXT = 6
GLIMPSED, CLEAR = 0.002, 0.6
WORTH_FOLLOWING = 0.6
PATIENCE = 24
"""After this many proposals that held no text, the lower-scored rest are passed over."""
MOST_COLUMNS = 60_000
"""Bounds the time that a page of dense text can take."""


def reader_weights(seed: int = 0, fold: int | None = None) -> Path:
    return weights_name("common", "reader", ".onnx", seed, fold)


@dataclass(frozen=True, eq=False)
class _Lead:
    box: Floats
    reach: Floats
    """To the left and right, in text heights."""
    proposed: bool


def read_lines(network: Network, image: Image, lines: NDArray, scores: NDArray) -> tuple[Floats, Floats]:
    """The words on and next to the proposed `lines`, and their scores. Boxes are of inclusive pixels."""
    proposals = lines[np.argsort(-scores, kind="stable")] + FAR_EDGES
    words, confidences = agreed_words(_looks(network, image, proposals), image.shape[1])
    return words - FAR_EDGES, confidences


def _looks(network: Network, image: Image, proposals: Floats) -> list[Look]:
    """A word that a look shows badly (cut off, off centre, at the wrong size) gets its own look.

    What no look has shown at all goes first, so that a page too dense to finish is still covered.
    """
    pyramid, photo_width = Pyramid(image), image.shape[1]
    unseen, glimpsed = deque(_Lead(box, np.full(2, MARGIN), True) for box in proposals), deque[_Lead]()
    looks: list[Look] = []
    areas, fruitless, columns = np.empty((0, 4)), 0, 0
    while (unseen or glimpsed) and columns < MOST_COLUMNS:
        first_turn = bool(unseen)
        lead = (unseen or glimpsed).popleft()
        height, middle = lead.box[3] - lead.box[1], (lead.box[1] + lead.box[3]) / 2
        left = max(lead.box[0] - lead.reach[0] * height, -0.3 * height)
        right = min(lead.box[2] + lead.reach[1] * height, photo_width + 0.3 * height)
        in_photo = left < right and 0 < middle < len(image)
        if height < SMALLEST_TEXT or not in_photo or (lead.proposed and fruitless >= PATIENCE):
            continue
        shown = clarity(lead.box, areas, photo_width, if_cut_off=0).max(initial=0)
        if shown > CLEAR:
            continue
        if first_turn and shown > GLIMPSED:
            glimpsed.append(lead)
            continue
        seen = look(network, pyramid, left, right, middle, height / TEXT_HEIGHT)
        looks.append(seen)
        areas, columns = np.vstack([areas, seen.area]), columns + seen.columns
        likely = seen.words[seen.scores > WORTH_FOLLOWING]
        fruitless += lead.proposed and not len(likely)
        onward = max(ONWARD, seen.columns / TEXT_HEIGHT)
        reaches = np.where(cut_off(likely, seen.area, photo_width), onward, MARGIN)
        unseen.extend(_Lead(word, reach, False) for word, reach in zip(likely, reaches, strict=True))
    return looks
