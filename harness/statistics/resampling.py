"""Bootstrap intervals and paired tests over images."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.boxes import Floats
from harness.errors import InputError
from harness.statistics.metrics import CLASSIFICATION, DETECTION, Metrics

RESAMPLES = 2000
ALPHA = 0.05
MAX_UNITS = 1000
"""More images than this are dealt at random into this many groups, which are resampled instead."""
_TIE = 1e-12
_RUNS_AT_ONCE = 16
_PLAINLY_TIED = 1.7
"""In standard deviations. Its p-value of 0.09 is six times the resampling's error away from `ALPHA`."""
_DOMINANT = 0.3
"""One image's share of the variance."""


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
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0

    @property
    def significant(self) -> bool:
        return self.p_value < ALPHA and self.excludes_zero

    @property
    def caveat(self) -> str | None:
        """Why this is not significant, when the interval or the p-value alone suggests that it is."""
        if self.excludes_zero and not self.significant:
            return (
                f"the interval excludes 0, but the paired test gives p = {self.p_value:.3f}; "
                f"a difference needs p < {ALPHA} too"
            )
        if self.p_value < ALPHA and not self.significant:
            return f"p = {self.p_value:.3f}, but the interval includes 0; a difference needs both"
        return None

    def mirrored(self) -> Difference:
        """The first run's score minus the second's."""
        return Difference(0 - self.value, 0 - self.high, 0 - self.low, self.p_value)  # 0 - x is never -0.


def scores(rows: ArrayLike, metrics: Metrics | None = None) -> dict[str, float]:
    """The pooled scores. Without `metrics`, the rows must be `DETECTION`'s or `CLASSIFICATION`'s."""
    counts = np.asarray(rows, dtype=np.float64)
    totals = _declared(metrics, counts).of_totals(counts.sum(axis=0))
    return {name: float(value) for name, value in totals.items()}


def intervals(rows: ArrayLike, seed: int = 0, metrics: Metrics | None = None) -> dict[str, Interval]:
    """The percentile bootstrap over images."""
    counts = np.asarray(rows, dtype=np.float64)
    units = _units(_in_order(counts), seed)
    draws = _declared(metrics, counts).of_totals(_totals(_resamples(len(units), seed), units))
    return {name: _central(values) for name, values in draws.items()}


def headline_intervals(runs: Sequence[Floats], metrics: Metrics) -> list[Interval]:
    """As `intervals`, for the rows of many runs on equally many images. Together they resample quicker."""
    found: list[Interval] = []
    for start in range(0, len(runs), _RUNS_AT_ONCE):
        units = np.stack([_units(_in_order(rows), 0) for rows in runs[start : start + _RUNS_AT_ONCE]], axis=1)
        draws = metrics.headline.of_totals(_totals(_resamples(len(units), 0), units))
        found += map(_central, draws.T)
    return found


def paired_test(
    first: ArrayLike, second: ArrayLike, seed: int = 0, metrics: Metrics | None = None
) -> dict[str, Difference]:
    """Two runs' rows for the same images in the same order. Swapping the runs mirrors the result exactly.

    The interval resamples the images for both runs together. The two-sided p-value swaps the runs' results
    on random images, which stays valid however few images there are.
    """
    counts = np.stack([first, second], axis=1).astype(np.float64)
    declared = _declared(metrics, counts[:, 0])

    def test(units: Floats) -> dict[str, Difference]:
        resampled = _differences(declared, _totals(_resamples(len(units), seed), units))
        p_values = _swap_test(declared, units, seed)
        return {
            name: Difference(float(value), *_central(resampled[name]), p_values[name])
            for name, (value,) in _differences(declared, units.sum(axis=0, keepdims=True)).items()
        }

    return _either_way_round(test, counts, seed)


def differ(first: Floats, second: Floats, metrics: Metrics) -> bool:
    """Whether `paired_test` finds the headline metric significantly different.

    Boards ask this thousands of times, mostly of runs that are plainly tied. When no image dominates, the
    swapped differences are close to normal, and those runs need no resampling.
    """
    # From midway between the runs, a step to either side: by each image alone, and last by all together.
    steps = (second - first) / 2
    steps = np.concatenate([steps, steps.sum(axis=0, keepdims=True)])
    middle = first.sum(axis=0) + steps[-1]
    before, after = metrics.headline.of_totals(np.stack([middle - steps, middle + steps]))
    squares = np.square(after - before)
    variance = squares[:-1].sum()
    if squares[:-1].max() <= _DOMINANT * variance and squares[-1] <= _PLAINLY_TIED**2 * variance:
        return False
    name = metrics.headline.name
    headline, counts = metrics.only(name), np.stack([first, second], axis=1).astype(np.float64)
    ordered = min(_in_order(counts), _in_order(counts[:, ::-1]), key=lambda each: each.tobytes())
    if _swap_test(headline, _units(ordered, 0), 0)[name] >= ALPHA:
        return False
    return paired_test(first, second, metrics=headline)[name].significant


def paired_test_over_seeds(
    first: Sequence[ArrayLike], second: Sequence[ArrayLike], seed: int = 0, metrics: Metrics | None = None
) -> dict[str, Difference]:
    """The mean difference between two methods, each with one run per training seed, all on the same images.

    Runs are paired by position; a method with one run is paired with each of the other's. To the noise of
    the images this adds that of training, as Student's t, so a few seeds that disagree give a wide interval.
    """
    if len(first) == len(second) == 1:
        return paired_test(first[0], second[0], seed, metrics)
    runs = np.stack(np.broadcast_arrays(np.array(first, np.float64), np.array(second, np.float64)))
    counts, seeds = np.moveaxis(runs, 2, 0), runs.shape[1]  # Image x method x seed x row.
    declared = _declared(metrics, runs[0, 0])
    student = np.random.default_rng([seed, 1]).standard_t(seeds - 1, (50, RESAMPLES))  # Its tails need many.

    def test(units: Floats) -> dict[str, Difference]:
        resampled = declared.of_totals(_totals(_resamples(len(units), seed), units))
        found = {}
        for name, (before, after) in declared.of_totals(units.sum(axis=0)).items():
            value = float(np.mean(after - before))
            training_error = np.std(after - before, ddof=1) / np.sqrt(seeds)
            by_images = np.diff(resampled[name], axis=1).mean(axis=(1, 2))
            draws = (by_images + training_error * student).ravel()
            found[name] = Difference(value, *_central(draws), _p_value(value, draws - value))
        return found

    return _either_way_round(test, counts, seed)


def _declared(metrics: Metrics | None, rows: Floats) -> Metrics:
    for candidate in [metrics] if metrics else [DETECTION, CLASSIFICATION]:
        if rows.ndim == 1 + candidate.row_axes:
            return candidate
    raise InputError(f"expected a row of credits or a confusion matrix per image, not the shape {rows.shape}")


def _differences(metrics: Metrics, totals: Floats) -> dict[str, Floats]:
    """From a stack of both runs' totals."""
    return {name: both[:, 1] - both[:, 0] for name, both in metrics.of_totals(totals).items()}


def _swap_test(metrics: Metrics, units: Floats, seed: int) -> dict[str, float]:
    totals = units.sum(axis=0, keepdims=True)
    moved = _totals(_swaps(len(units), seed), units[:, 1] - units[:, 0])
    swapped = _differences(metrics, totals + np.stack([moved, -moved], axis=1))
    return {name: _p_value(value, swapped[name]) for name, (value,) in _differences(metrics, totals).items()}


def _either_way_round(
    test: Callable[[Floats], dict[str, Difference]], counts: Floats, seed: int
) -> dict[str, Difference]:
    """Always tests the two runs in an order of their own, so that the random draws fall the same way."""
    forward, backward = _in_order(counts), _in_order(counts[:, ::-1])
    if forward.tobytes() < backward.tobytes():
        return test(_units(forward, seed))
    found = test(_units(backward, seed))
    if not np.array_equal(forward, backward):
        return {name: difference.mirrored() for name, difference in found.items()}
    # The runs can't be told apart, so the result must be its own mirror image.
    reach = {name: max(abs(each.low), abs(each.high)) for name, each in found.items()}
    return {name: Difference(0.0, 0 - reach[name], reach[name], 1.0) for name in found}


def _in_order(counts: Floats) -> Floats:
    return counts[np.lexsort(counts.reshape(len(counts), -1).T[::-1].round(6))]


def _units(ordered: Floats, seed: int) -> Floats:
    """What is resampled: the images, or random groups of them."""
    if len(ordered) <= MAX_UNITS:
        return ordered
    shuffled = ordered[np.random.default_rng([seed, 2]).permutation(len(ordered))]
    return np.add.reduceat(shuffled, np.arange(MAX_UNITS) * len(ordered) // MAX_UNITS)


def _totals(weights: NDArray[np.uint8], units: Floats) -> Floats:
    """A part at a time, because all the weights as floats would outweigh the rest of a run."""
    flat = units.reshape(len(units), -1)
    sums = np.vstack([part.astype(np.float64) @ flat for part in np.split(weights, 8)])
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
