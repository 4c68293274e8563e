"""The strip that is cut along a line, and the words that the network finds there."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from detectors.common.lines.frames import Frame
from detectors.common.lines.strips import CELL, EDGE_UNIT, SIZE_STEP, STRIP_HEIGHT
from detectors.common.pyramid import Pyramid
from detectors.common.weights import Network
from harness.boxes import Floats

CORE_THRESHOLD = 0.4


@dataclass(frozen=True, eq=False)
class StripWords:
    area: Floats
    """The part of the frame that the strip shows."""
    words: Floats
    scores: Floats


def read_strip(
    network: Network, pyramid: Pyramid, frame: Frame, left: float, right: float, middle: float, step: float
) -> StripWords:
    """Reads from `left` to `right` along the row `middle`, taking `step` of the photo's pixels as one."""
    columns = int(np.ceil((right - left) / step / SIZE_STEP)) * SIZE_STEP
    left, top = (left + right - columns * step) / 2, middle - STRIP_HEIGHT * step / 2
    along, across = left + (np.arange(columns) + 0.5) * step, top + (np.arange(STRIP_HEIGHT) + 0.5) * step
    strip = pyramid.sample(frame.to_photo(along, across[:, None]), step)
    words, scores = words_in(network.run(None, {"strips": strip[None]})[0][0])
    offset = np.array([left, top, left, top])
    return StripWords(np.array([0, 0, columns, STRIP_HEIGHT]) * step + offset, words * step + offset, scores)


def words_in(answers: NDArray[np.float32]) -> tuple[Floats, Floats]:
    """A word is a connected patch of core cells, which vote on its edges."""
    core = expit(answers[..., 0])
    count, patches, extents, _ = cv2.connectedComponentsWithStats(
        (core > CORE_THRESHOLD).view(np.uint8), connectivity=4
    )
    rows, columns = np.nonzero(patches)
    word, belief = patches[rows, columns] - 1, core[rows, columns].astype(np.float64)
    first, span = extents[1:, cv2.CC_STAT_LEFT][word], extents[1:, cv2.CC_STAT_WIDTH][word]
    positions = (np.column_stack([columns, rows, columns, rows]) + 0.5) * CELL
    edges = positions + answers[rows, columns, 2:] * EDGE_UNIT * np.array([-1, -1, 1, 1])

    def mean(values: NDArray, weights: NDArray) -> Floats:
        return np.bincount(word, values * weights, count - 1) / np.bincount(word, weights, count - 1)

    # Only the cells near a word's end can see it.
    nearness = [np.exp(first - columns), 1, np.exp(columns - first - span), 1]
    boxes = np.column_stack([mean(edges[:, side], belief**2 * nearness[side]) for side in range(4)])
    sound = (boxes[:, 2:] - boxes[:, :2] > 1).all(1)
    return boxes[sound], expit(mean(answers[rows, columns, 0], belief**4))[sound]
