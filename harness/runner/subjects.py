"""What detectors are run on: a data set's images, or the cases of a classification task."""

from __future__ import annotations

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from harness.api import Case
from harness.boxes import Boxes, BoxesByImage
from harness.data import card_names, contamination, load_dataset
from harness.errors import InputError, unknown_name
from harness.plugins.registry import load_task, needing_extras, task_names
from harness.protocols import Scoring, default_protocols, resolve_thresholds, score
from harness.records import Classification, DatasetInfo, Scores, StoredDetections
from harness.runner.identity import files_digest, source_files
from harness.runner.jobs import Outcome, Photo

_UNDECODED = re.compile("[\ud800-\udfff]")

T = TypeVar("T")
Protocols = Mapping[str, Mapping[str, float]]
Verdict = tuple[dict[str, Any], dict[str, Scoring]]
"""A record's fields, and the matches behind them."""


@dataclass(frozen=True)
class Selection:
    dataset: str | Path
    split: str | None = None
    limit: int | None = None
    ids: tuple[str, ...] | None = None

    def open(self) -> Subjects:
        if self.limit is not None and self.limit < 1:
            raise InputError(f"--limit must be at least 1, not {self.limit}")
        name = self.dataset
        if name in task_names():
            return Cases(self)
        if (
            isinstance(name, str)
            and name.isidentifier()
            and name not in card_names()
            and not Path(name).exists()
        ):
            raise unknown_name("data set or folder", name, [*card_names(), *task_names()])
        return Images(self)

    def of(self, present: Mapping[str, T]) -> dict[str, T]:
        wanted = present.keys() if self.ids is None else set(self.ids)
        if absent := sorted(wanted - present.keys()):
            raise InputError(
                f"{self.dataset} lacks {len(absent)} of the images asked for, such as {absent[0]!r}"
            )
        if not wanted:
            raise InputError(f"there is no image of {self.dataset} to run on")
        return dict([(key, value) for key, value in present.items() if key in wanted][: self.limit])


class Subjects(ABC):
    ids: list[str]
    truth_digests: list[str]
    identity: tuple[str | None, ...]
    """With an image's content digest, all that its outcome depends on besides the detector."""
    task: tuple[str, str] | None = None
    warnings: Sequence[str] = ()

    @property
    @abstractmethod
    def content_digests(self) -> list[str]: ...

    @abstractmethod
    def subject(self, image_id: str) -> Photo | Case: ...

    @abstractmethod
    def protocols(self, names: Sequence[str], thresholds: Mapping[str, float]) -> Protocols: ...

    @abstractmethod
    def info(self, training_sets: Sequence[str]) -> DatasetInfo: ...

    @abstractmethod
    def verdict(self, outcomes: Sequence[Outcome], protocols: Protocols) -> Verdict: ...


class Images(Subjects):
    def __init__(self, selection: Selection) -> None:
        self.dataset = dataset = load_dataset(selection.dataset, selection.split)
        self.samples = selection.of({sample.id: sample for sample in dataset.samples})
        self.ids = list(self.samples)
        if misnamed := [name for name in (dataset.name, *self.ids) if _UNDECODED.search(name)]:
            raise InputError(f"the name {misnamed[0]!r} is not UTF-8, so no record can hold it: rename it")
        self.truth = dataset.truth.select(self.ids)
        self.truth_digests = [sample.words.digest() for sample in self.samples.values()]
        self.identity = dataset.name, dataset.split, str(dataset.card.upright)
        self.warnings = dataset.warnings

    @cached_property
    def content_digests(self) -> list[str]:
        return list(map(self._content_digest, self.ids))

    def _content_digest(self, image_id: str) -> str:
        try:
            return hashlib.sha256(self.samples[image_id].read_bytes()).hexdigest()[:24]
        except InputError:
            return "unreadable"

    def subject(self, image_id: str) -> Photo:
        sample = self.samples[image_id]
        return Photo(sample.file, sample.read_bytes(), sample.upright)

    def protocols(self, names: Sequence[str], thresholds: Mapping[str, float]) -> Protocols:
        usual = default_protocols(self.truth, self.dataset.card.protocol)
        protocols = resolve_thresholds(names or usual, thresholds)
        score(self.truth, {}, protocols)  # If one can't score these labels, say so before the work.
        return protocols

    def info(self, training_sets: Sequence[str]) -> DatasetInfo:
        dataset = self.dataset
        return DatasetInfo(
            name=dataset.name,
            split=dataset.split,
            present=len(dataset.samples),
            expected=dataset.expected,
            limited=len(self.ids) < len(dataset.samples),
            synthetic=dataset.card.synthetic,
            partly_labelled=dataset.card.precision_is_lower_bound,
            contamination=contamination(training_sets, dataset.card, dataset.split),
        )

    def verdict(self, outcomes: Sequence[Outcome], protocols: Protocols) -> Verdict:
        boxes = [outcome.boxes or Boxes.from_rectangles([]) for outcome in outcomes]
        found = BoxesByImage.of(dict(zip(self.ids, boxes, strict=True)))
        thresholds = {f"{name}.{key}": value for name, own in protocols.items() for key, value in own.items()}
        scorings = score(self.truth, found, protocols, thresholds)
        scores = {name: Scores.of(scoring) for name, scoring in scorings.items()}
        return {"found": StoredDetections.of(found), "scores": scores}, scorings


class Cases(Subjects):
    def __init__(self, selection: Selection) -> None:
        self._name = str(selection.dataset)
        self._task = load_task(self._name, selection.split)
        with needing_extras(self._name):
            self._present = {case.id: case for case in self._task.cases()}
        self.task = self._name, self._task.split
        self.ids = list(selection.of(self._present))
        self.truth_digests = [self._present[case].digest for case in self.ids]
        self.identity = *self.task, files_digest(source_files(type(self._task).__module__)[0])

    @property
    def content_digests(self) -> list[str]:
        return self.truth_digests

    def subject(self, image_id: str) -> Case:
        return self._present[image_id]

    def protocols(self, names: Sequence[str], thresholds: Mapping[str, float]) -> Protocols:
        if others := [name for name in names if name != self._task.protocol]:
            raise unknown_name(f"protocol for {self._name}", others[0], [self._task.protocol])
        if thresholds:
            raise InputError(f"{self._name} is scored by classification, which has no thresholds")
        return {self._task.protocol: {}}

    def info(self, training_sets: Sequence[str]) -> DatasetInfo:
        present = len(self._present)
        return DatasetInfo(
            name=self._name,
            split=self._task.split,
            present=present,
            expected=present,
            limited=len(self.ids) < present,
        )

    def verdict(self, outcomes: Sequence[Outcome], protocols: Protocols) -> Verdict:
        classes = list(self._task.classes)
        nothing = np.zeros((len(classes), len(classes)), np.int64)
        counts = np.ravel([nothing if each.confusion is None else each.confusion for each in outcomes])
        verdict = Classification(protocol=self._task.protocol, classes=classes, flat_confusions=counts)
        return {"classification": verdict}, {}
