"""What the runner asks of a worker, and what comes back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.api import Case, Detector
from harness.boxes import Boxes
from harness.plugins.registry import load_detector, load_task


@dataclass(frozen=True)
class Recipe:
    """How any process can build a detector."""

    spec: str
    overrides: Mapping[str, Any] = field(default_factory=dict)
    task: tuple[str, str] | None = None
    """The name and split of the classification task to prepare it for."""
    digests: tuple[str | None, str | None] = (None, None)
    """Of the source and the weights that the record will name."""

    def build(self) -> Detector[Any]:
        detector = load_detector(self.spec, self.overrides)
        return load_task(*self.task).prepare(detector) if self.task else detector


@dataclass(frozen=True)
class Photo:
    """An image file's content, so that a worker on another machine needs no copy of the data."""

    name: str
    content: bytes
    upright: bool


@dataclass(frozen=True)
class Job:
    """One image, for each of these detectors in turn."""

    subject: Photo | Case
    recipes: Sequence[Recipe]


@dataclass(frozen=True)
class Outcome:
    """What one detector made of one image."""

    boxes: Boxes | None = None
    confusion: NDArray[np.int64] | None = None
    failure: str | None = None
    warnings: Sequence[str] = ()
    seconds: float = 0.0
    """What it would have cost alone, decoding included."""
    seconds_saved: float = 0.0
    """The part of `seconds` that an earlier detector of the job had already paid."""
    wall: float = 0.0
    """Its share of the run's wall time."""
