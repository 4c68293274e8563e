"""The run record: what ran, on what, what it found and what that scored.

Whatever there is one of for each image is a column in the order of `ids`, and numbers are flat arrays, so
that a board can open a thousand records at once.
"""

from __future__ import annotations

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    JsonValue,
    PlainSerializer,
    model_validator,
)

from harness.boxes import Boxes, BoxesByImage, offsets

if TYPE_CHECKING:
    from harness.protocols import Scoring

VERSION = 1


def _shortest(array: NDArray[Any]) -> list[Any]:
    return [int(value) if value % 1 == 0 and abs(value) < 2**53 else value for value in array.tolist()]


def _stored_as(item: Any) -> GetPydanticSchema:
    return GetPydanticSchema(lambda _, handler: handler(list[item]))


Count = Annotated[int, Field(ge=0, lt=2**40)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Moment = Annotated[
    AwareDatetime, Field(gt=datetime(1000, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))
]
Numbers = Annotated[
    NDArray[np.float64],
    _stored_as(float),
    AfterValidator(lambda values: np.array(values, dtype=np.float64)),
    PlainSerializer(_shortest),
]
Counts = Annotated[
    NDArray[np.int64],
    _stored_as(Count),
    AfterValidator(lambda values: np.array(values, dtype=np.int64)),
    PlainSerializer(_shortest),
]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.model_dump() == other.model_dump()


class DetectorInfo(_Part):
    name: str
    variant: str | None = None
    base: str | None = None
    """The variant that this one changes."""
    overrides: dict[str, JsonValue] = {}
    """The settings that differ from the variant's own."""
    settings: dict[str, JsonValue] = {}
    weights_digest: str | None = None
    source_digest: str | None = None
    training_sets: list[str] = []

    @property
    def label(self) -> str:
        """Such as `context_crf:paper seed=1`."""
        name = f"{self.name}:{self.variant}" if self.variant else self.name
        return " ".join([name, *(f"{key}={value}" for key, value in sorted(self.overrides.items()))])


class DatasetInfo(_Part):
    name: str
    split: str | None = None
    present: Count
    expected: Count
    limited: bool = False
    """Whether the user chose some of the images present."""
    synthetic: bool = False
    partly_labelled: bool = False
    """Some text has no label, so precision is a lower bound."""
    contamination: list[str] = []
    """How the detector's training data overlaps these images."""

    @property
    def label(self) -> str:
        return f"{self.name}:{self.split}" if self.split else self.name


class Environment(_Part):
    versions: dict[str, str] = {}
    system: str = ""
    processor: str = ""
    cores: Count = 0
    """Of one machine, also on a cluster."""
    workers: Count = 0


class Scores(_Part):
    """One protocol's verdict."""

    precision: Fraction
    recall: Fraction
    hmean: Fraction
    average_precision: Fraction | None = None
    thresholds: dict[str, float] = {}
    counts: dict[str, Count] = {}
    """By match kind."""
    flat_credits: Numbers

    @classmethod
    def of(cls, scoring: Scoring) -> Scores:
        return cls(
            **scoring.scores,
            thresholds=dict(scoring.thresholds),
            counts=scoring.counts,
            flat_credits=scoring.credits.ravel(),
        )

    @property
    def credits(self) -> NDArray[np.float64]:
        """For each image: recall credit, recall denominator, precision credit, precision denominator."""
        return self.flat_credits.reshape(-1, 4)

    @model_validator(mode="after")
    def _credits_agree(self) -> Self:
        """Boards and gates go by the credits, so damage to one would otherwise change a score unseen."""
        totals = self.credits.sum(axis=0).tolist()
        for score, (credit, possible) in (self.recall, totals[:2]), (self.precision, totals[2:]):
            if not abs(score - (min(max(credit / possible, 0), 1) if possible else 0)) < 1e-6:
                raise ValueError("the credits don't add up to the scores")
        return self


class Classification(_Part):
    """The verdict on a data set that is scored by classification."""

    protocol: str
    classes: list[str] = Field(min_length=1)
    flat_confusions: Counts

    @property
    def confusions(self) -> NDArray[np.int64]:
        """For each image: counts by true class (rows) and predicted class (columns)."""
        return self.flat_confusions.reshape(-1, len(self.classes), len(self.classes))


class StoredDetections(_Part):
    per_image: Counts
    corners: Counts | None = None
    """Each outline's number of vertices; without it, each box is left, top, right, bottom."""
    coordinates: Numbers
    confidences: Numbers | None = None

    @classmethod
    def of(cls, images: BoxesByImage) -> StoredDetections:
        boxes = images.boxes
        return cls(
            per_image=np.diff(images.starts),
            corners=None if boxes.rectangular else np.diff(boxes.starts),
            coordinates=(boxes.bounds if boxes.rectangular else boxes.vertices).ravel(),
            confidences=boxes.confidences,
        )

    def boxes(self) -> Boxes:
        if self.corners is None:
            return Boxes.from_rectangles(self.coordinates, self.confidences)
        return Boxes(self.coordinates.reshape(-1, 2), offsets(self.corners), False, None, self.confidences)

    @model_validator(mode="after")
    def _lengths_agree(self) -> Self:
        boxes = self.per_image.sum()
        corners = self.corners
        if (
            len(self.coordinates) != (4 * boxes if corners is None else 2 * corners.sum())
            or (corners is not None and (len(corners) != boxes or (corners < 3).any()))
            or (self.confidences is not None and len(self.confidences) != boxes)
        ):
            raise ValueError("the arrays disagree on the number of boxes")
        return self


class RunRecord(_Part):
    """A detection run has `found` and `scores`; a classification run has `classification`."""

    version: Literal[1] = 1
    created: Moment = Field(default_factory=lambda: datetime.now(UTC))
    key: str | None = None
    """Equal for runs of the same code, settings and weights on the same images and labels."""
    detector: DetectorInfo
    dataset: DatasetInfo
    environment: Environment = Field(default_factory=Environment)
    seconds_per_image: Annotated[float, Field(ge=0)] | None = None
    failures: dict[str, str] = {}
    scores: dict[str, Scores] = {}
    classification: Classification | None = None
    ids: list[str]
    truth_digests: list[str]
    """By `Boxes.digest`, which is therefore part of the format."""
    seconds: Numbers | None = None
    """What each image took its worker."""
    found: StoredDetections | None = None

    def detections(self) -> BoxesByImage:
        if self.found is None:
            return BoxesByImage.of({})
        return BoxesByImage(self.ids, self.found.boxes(), offsets(self.found.per_image))

    @model_validator(mode="after")
    def _columns_agree(self) -> Self:
        lengths: list[float] = [len(set(self.ids)), len(self.truth_digests)]
        lengths += [len(scores.flat_credits) / 4 for scores in self.scores.values()]
        if self.seconds is not None:
            lengths.append(len(self.seconds))
        if self.found is not None:
            lengths.append(len(self.found.per_image))
        if self.classification is not None:
            lengths.append(len(self.classification.flat_confusions) / len(self.classification.classes) ** 2)
        if set(lengths) != {len(self.ids)}:
            raise ValueError("the columns disagree on the number of images")
        return self
