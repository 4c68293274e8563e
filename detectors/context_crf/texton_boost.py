"""The scene model: decision stumps on texton features, each of which votes for every class."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from detectors.context_crf.textons import Floats32, cell_features
from harness.api import Image


@dataclass(frozen=True, eq=False)
class TextonBoost:
    filter_textons: Floats32
    hog_textons: Floats32
    features: NDArray[np.integer]
    """The feature that each stump tests."""
    thresholds: Floats32
    votes: Floats32
    """Stumps x classes: what a stump adds to the log-odds where its feature is above its threshold."""
    prior: Floats32

    @staticmethod
    @cache
    def load(path: Path) -> TextonBoost:
        with np.load(path) as arrays:
            return TextonBoost(**arrays)

    def save(self, path: Path) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(path, **asdict(self))
        return path

    def probabilities(self, view: Image) -> Floats32:
        """Rows x columns of cells x classes."""
        cells = cell_features(view, (self.filter_textons, self.hog_textons))
        return self.classify(cells.reshape(-1, cells.shape[-1])).reshape(*cells.shape[:2], -1)

    def classify(self, cells: Floats32) -> Floats32:
        """From cells x features to cells x classes."""
        above = np.ascontiguousarray(cells.T)[self.features] > self.thresholds[:, None]
        return softmax(above.astype(np.float32).T @ self.votes + self.prior, axis=-1)
