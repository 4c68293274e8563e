"""The contracts between the harness and the methods that it runs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from harness.boxes import Boxes, Detections
from harness.errors import unknown_name

Image = NDArray[np.uint8]
"""Height x width x 3, RGB."""

Device = Annotated[str, Field(pattern=r"^(cpu|cuda(:\d+)?)$", description="cpu, cuda or cuda:N.")]
"""For a setting called `device`, which `--device` changes. Its default should be `cpu`."""


class Settings(BaseModel):
    """A detector's configuration: flat fields with defaults, each of which `--set` can change."""

    model_config = ConfigDict(frozen=True, extra="forbid")


@dataclass(frozen=True)
class Variant:
    """A named configuration: `changes` applied to the variant `base`, or to the defaults."""

    description: str
    changes: Mapping[str, Any] = field(default_factory=dict)
    base: str | None = None


SettingsT = TypeVar("SettingsT", bound=Settings)


class Detector(ABC, Generic[SettingsT]):
    """A typed configuration, and a way from an image to its detections.

    >>> class BannerSettings(Settings):
    ...     height: int = 40
    >>> class Banner(Detector[BannerSettings]):
    ...     settings_type = BannerSettings
    ...     variants = {"tall": Variant("Twice the height", {"height": 80})}
    ...
    ...     def detect(self, image):
    ...         return Boxes.from_rectangles([[0, 0, image.shape[1] - 1, self.settings.height]])
    >>> images = [np.zeros((100, width, 3), np.uint8) for width in (200, 300)]
    >>> [found.bounds.tolist() for found in Banner(BannerSettings()).detect_batch(images)]
    [[[0.0, 0.0, 199.0, 40.0]], [[0.0, 0.0, 299.0, 40.0]]]
    """

    settings_type: ClassVar[type[Settings]] = Settings
    variants: ClassVar[Mapping[str, Variant]] = {}
    defaults_for_rectangles: ClassVar[Mapping[str, Any]] = {}
    """The settings that have another default on a data set that is labelled with upright rectangles."""

    def __init__(self, settings: SettingsT) -> None:
        """Keep this cheap, and load models later: the runner also builds one to fill in the record."""
        self.settings = settings

    @abstractmethod
    def detect(self, image: Image) -> Detections:
        """An `InputError` stops the run. Any other exception fails this image alone."""

    def detect_batch(self, images: Sequence[Image]) -> Sequence[Detections]:
        """One result per image. Override this to get `--batch-size` images, of any sizes, at once."""
        return [self.detect(image) for image in images]

    def weight_files(self) -> Sequence[Path]:
        """The files whose hash identifies the trained model."""
        return ()

    def source_files(self) -> Sequence[Path] | None:
        """All the code and configuration that the detections depend on. A folder stands for all its files.

        A sweep reuses a finished run only of a detector that declares these.
        """
        return None

    def training_sets(self) -> Sequence[str]:
        """What the weights were trained on, as `dataset:split`."""
        return ()


@runtime_checkable
class Preloading(Protocol):
    def load_models(self) -> None:
        """Load everything now. Without this method, a worker warms the detector up on its first image."""


FunctionT = TypeVar("FunctionT", bound=Callable[..., object])


def batched(function: FunctionT) -> FunctionT:
    """Declares that a detector function takes a list of images, and returns one result per image.

    >>> @batched
    ... def detect(images, height=40):
    ...     return [[[0, 0, image.shape[1] - 1, height]] for image in images]
    >>> detect([np.zeros((100, 200, 3), np.uint8)])
    [[[0, 0, 199, 40]]]
    """
    vars(function)["harness_batched"] = True
    return function


def depends_on(*paths: str | Path) -> Callable[[FunctionT], FunctionT]:
    """Declares every file or folder that a detector function depends on, besides its own module.

    A sweep then reuses the function's finished runs for as long as none of them changes.

    >>> @depends_on("config.yaml", "best.pt", "my_package")
    ... def detect(image):
    ...     return []
    """

    def declare(function: FunctionT) -> FunctionT:
        vars(function)["harness_files"] = [Path(path).expanduser() for path in paths]
        return function

    return declare


@dataclass(frozen=True)
class Stage:
    """One intermediate result, in the image's own coordinates: boxes, or a picture with its legend."""

    name: str
    description: str
    boxes: Boxes | None = None
    picture: Image | None = None
    legend: Mapping[str, tuple[int, int, int]] = field(default_factory=dict)


@runtime_checkable
class Staged(Protocol):
    def stages(self, image: Image) -> Sequence[Stage]:
        """Every stage in order; the last holds the detections."""


@dataclass(frozen=True)
class Training:
    """What `train` was asked for."""

    out: Path
    folds: bool = False
    """Also train the models that leave out each validation fold."""
    parts: Sequence[str] = ()
    """Only these weights; all of them if empty."""

    def chosen(self, used: Mapping[str, bool]) -> list[str]:
        """The parts to train, in order, given which of a detector's parts its settings use."""
        available = [part for part, needed in used.items() if needed]
        for part in self.parts:
            if part not in available:
                raise unknown_name("part", part, available)
        return [part for part in available if part in (self.parts or available)]


@runtime_checkable
class Trainable(Protocol):
    def train(self, request: Training) -> Sequence[Path]:
        """Rebuild the weights that these settings use, and return the files written."""


@dataclass(frozen=True)
class HeldOut:
    """A training image, which the weights of the setting `fold=fold` have not seen."""

    id: str
    fold: int | None
    image: Image
    words: Boxes
    letters: Boxes
    """Empty where letters are not labelled."""


@dataclass(frozen=True)
class Probe:
    """What is left of the truth after one stage, on one image."""

    stage: str
    boxes: int
    words_reached: int
    letters_found: int | None
    if_perfect: Detections
    """The detections when the truth takes this stage's place."""


@runtime_checkable
class Diagnosable(Protocol):
    def held_out(self, dataset: str, scale: float) -> Iterator[HeldOut]:
        """The data set's training images, resized by `scale`."""

    def probe(self, case: HeldOut) -> Sequence[Probe]:
        """Every stage in order."""


@dataclass(frozen=True)
class Case:
    """One image's share of a classification task; `digest` identifies its true labels."""

    id: str
    digest: str


class Task(ABC):
    """A derived data set that is scored by classification: patches, components or pixels."""

    description: ClassVar[str]
    protocol: ClassVar[str]
    """The key of its scores in a record."""
    classes: ClassVar[Sequence[str]]
    splits: ClassVar[Sequence[str]]
    """The first is the default."""

    def __init__(self, split: str) -> None:
        self.split = split

    @abstractmethod
    def cases(self) -> Sequence[Case]:
        """Called once, before any worker starts: the place to build a cache."""

    @abstractmethod
    def confusion(self, detector: Detector[Any], case: Case) -> NDArray[np.int64]:
        """Counts by true class (rows) and predicted class (columns)."""

    @abstractmethod
    def prepare(self, detector: Detector[Any]) -> Detector[Any]:
        """The detector as this task scores it, weights ready; an InputError if it can't take part."""
