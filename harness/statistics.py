"""Scores, 95% intervals and paired tests, from one row of counts an image.

The rows are either credits (recall credit, recall denominator, precision credit, precision denominator) or
confusion matrices (true class by predicted class). Every result is seeded and ignores the images' order.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.boxes import Floats
from harness.geometry.outlines import ratio

RESAMPLES = 2000
ALPHA = 0.05
MAX_UNITS = 1000
"""More images than this are dealt at random into this many groups, which are resampled instead."""
_TIE = 1e-12


class Interval(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True)
class Difference:
    """The second run's score minus the first's."""

    value: float
    low: float
    high: float
    p_value: float

    @property
    def significant(self) -> bool:
        return self.p_value < ALPHA and (self.low > 0 or self.high < 0)


def detection_scores(totals: Floats) -> dict[str, Floats]:
    """A fifth column, if any, holds credits for average precision."""
    precision = np.clip(ratio(totals[..., 2], totals[..., 3]), 0, 1)
    recall = np.clip(ratio(totals[..., 0], totals[..., 1]), 0, 1)
    found = {
        "precision": precision,
        "recall": recall,
        "hmean": ratio(2 * precision * recall, precision + recall),
    }
    if totals.shape[-1] > 4:
        found["average_precision"] = np.clip(ratio(totals[..., 4], totals[..., 1]), 0, 1)
    return found


def classification_scores(totals: Floats) -> dict[str, Floats]:
    """Balanced accuracy is the mean recall of the classes that occur."""
    right, cases = np.diagonal(totals, axis1=-2, axis2=-1), totals.sum(axis=-1)
    return {
        "accuracy": ratio(right.sum(axis=-1), cases.sum(axis=-1)),
        "balanced_accuracy": ratio(ratio(right, cases).sum(axis=-1), (cases > 0).sum(axis=-1)),
    }


def scores(rows: ArrayLike) -> dict[str, float]:
    counts = np.asarray(rows, dtype=np.float64)
    return {name: float(value) for name, value in _scorer(counts)(counts.sum(axis=0)).items()}


def intervals(rows: ArrayLike, seed: int = 0) -> dict[str, Interval]:
    """The percentile bootstrap over images."""
    counts = np.asarray(rows, dtype=np.float64)
    units = _units(counts, seed)
    draws = _scorer(counts)(_totals(_resamples(len(units), seed), units))
    return {name: _central(values) for name, values in draws.items()}


def paired_test(first: ArrayLike, second: ArrayLike, seed: int = 0) -> dict[str, Difference]:
    """Two runs' rows for the same images in the same order.

    The interval resamples the images for both runs together. The two-sided p-value swaps the runs' results
    on random images, which stays valid however few images there are.
    """
    counts = np.stack([first, second], axis=1).astype(np.float64)
    scorer, units = _scorer(counts[:, 0]), _units(counts, seed)

    def differences(totals: Floats) -> dict[str, Floats]:
        return {name: both[:, 1] - both[:, 0] for name, both in scorer(totals).items()}

    totals = units.sum(axis=0, keepdims=True)
    resampled = differences(_totals(_resamples(len(units), seed), units))
    swapped = differences(totals + _totals(_swaps(len(units), seed), units[:, ::-1] - units))
    return {
        name: Difference(float(value), *_central(resampled[name]), _p_value(value, swapped[name]))
        for name, (value,) in differences(totals).items()
    }


def paired_test_over_seeds(
    first: Sequence[ArrayLike], second: Sequence[ArrayLike], seed: int = 0
) -> dict[str, Difference]:
    """The mean difference between two methods, each with one run a training seed, all on the same images.

    Runs are paired by position; a method with one run is paired with each of the other's. To the noise of
    the images this adds that of training, as Student's t, so a few seeds that disagree give a wide interval.
    """
    if len(first) == len(second) == 1:
        return paired_test(first[0], second[0], seed)
    runs = np.stack(np.broadcast_arrays(np.array(first, np.float64), np.array(second, np.float64)))
    counts, seeds = np.moveaxis(runs, 2, 0), runs.shape[1]  # Image x method x seed x counts.
    scorer, units = _scorer(runs[0, 0]), _units(counts, seed)
    resampled = scorer(_totals(_resamples(len(units), seed), units))
    student = np.random.default_rng([seed, 1]).standard_t(seeds - 1, (50, RESAMPLES))  # Its tails need many.
    found = {}
    for name, (before, after) in scorer(units.sum(axis=0)).items():
        value, error = float(np.mean(after - before)), np.std(after - before, ddof=1) / np.sqrt(seeds)
        draws = (np.diff(resampled[name], axis=1).mean(axis=(1, 2)) + error * student).ravel()
        found[name] = Difference(value, *_central(draws), _p_value(value, draws - value))
    return found


def _scorer(rows: Floats) -> Callable[[Floats], dict[str, Floats]]:
    return classification_scores if rows.ndim == 3 else detection_scores


def _units(counts: Floats, seed: int) -> Floats:
    """What is resampled: the images in an order of their own, or random groups of them."""
    # The first column leads, so that a fifth, for average precision, leaves the other intervals as they are.
    order = np.lexsort(counts.reshape(len(counts), -1).T[::-1].round(6))
    if len(counts) <= MAX_UNITS:
        return counts[order]
    shuffled = counts[np.random.default_rng([seed, 2]).permutation(order)]
    return np.add.reduceat(shuffled, np.arange(MAX_UNITS) * len(counts) // MAX_UNITS)


def _totals(weights: NDArray[np.uint8], units: Floats) -> Floats:
    """A part at a time, because all the weights as floats would outweigh the rest of a run."""
    flat = units.reshape(len(units), -1)
    sums = np.vstack([part.astype(np.float64) @ flat for part in np.split(weights, 20)])
    return sums.reshape(-1, *units.shape[1:])


@lru_cache(maxsize=4)
def _resamples(units: int, seed: int) -> NDArray[np.uint8]:
    """How often each resample draws each unit."""
    draws = np.random.default_rng(seed).integers(units, size=(RESAMPLES, units), dtype=np.uint16)
    counts = (np.bincount(draw, minlength=units) for draw in draws)
    return np.fromiter(counts, np.dtype((np.uint8, (units,))), RESAMPLES)


@lru_cache(maxsize=4)
def _swaps(units: int, seed: int) -> NDArray[np.uint8]:
    return np.random.default_rng([seed, 3]).integers(2, size=(RESAMPLES, units), dtype=np.uint8)


def _central(draws: Floats) -> Interval:
    ordered, tail = np.sort(draws), int(len(draws) * ALPHA / 2)
    return Interval(float(ordered[tail]), float(ordered[-1 - tail]))


def _p_value(observed: float, by_chance: Floats) -> float:
    return (1 + int(np.count_nonzero(np.abs(by_chance) >= abs(observed) - _TIE))) / (1 + len(by_chance))
