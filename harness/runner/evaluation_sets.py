"""What detectors are run on and scored against: a data set's images, or a classification task's cases."""

from __future__ import annotations

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from harness import records
from harness.api import Case
from harness.boxes import Boxes, BoxesByImage
from harness.data import card_names, contamination, load_dataset
from harness.errors import InputError, unknown_name
from harness.evaluation.truth import Truth
from harness.formats import check_coordinates
from harness.plugins.registry import load_task, needing_extras, task_names
from harness.protocols import PROTOCOLS, default_protocols, resolve_thresholds
from harness.records import DatasetInfo, DetectorInfo, RunFacts, RunRecord
from harness.runner.identity import digest, files_digest, module_files
from harness.runner.jobs import EncodedImage, ImageResult
from harness.runner.selection import Selection
from harness.scoring import Scoring, check_limits, score

_UNDECODED = re.compile("[\ud800-\udfff]")

ProtocolThresholds = Mapping[str, Mapping[str, float]]
"""Each with its thresholds."""
ResultsByImage = Mapping[str, ImageResult]
"""By image, in the set's order."""


@dataclass(frozen=True)
class ScoringOptions:
    protocols: tuple[str, ...] = ()
    thresholds: Mapping[str, float] = field(default_factory=dict)
    min_confidence: float | None = None
    slices: tuple[str, ...] = ()
    """Those to show. A record holds them all."""


class EvaluationSet(ABC):
    ids: list[str]
    identity: tuple[str | None, ...]
    """With an image's content digest, all that its result depends on besides the detector."""
    labels_digest: str
    task: tuple[str, str] | None = None
    rectangular: bool = False
    """Whether the labels are upright rectangles."""
    warnings: Sequence[str] = ()

    @property
    @abstractmethod
    def content_digests(self) -> dict[str, str]: ...

    @abstractmethod
    def input(self, image_id: str) -> EncodedImage | Case: ...

    @abstractmethod
    def protocols(self, options: ScoringOptions) -> ProtocolThresholds:
        """Refuses, before any work is done, options that can't apply to these labels."""

    @abstractmethod
    def info(self, training_sets: Sequence[str]) -> DatasetInfo: ...

    def scorable(self, results: ResultsByImage, protocols: ProtocolThresholds) -> ResultsByImage:
        """The results, with a failure in place of any that would keep the others from being scored."""
        return results

    @abstractmethod
    def record(
        self, detector: DetectorInfo, results: ResultsByImage, protocols: ProtocolThresholds, facts: RunFacts
    ) -> tuple[RunRecord, dict[str, Scoring]]:
        """With the matches behind it."""

    def scorings_of(self, record: RunRecord, protocols: ProtocolThresholds) -> dict[str, Scoring]:
        """The matches behind an earlier record of these images."""
        return {}


def open_set(selection: Selection) -> EvaluationSet:
    name = selection.dataset
    if name in task_names():
        return ClassificationSet(selection)
    if isinstance(name, str) and name.isidentifier() and name not in card_names() and not Path(name).exists():
        raise unknown_name("data set or folder", name, [*card_names(), *task_names()])
    return DetectionSet(selection)


class DetectionSet(EvaluationSet):
    def __init__(self, selection: Selection) -> None:
        self.dataset = dataset = load_dataset(selection.dataset, selection.split)
        self.samples = {sample.id: sample for sample in dataset.samples}
        self.ids = selection.among(list(self.samples))
        if misnamed := [name for name in (dataset.name, *self.ids) if _UNDECODED.search(name)]:
            raise InputError(f"the name {misnamed[0]!r} is not UTF-8, so no record can hold it: rename it")
        self.truth = dataset.truth.select(self.ids)
        self.identity = dataset.name, dataset.split
        word_digests = [words.digest() for words in self.truth.values()]
        self.labels_digest = digest(word_digests, self.truth.boxes.attributes, dataset.tags)
        self.rectangular = dataset.truth.boxes.rectangular
        self.warnings = dataset.warnings

    @cached_property
    def content_digests(self) -> dict[str, str]:
        return {image_id: self._content_digest(image_id) for image_id in self.ids}

    def _content_digest(self, image_id: str) -> str:
        try:
            image = self.input(image_id)
        except InputError:
            return "unreadable"
        return digest(hashlib.sha256(image.content).hexdigest(), image.upright)

    def input(self, image_id: str) -> EncodedImage:
        sample = self.samples[image_id]
        return EncodedImage(sample.file, sample.read_bytes(), sample.upright)

    def protocols(self, options: ScoringOptions) -> ProtocolThresholds:
        usual = default_protocols(self.dataset.truth, self.dataset.card.protocol)
        protocols = resolve_thresholds(options.protocols or usual, options.thresholds)
        Truth.of_dataset(self.dataset).check_encoding(protocols)
        for scoring in self._score({}, protocols, options.min_confidence).values():
            for key in options.slices:
                scoring.slices(key)
        return protocols

    def info(self, training_sets: Sequence[str]) -> DatasetInfo:
        dataset = self.dataset
        return DatasetInfo(
            name=dataset.name,
            split=dataset.split,
            present=len(self.samples),
            expected=dataset.expected,
            limited=len(self.ids) < len(self.samples),
            synthetic=dataset.card.synthetic,
            partly_labelled=dataset.card.precision_is_lower_bound,
            contamination=contamination(training_sets, dataset.card, dataset.split),
        )

    def scorable(self, results: ResultsByImage, protocols: ProtocolThresholds) -> ResultsByImage:
        found = {image_id: result.boxes for image_id, result in results.items() if result.boxes}
        any_confidences = any(boxes.confidences is not None for boxes in found.values())
        any_texts = any(boxes.texts is not None for boxes in found.values())
        texts_count = any(PROTOCOLS[name].reads_detection_texts for name in protocols)
        checked = dict(results)
        for image_id, boxes in found.items():
            try:
                if any_confidences and boxes.confidences is None:
                    raise InputError("its boxes have no confidences, though those of other images have")
                if texts_count and any_texts and boxes.texts is None:
                    raise InputError("its boxes have no texts (in UTF-8), though those of other images have")
                check_limits(image_id, self.truth[image_id], boxes, protocols)
            except InputError as error:
                checked[image_id] = replace(results[image_id], boxes=None, failure=str(error))
        return checked

    def record(
        self, detector: DetectorInfo, results: ResultsByImage, protocols: ProtocolThresholds, facts: RunFacts
    ) -> tuple[RunRecord, dict[str, Scoring]]:
        nothing = Boxes.from_rectangles([])
        found = BoxesByImage.of({image_id: each.boxes or nothing for image_id, each in results.items()})
        if answered := [image_id for image_id, each in results.items() if each.failure is None]:
            sides = self.truth.select(answered), found.select(answered)
            check_coordinates(*sides, self.dataset.image_size, from_detector=True)
        scorings = self._score(found, protocols, detector.min_confidence)
        dataset = self.info(detector.training_sets)
        return records.detection_record(detector, dataset, found, scorings, **facts), scorings

    def scorings_of(self, record: RunRecord, protocols: ProtocolThresholds) -> dict[str, Scoring]:
        return self._score(record.all_detections(), protocols, record.detector.min_confidence)

    def _score(
        self, found: Mapping[str, Boxes], protocols: ProtocolThresholds, min_confidence: float | None
    ) -> dict[str, Scoring]:
        thresholds = {f"{name}.{key}": value for name, own in protocols.items() for key, value in own.items()}
        return score(self.truth, found, protocols, thresholds, min_confidence, self.dataset.tags)


class ClassificationSet(EvaluationSet):
    def __init__(self, selection: Selection) -> None:
        self._name = str(selection.dataset)
        self._task = load_task(self._name, selection.split)
        with needing_extras(self._name):
            self._present = {case.id: case for case in self._task.cases()}
        self.task = self._name, self._task.split
        self.ids = selection.among(list(self._present))
        self.identity = *self.task, files_digest(module_files(type(self._task).__module__))
        self.labels_digest = digest(self.content_digests)

    @cached_property
    def content_digests(self) -> dict[str, str]:
        return {image_id: self._present[image_id].digest for image_id in self.ids}

    def input(self, image_id: str) -> Case:
        return self._present[image_id]

    def protocols(self, options: ScoringOptions) -> ProtocolThresholds:
        if others := [name for name in options.protocols if name != self._task.protocol]:
            raise unknown_name(f"protocol for {self._name}", others[0], [self._task.protocol])
        if options.thresholds or options.slices or options.min_confidence is not None:
            raise InputError(
                f"{self._name} is scored by classification, "
                "which has no thresholds, slices or minimum confidence"
            )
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

    def record(
        self, detector: DetectorInfo, results: ResultsByImage, protocols: ProtocolThresholds, facts: RunFacts
    ) -> tuple[RunRecord, dict[str, Scoring]]:
        task = self._task
        nothing = np.zeros((len(task.classes), len(task.classes)), np.int64)
        confusions = [nothing if each.confusion is None else each.confusion for each in results.values()]
        dataset = self.info(detector.training_sets)
        record = records.classification_record(
            detector, dataset, self.content_digests, task.protocol, task.classes, confusions, **facts
        )
        return record, {}
