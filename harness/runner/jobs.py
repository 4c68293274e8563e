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
class DetectorSpec:
    """How any process can build a detector."""

    name: str
    """As typed after `--detector`."""
    overrides: Mapping[str, Any] = field(default_factory=dict)
    task: tuple[str, str] | None = None
    """The name and split of the classification task to prepare it for."""
    batch_size: int = 1
    digests: tuple[str | None, str | None] = (None, None)
    """Of the source and the weights that the record will name."""

    @property
    def key(self) -> str:
        return repr(self)

    def build(self) -> Detector[Any]:
        detector = load_detector(self.name, self.overrides)
        return load_task(*self.task).prepare(detector) if self.task else detector


@dataclass(frozen=True)
class EncodedImage:
    """An image file's content, so that a worker on another machine needs no copy of the data."""

    name: str
    content: bytes
    upright: bool


@dataclass(frozen=True)
class Step:
    """One call of a detector: on one image, or on a batch."""

    detector: DetectorSpec
    positions: Sequence[int]
    """In the job's inputs."""
    warm_up: bool = False
    """A warm-up shares no stages, so that the timed call after it does all its own work."""


@dataclass(frozen=True)
class Job:
    """A few images, for each of these detectors."""

    inputs: Sequence[EncodedImage | Case]
    detectors: Sequence[DetectorSpec]

    def steps(self) -> list[Step]:
        """Image by image where possible, so that the detectors can share stages."""
        positions = range(len(self.inputs))
        single = [each for each in self.detectors if each.batch_size == 1]
        batched = [each for each in self.detectors if each.batch_size > 1]
        steps = [Step(detector, [position]) for position in positions for detector in single]
        return steps + [Step(detector, positions) for detector in batched]


@dataclass(frozen=True)
class Loaded:
    """A worker's answer when it is sent a `DetectorSpec`."""

    seconds: float
    needs_warm_up: bool


@dataclass(frozen=True)
class ImageResult:
    """What one detector made of one image."""

    boxes: Boxes | None = None
    confusion: NDArray[np.int64] | None = None
    failure: str | None = None
    warnings: Sequence[str] = ()
    unrepaired: Sequence[str] | None = None
    """If the boxes needed repair, their lines as the detector gave them."""
    seconds: float = 0.0
    """What it would have cost alone, with decoding and without loading."""
    cpu_seconds: float = 0.0
    seconds_saved: float = 0.0
    """The part of `seconds` that an earlier detector of the job had already paid."""
    wall: float = 0.0
    """Its share of the run's wall time."""
    load_seconds: float = 0.0
    """What its worker had spent so far on loading the detector."""


JobResults = list[list[ImageResult]]
"""For each of a job's detectors, a result per input."""
