"""A run's counts on some of its images: for all their words, or for one slice of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness import statistics
from harness.analysis.leaderboard.runs import Images, Run
from harness.boxes import Floats
from harness.errors import InputError
from harness.statistics import Metrics


@dataclass(frozen=True)
class Part:
    ids: Sequence[str]
    rows: Floats
    """One for each of the ids."""
    metrics: Metrics
    slice: str | None = None
    """Such as `script=Latin`."""

    @property
    def scores(self) -> dict[str, float]:
        return statistics.scores(self.rows, self.metrics)

    @property
    def images_with_words(self) -> int:
        """Of rows of credits."""
        return int(np.count_nonzero(self.rows[:, 1]))


def whole(run: Run, protocol: str, images: Images) -> Part:
    return Part([image for image, _ in images], run.rows_on(protocol, images), run.metric_set)


def slices_of(run: Run, protocol: str, images: Images, key: str) -> dict[str, Part]:
    """By label, the slices that hold any word on these images."""
    if (scores := run.scores(protocol)) is None:
        raise InputError(f"{run.label} on {run.dataset} is a classification run, which has no slices")
    try:
        slices = scores.slices(key)
    except InputError as error:
        raise InputError(f"{run.path or run.label}: {error}") from None
    ids, positions = [image for image, _ in images], run.positions(images)
    parts = {
        label: Part(ids, each.credits_of_all(len(run.images))[positions], each.metrics, f"{key}={label}")
        for label, each in slices.items()
    }
    return {label: part for label, part in parts.items() if part.images_with_words}
