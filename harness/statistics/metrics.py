"""The metrics, each declared with the kind of row that it follows from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from harness.boxes import Floats
from harness.errors import unknown_name
from harness.geometry.outlines import ratio


@dataclass(frozen=True)
class Metric:
    name: str
    """Its key in results, such as `hmean`."""
    short: str
    """Its heading in tables, such as `F`."""
    of_totals: Callable[[Floats], Floats]
    """From summed rows, which may be stacked along any leading axes."""


@dataclass(frozen=True)
class Metrics:
    """The metrics that follow from one kind of row."""

    members: tuple[Metric, ...]
    headline: Metric
    """The one that ranks."""
    row_axes: int
    row_text: Callable[[Floats], str]
    """One image's row, for people."""
    perfect: Callable[[Floats], Floats] | None = None
    """The rows that a faultless run would have on the same images, where that is known."""

    def of_totals(self, totals: Floats) -> dict[str, Floats]:
        return {metric.name: metric.of_totals(totals) for metric in self.members}

    def named(self, name: str) -> Metric:
        for metric in self.members:
            if metric.name == name:
                return metric
        raise unknown_name("metric", name, [metric.name for metric in self.members])

    def only(self, name: str) -> Metrics:
        """The same rows and one metric, which is quicker to resample."""
        metric = self.named(name)
        return replace(self, members=(metric,), headline=metric)


def _share(credit: Floats, possible: Floats) -> Floats:
    return np.minimum(np.maximum(ratio(credit, possible), 0), 1)  # Several times quicker than `clip`.


def _precision(totals: Floats) -> Floats:
    return _share(totals[..., 2], totals[..., 3])


def _recall(totals: Floats) -> Floats:
    return _share(totals[..., 0], totals[..., 1])


def _hmean(totals: Floats) -> Floats:
    precision, recall = _precision(totals), _recall(totals)
    return ratio(2 * precision * recall, precision + recall)


def _perfect_credits(rows: Floats) -> Floats:
    return np.repeat(rows[:, 1:2], 4, axis=1)


def _accuracy(totals: Floats) -> Floats:
    return ratio(np.trace(totals, axis1=-2, axis2=-1), totals.sum(axis=(-2, -1)))


def _balanced_accuracy(totals: Floats) -> Floats:
    """The mean recall of the classes that occur."""
    right, cases = np.diagonal(totals, axis1=-2, axis2=-1), totals.sum(axis=-1)
    return ratio(ratio(right, cases).sum(axis=-1), (cases > 0).sum(axis=-1))


_PRECISION = Metric("precision", "P", _precision)
_RECALL = Metric("recall", "R", _recall)
_HMEAN = Metric("hmean", "F", _hmean)
_ACCURACY = Metric("accuracy", "Accuracy", _accuracy)
_BALANCED_ACCURACY = Metric("balanced_accuracy", "Balanced accuracy", _balanced_accuracy)

DETECTION = Metrics(
    (_PRECISION, _RECALL, _HMEAN),
    headline=_HMEAN,
    row_axes=1,
    row_text=lambda row: "R {:g}/{:g}, P {:g}/{:g}".format(*row.round(1)),
    perfect=_perfect_credits,
)
"""Rows of credits: recall credit, recall denominator, precision credit, precision denominator."""
RECALL_ONLY = Metrics(
    (_RECALL,),
    headline=_RECALL,
    row_axes=1,
    row_text=lambda row: "R {:g}/{:g}".format(*row.round(1)),
    perfect=_perfect_credits,
)
"""Rows of credits, of which only the words' two columns mean anything."""
CLASSIFICATION = Metrics(
    (_ACCURACY, _BALANCED_ACCURACY),
    headline=_ACCURACY,
    row_axes=2,
    row_text=lambda row: f"{np.trace(row):g} of {row.sum():g} right",
    perfect=lambda rows: rows.sum(axis=2, keepdims=True) * np.eye(rows.shape[1]),
)
"""A confusion matrix per image: true class by predicted class."""


def quotient(name: str, short: str, most: float = np.inf) -> Metrics:
    """A metric whose rows are a numerator and a denominator."""
    metric = Metric(name, short, lambda totals: np.clip(ratio(totals[..., 0], totals[..., 1]), 0, most))
    return Metrics((metric,), metric, row_axes=1, row_text=lambda row: "{:g}/{:g}".format(*row))
