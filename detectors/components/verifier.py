"""What the verifier knows of a word: the reader's score, the text map under it, and how much it repeats.

The reader takes rows of windows, tiles or railings for words. The text map and the repeats give them away.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from detectors.common import rectangles
from detectors.common.lines.frames import TextBox
from detectors.common.pyramid import Pyramid
from detectors.components.outlines import bounds_of
from detectors.components.screen import Screen
from detectors.components.text_map import FAINTEST, TextMap

CROP_HEIGHT = 16
BESIDE = 2 * CROP_HEIGHT
"""A crop shows so many columns beyond each end of its word."""
SHORTEST_PERIOD, LONGEST_PERIOD = 3, 2 * CROP_HEIGHT
FEATURES = 16
READERS_SHARE, READERS_EXCESS = 0.3, 3.0
"""The verifier learns from few photos, so the reader keeps a share of the say, less its overconfidence."""


def word_log_odds(verifier: Screen, words: Sequence[TextBox], pyramid: Pyramid, text: TextMap) -> NDArray:
    features = word_features(words, pyramid, text)
    by_reader = features[:, 0] - READERS_EXCESS
    return (1 - READERS_SHARE) * verifier.log_odds(features) + READERS_SHARE * by_reader


def word_features(words: Sequence[TextBox], pyramid: Pyramid, text: TextMap) -> NDArray[np.float32]:
    points = np.column_stack([text.points.real, text.points.imag] * 2)
    word_rows, point_rows = rectangles.touching(bounds_of(words), points)
    under = rectangles.members(word_rows, len(words))
    rows = [
        [
            logit(np.clip(word.score, 1e-4, 1 - 1e-4)),
            np.log(word.width / word.height),
            min(word.height, 24) / 24,
            abs(word.frame.direction.imag),
            word.frame.curvature != 0,
            *_map_evidence(word, text[point_rows[pairs]]),
            *_appearance(word, pyramid),
        ]
        for word, pairs in zip(words, under, strict=True)
    ]
    return np.array(rows, np.float32).reshape(-1, FEATURES)


def _map_evidence(word: TextBox, text: TextMap) -> list[float]:
    """How strongly the map sees text in the word's box, and how well its size, place and direction agree."""
    left, top, right, bottom = word.box
    placed = word.frame.from_photo(text.points)
    inside = (placed.real > left) & (placed.real < right) & (placed.imag > top) & (placed.imag < bottom)
    if not inside.any():
        return [logit(FAINTEST), logit(FAINTEST), 0, 0.5, 0.25, 0.3]
    text, placed = text[inside], placed[inside]
    weights = text.scores**2 / (text.scores**2).sum()
    direction = word.frame.direction_at(placed.real)
    parts = max(1, round(word.width / word.height))
    part_of_point = (parts * (placed.real - left) / word.width).astype(int)
    best_in_part = rectangles.largest_by(part_of_point, text.scores, parts)
    return [
        logit(min(text.scores.max(), 0.999)),
        logit(np.clip(weights @ text.scores, FAINTEST, 0.999)),
        best_in_part.mean(),
        abs(weights @ np.log(text.heights / word.height)),
        weights @ np.abs(placed.imag - (top + bottom) / 2) / word.height,
        weights @ np.abs(np.angle(text.doubled_directions / direction**2)) / 2,
    ]


def _appearance(word: TextBox, pyramid: Pyramid) -> list[float]:
    left, top, _, _ = word.box
    step = word.height / CROP_HEIGHT
    columns = max(2, round(word.width / step))
    along = left + (np.arange(-BESIDE, columns + BESIDE) + 0.5) * step
    across = top + (np.arange(CROP_HEIGHT) + 0.5) * step
    colours = pyramid.sample(word.frame.to_photo(along, across[:, None]), step)
    crop = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY).astype(np.float64)
    own = crop[:, BESIDE:-BESIDE]
    sideways, downwards = (np.abs(np.diff(own, axis=axis)).mean() + 0.1 for axis in (1, 0))
    contrast = own.std() + 1
    return [
        np.log(contrast),
        np.log(sideways / contrast),
        np.log(sideways / downwards),
        repetition(own),
        repetition(crop),
    ]


def repetition(crop: NDArray[np.float64]) -> float:
    """The best correlation of a crop's upright edges with themselves, shifted sideways by one period."""
    edges = np.diff(crop, axis=1)
    columns = edges.shape[1]
    shifts = np.arange(SHORTEST_PERIOD, min(LONGEST_PERIOD, int(0.6 * columns)) + 1)
    power = (np.abs(np.fft.rfft(edges, 2 * columns)) ** 2).sum(0)
    products = np.fft.irfft(power)[shifts]
    energy = np.concatenate([[0], (edges**2).sum(0).cumsum()])
    norms = np.sqrt(energy[columns - shifts] * (energy[-1] - energy[shifts])) + 0.05 * energy[-1] + 1
    return float((products / norms).max(initial=0))
