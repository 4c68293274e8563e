"""The run record: what ran, on what, what it found and what that scored.

Whatever there is one of for each image is a column in the order of `ids`, and numbers are flat arrays, so
that a board can open thousands of records at once.
"""

# ruff: noqa: RUF012  # pydantic copies mutable defaults.

from __future__ import annotations

from datetime import UTC, datetime
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, JsonValue, model_validator

from harness.boxes import BoxesByImage, offsets
from harness.records.boxes import StoredBoxes
from harness.records.fields import Count, Moment, Numbers, Part, Seconds
from harness.records.scores import Classification, Scores
from harness.scoring import confident

VERSION = 2
Version = Annotated[Literal[1, 2], AfterValidator(lambda _: VERSION)]
"""The whole migration: version 2 only added keys, and their defaults mean "not known"."""


class Candidate(Part):
    settings: dict[str, JsonValue]
    score: float


class Tuning(Part):
    """How settings were chosen: the best of several candidates, on images other than the scored ones."""

    dataset: str
    """With its split."""
    images: Count
    protocol: str
    candidates: list[Candidate]
    chosen: dict[str, JsonValue]


class DetectorInfo(Part):
    name: str
    variant: str | None = None
    base: str | None = None
    """The variant that this one changes."""
    overrides: dict[str, JsonValue] = {}
    """The settings that the user changed. Those that tuning chose are not among them."""
    settings: dict[str, JsonValue] = {}
    min_confidence: float | None = None
    """Less confident detections are in the record, but were not scored."""
    tuning: Tuning | None = None
    weights_digest: str | None = None
    source_digest: str | None = None
    training_sets: list[str] = []

    @property
    def label(self) -> str:
        """Such as `context_crf:paper seed=1`."""
        name = f"{self.name}:{self.variant}" if self.variant else self.name
        changes = dict(self.overrides)
        was_tuned = self.tuning is not None and "min_confidence" in self.tuning.chosen
        if self.min_confidence is not None and not was_tuned:
            changes["min_confidence"] = self.min_confidence
        return " ".join([name, *(f"{key}={value}" for key, value in sorted(changes.items()))])


class DatasetInfo(Part):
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


class Environment(Part):
    versions: dict[str, str] = {}
    system: str = ""
    processor: str = ""
    cores: Count = 0
    """Of one machine, also on a cluster."""
    workers: Count = 0
    device: str | None = None
    batch_size: Count | None = None
    load: float | None = None
    """The machine's load average as the run ended. Far above `workers`, other work slowed the run."""


class RunRecord(Part):
    """A detection run has `found` and `scores`; a classification run has `classification`."""

    version: Version = 2
    created: Moment = Field(default_factory=lambda: datetime.now(UTC))
    key: str | None = None
    """Equal for runs of the same code, settings and weights on the same images and labels."""
    author: str | None = None
    command: list[str] | None = None
    """The arguments after `python -m harness` that repeat the run."""
    detector: DetectorInfo
    dataset: DatasetInfo
    environment: Environment = Field(default_factory=Environment)
    seconds_per_image: Seconds | None = None
    time_is_stated: bool = False
    """The author gave `seconds_per_image`; the harness did not measure it."""
    cpu_seconds_per_image: Seconds | None = None
    load_seconds: Seconds | None = None
    """What loading the model took one worker. Where it is not known, the other times may include it."""
    failures: dict[str, str] = {}
    scores: dict[str, Scores] = {}
    classification: Classification | None = None
    ids: list[str]
    truth_digests: list[str]
    """By `Boxes.digest`, which is therefore part of the format."""
    seconds: Numbers | None = None
    """What each image took its worker."""
    found: StoredBoxes | None = None

    def all_detections(self) -> BoxesByImage:
        """Those under the minimum confidence too."""
        if self.found is None:
            return BoxesByImage.of({})
        return BoxesByImage(self.ids, self.found.boxes(), offsets(self.found.per_image))

    def detections(self) -> BoxesByImage:
        """Those that were scored."""
        return confident(self.all_detections(), self.detector.min_confidence)

    def seconds_at(self, percentile: float) -> float | None:
        """Of the times of the images that did not fail: 50 gives the median."""
        if self.seconds is None:
            return None
        done = self.seconds
        if self.failures:
            done = done[[image_id not in self.failures for image_id in self.ids]]
        # As `np.percentile`, in a tenth of its time: a board asks this of every record.
        position = percentile / 100 * (len(done) - 1)
        return float(np.interp(position, np.arange(len(done)), np.sort(done))) if len(done) else None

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
