"""What a record keeps of the scores: enough for boards, comparisons and gates to need no labels."""

# ruff: noqa: RUF012  # pydantic copies mutable defaults.

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from harness.errors import InputError, unknown_name
from harness.records.fields import Count, Counts, Fraction, Numbers, Part, packed, unpacked
from harness.scoring import ConfidenceCurve, Scoring, Slice

CURVE_POINTS = 40


class Slices(Part):
    """The slices by one key. Each list has an entry per slice."""

    has_precision: bool
    labels: list[str]
    words: list[Count]
    credits: list[str]
    """Five numbers for each image that has anything in the slice: its position, and its four credits."""

    @classmethod
    def of(cls, slices: list[Slice]) -> Slices:
        return cls(
            has_precision=all(each.has_precision for each in slices),
            labels=[each.label for each in slices],
            words=[each.words for each in slices],
            credits=[packed(np.column_stack([each.images, each.credits.round(9)])) for each in slices],
        )

    def unpack(self, images: int) -> dict[str, Slice]:
        found = {}
        for label, words, text in zip(self.labels, self.words, self.credits, strict=True):
            table = unpacked(text, 5)
            positions = table[:, 0].astype(np.intp)
            if not ((positions >= 0) & (positions < images)).all():
                raise InputError(f"a damaged run record (the slice {label!r} names an image that it lacks)")
            found[label] = Slice(label, words, positions, table[:, 1:], self.has_precision)
        return found

    @model_validator(mode="after")
    def _lengths_agree(self) -> Self:
        if not len(self.labels) == len(self.words) == len(self.credits):
            raise ValueError("the lists disagree on the number of slices")
        return self


class Scores(Part):
    """The result under one protocol."""

    precision: Fraction
    recall: Fraction
    hmean: Fraction
    average_precision: Fraction | None = None
    other_metrics: dict[str, float] = {}
    """Such as `character_error_rate`."""
    intervals: dict[str, tuple[float, float]] = {}
    thresholds: dict[str, float] = {}
    counts: dict[str, Count] = {}
    """By match kind."""
    losses: dict[str, dict[str, float]] = {}
    """For `precision` and for `recall`, the share lost to each cause that cost any."""
    fairer_protocol: str | None = None
    """See `Scoring.fairer_protocol`."""
    flat_credits: Numbers
    stored_slices: dict[str, Slices] = {}
    stored_pr_curve: str | None = None
    """Four numbers per point: minimum confidence, precision, recall and F."""

    @classmethod
    def of(cls, scoring: Scoring) -> Scores:
        own_fields = {name: value for name, value in scoring.scores.items() if name in cls.model_fields}
        return cls(
            **own_fields,
            other_metrics={name: value for name, value in scoring.scores.items() if name not in own_fields},
            intervals=dict(scoring.intervals),
            thresholds=dict(scoring.thresholds),
            counts=scoring.counts,
            losses={
                side: {cause: round(share, 6) for cause, share in shares.items() if share}
                for side, shares in scoring.losses.items()
            },
            fairer_protocol=scoring.fairer_protocol,
            flat_credits=scoring.credits.ravel(),
            stored_slices={key: Slices.of(list(scoring.slices(key).values())) for key in scoring.slice_keys},
            stored_pr_curve=_packed_curve(scoring.pr_curve),
        )

    @property
    def scores(self) -> dict[str, float]:
        """As `Scoring.scores`."""
        own = self.model_dump(
            include={"precision", "recall", "hmean", "average_precision"}, exclude_none=True
        )
        return own | self.other_metrics

    @property
    def credits(self) -> NDArray[np.float64]:
        """For each image: recall credit, recall denominator, precision credit, precision denominator."""
        return self.flat_credits.reshape(-1, 4)

    @property
    def slice_keys(self) -> list[str]:
        return list(self.stored_slices)

    def slices(self, by: str) -> dict[str, Slice]:
        """As `Scoring.slices`."""
        if not self.stored_slices:
            raise InputError(
                "this record is of version 1, which holds no slices: "
                "score it again with `evaluate --detections RECORD --save NAME`"
            )
        if by not in self.stored_slices:
            raise unknown_name("slice for this record", by, self.stored_slices)
        return self.stored_slices[by].unpack(len(self.credits))

    @property
    def pr_curve(self) -> ConfidenceCurve | None:
        """Some points of `Scoring.pr_curve`, the best among them."""
        return ConfidenceCurve(*unpacked(self.stored_pr_curve, 4).T) if self.stored_pr_curve else None

    @model_validator(mode="after")
    def _credits_agree(self) -> Self:
        """Boards and gates go by the credits, so damage to one would otherwise change a score unseen."""
        credits = self.credits
        totals = (
            np.ones(len(credits)) @ credits
        ).tolist()  # Several times quicker than `sum` on four columns.
        for score, (credit, possible) in (self.recall, totals[:2]), (self.precision, totals[2:]):
            from_credits = min(max(credit / possible, 0), 1) if possible else 0
            if not abs(score - from_credits) < 1e-6:
                raise ValueError("the credits don't add up to the scores")
        return self


def _packed_curve(curve: ConfidenceCurve | None) -> str | None:
    if curve is None:
        return None
    some = curve.thinned(CURVE_POINTS)
    scores = np.column_stack([some.precision, some.recall, some.hmean]).round(6)
    return packed(np.column_stack([some.min_confidences, scores]))


class Classification(Part):
    """The result on a data set that is scored by classification."""

    protocol: str
    classes: list[str] = Field(min_length=1)
    flat_confusions: Counts

    @property
    def confusions(self) -> NDArray[np.int64]:
        """For each image: counts by true class (rows) and predicted class (columns)."""
        return self.flat_confusions.reshape(-1, len(self.classes), len(self.classes))
