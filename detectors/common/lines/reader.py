"""Follows proposed lines through a photo, and weighs what the looks at them found."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from detectors.common.lines.looks import Look, look
from detectors.common.lines.strips import FAR_EDGES, TEXT_HEIGHT, Pyramid
from detectors.common.lines.verdict import agreed_words, clarity, cut_off
from detectors.common.weights import find_weights, load_network, weights_name
from harness.api import Image
from harness.boxes import Boxes, Detections, Floats

TRAINING_SETS = ("icdar13:train", "svt:train", "msra_td500:train")

# Lengths along a line are in text heights.
MARGIN, FIRST_LOOK, ONWARD = 2.0, 10.0, 9.0
SMALLEST_TEXT = 6
CLEAR_ENOUGH = 0.6
WORTH_FOLLOWING = 0.5
MOST_COLUMNS = 120_000
"""Bounds the time that a page of dense text can take."""


def reader_weights(seed: int = 0, fold: int | None = None) -> Path:
    return weights_name("common", "reader", ".onnx", seed, fold)


@dataclass(frozen=True)
class LineReader:
    seed: int = 0
    fold: int | None = None
    threshold: float = 0.75
    """Words scored below this are dropped."""
    patience: int = 24
    """After this many proposals that held no text, the lower-scored rest are passed over."""

    def weight_files(self) -> Sequence[Path]:
        return [find_weights(reader_weights(self.seed, self.fold))]

    def read(self, image: Image, lines: NDArray, scores: NDArray) -> Detections:
        """The words on and next to the proposed `lines`: rows of left, top, right, bottom."""
        size = np.array(image.shape[1::-1])
        ranked = np.asarray(lines, np.float64).reshape(-1, 4)[np.argsort(-scores, kind="stable")]
        words, confidences = agreed_words(self.looks(image, ranked + FAR_EDGES), size[0])
        boxes = (words - FAR_EDGES).round().clip(0, np.tile(size - 1, 2))
        kept = (confidences > self.threshold) & (boxes[:, 2:] > boxes[:, :2]).all(1)
        return Boxes.from_rectangles(boxes[kept], confidences[kept])

    def looks(self, image: Image, proposals: Floats) -> list[Look]:
        """A word that a look shows badly (cut off, off centre, at the wrong size) gets its own look."""
        network, pyramid, photo_width = load_network(self.weight_files()[0]), Pyramid(image), image.shape[1]
        waiting = deque((_middle_part(box), np.full(2, MARGIN)) for box in proposals)
        looks: list[Look] = []
        areas, fruitless, columns = np.empty((0, 4)), 0, 0
        while waiting and fruitless < self.patience and columns < MOST_COLUMNS:
            box, reach = waiting.popleft()
            height = box[3] - box[1]
            if height < SMALLEST_TEXT or clarity(box, areas, photo_width).max(initial=0) > CLEAR_ENOUGH:
                continue
            left = max(box[0] - reach[0] * height, -0.3 * height)
            right = min(box[2] + reach[1] * height, photo_width + 0.3 * height)
            if right <= left or not 0 < box[1] + height / 2 < len(image):
                continue
            seen = look(network, pyramid, left, right, box[1] + height / 2, height / TEXT_HEIGHT)
            looks.append(seen)
            areas, columns = np.vstack([areas, seen.area]), columns + seen.columns
            likely = seen.words[seen.scores > WORTH_FOLLOWING]
            fruitless += not len(likely)
            waiting.extendleft(
                (word, np.where(cut_off(word, seen.area, photo_width), ONWARD, MARGIN)) for word in likely
            )
        return looks


def _middle_part(box: Floats) -> Floats:
    """Most long proposals are not text, and a short look shows that."""
    excess = max(0, box[2] - box[0] - FIRST_LOOK * (box[3] - box[1])) / 2
    return box + np.array([excess, 0, -excess, 0])
