"""A run's matches, worked out again from its detections and the labels at hand. Nothing is downloaded."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from threading import Lock

import numpy as np

from harness import api
from harness.analysis.leaderboard.runs import Run
from harness.boxes import Floats
from harness.data import Dataset, Sample, card_names, load_dataset, recognise
from harness.data.folder import own_card
from harness.errors import InputError
from harness.evaluation import Evaluation
from harness.formats.names import some
from harness.reporting import summary
from harness.scoring import Cause, Outcomes, Scoring
from harness.scoring import score as score_boxes
from harness.scoring.threshold_curves import Curves, threshold_curves

CAUSES = {cause.label: cause for cause in Cause if cause is not Cause.NONE}
RECALL, PRECISION = "recall", "precision"
_KEPT = 8
_NO_IMAGES = (
    "records hold no images or labels, and no data set here has these labels: "
    "name its folder with `dashboard --dataset FOLDER`, or with `--data FOLDER` for a report"
)


@dataclass(frozen=True)
class LossFilter:
    """Which lost credit to look at. An empty field keeps all."""

    score: str = ""
    """`RECALL` or `PRECISION`."""
    cause: str = ""

    @property
    def scores(self) -> list[str]:
        return [self.score] if self.score else [RECALL, PRECISION]


@dataclass(frozen=True)
class LostBox:
    image: str
    score: str
    """`RECALL` for a word, and `PRECISION` for a detection."""
    index: int
    """Among those of its image."""


@dataclass(frozen=True, eq=False)
class Inspection:
    scoring: Scoring
    dataset: Dataset | None
    """Where the images are, if that is known."""
    notes: Sequence[str] = ()
    failures: Mapping[str, str] = field(default_factory=dict)
    relabelled: frozenset[str] = frozenset()
    """The images whose labels have changed since the run was scored."""

    @classmethod
    def of_evaluation(cls, evaluation: Evaluation, folders: Sequence[Path] = ()) -> dict[str, Inspection]:
        """One for each protocol. Bare labels get their images from the data set that has the same."""
        truth = evaluation.submission.truth
        dataset = truth.dataset
        if dataset is None:
            dataset = recognise(
                {image: words.digest() for image, words in truth.labels.boxes.items()}, folders
            )
        return {
            name: cls(scoring, dataset, failures=evaluation.failures) for name, scoring in evaluation.items()
        }

    @classmethod
    def of_run(cls, run: Run, protocol: str, dataset: Dataset) -> Inspection:
        """Under the labels as they are now. `protocol` is a label, as in `Run.rows`."""
        record, name = run.record, run.protocol_name(protocol)
        ids = [image for image in record.ids if image in dataset.truth]
        if not ids:
            raise InputError(f"{dataset.name} now has labels for none of this run's images")
        words, found = dataset.truth.select(ids), record.detections().select(ids)
        scoring = score_boxes(words, found, [name], record.scores[name].thresholds, tags=dataset.tags)[name]

        notes = summary.caveats(record.dataset.contamination, record.dataset.partly_labelled)
        if record.failures:
            notes.append(
                f"The detector failed on {some(list(record.failures))}; their words count as missed."
            )
        if relabelled := _relabelled(run, dataset):
            notes.append(
                f"The labels of {some(relabelled)} have changed or gone since this run was scored. "
                f"This page uses the labels as they are now; its record, boards and comparisons keep F "
                f"{100 * record.scores[name].hmean:.2f}."
            )
        return cls(scoring, dataset, notes, record.failures, frozenset(relabelled))

    @cached_property
    def curves(self) -> Curves:
        return threshold_curves(self.scoring.words.boxes, self.scoring.detections.boxes)

    def outcomes(self, score: str) -> Outcomes:
        return self.scoring.words if score == RECALL else self.scoring.detections

    def worst(self, wanted: LossFilter) -> list[str]:
        """The images by the credit that they lose. A filter leaves out those that lose none to it."""
        sides = (
            self.outcomes(score).boxes.totals(self._lost(score, wanted.cause)) for score in wanted.scores
        )
        lost = np.sum(list(sides), axis=0)
        order = np.argsort(-lost, kind="stable")
        if wanted.score or wanted.cause:
            order = order[lost[order] > 0]
        return [self.scoring.ids[position] for position in order]

    def lost_boxes(self, wanted: LossFilter) -> list[LostBox]:
        """Those of the worst image first. Where a word and its detection are both lost, only the word."""
        lost = {score: self._lost(score, wanted.cause) > 0 for score in wanted.scores}
        if len(lost) == 2:
            words, detections = self.scoring.words, self.scoring.detections
            paired = np.flatnonzero(detections.partners >= 0)
            partners = words.boxes.starts[detections.boxes.images[paired]] + detections.partners[paired]
            lost[PRECISION][paired] &= ~lost[RECALL][partners]
        found = []
        for image in self.worst(wanted):
            for score, flags in lost.items():
                boxes = self.outcomes(score).boxes
                own = flags[slice(*boxes.starts[boxes.positions[image] :][:2])]
                found += [LostBox(image, score, index) for index in np.flatnonzero(own).tolist()]
        return found

    def photo(self, image_id: str) -> api.Image:
        if image_id not in self.samples:
            raise InputError(f"the image {image_id} is not in this copy of the data set")
        return self.samples[image_id].load_image()

    @cached_property
    def samples(self) -> dict[str, Sample]:
        """If no image is here, raises the InputError that says how to get them."""
        if self.dataset is None:
            raise InputError(_NO_IMAGES)
        return {sample.id: sample for sample in self.dataset.samples}

    def _lost(self, score: str, cause: str) -> Floats:
        side = self.outcomes(score)
        wanted = side.causes == CAUSES[cause] if cause else side.causes != Cause.NONE
        return (side.weights - side.credits) * wanted


class Inspector:
    """Inspects runs on installed data sets and the user's `folders`, afresh whenever their files change."""

    def __init__(self, folders: Sequence[Path] = ()) -> None:
        self._folders = folders
        self._recent: dict[Hashable, tuple[Dataset, Hashable, Inspection]] = {}
        self._lock = Lock()

    def inspect(self, run: Run, protocol: str) -> Inspection:
        if run.record.found is None:
            raise InputError(f"{run.label} classified {run.dataset}: it has no boxes to draw")
        key = run.path, run.record.created, protocol
        with self._lock:
            known = self._recent.pop(key, None)
            if known is None or known[0].stamp() != known[1]:
                dataset = self._dataset_of(run)
                known = dataset, dataset.stamp(), Inspection.of_run(run, protocol, dataset)
            self._recent[key] = known
            if len(self._recent) > _KEPT:
                del self._recent[next(iter(self._recent))]
            return known[2]

    def _dataset_of(self, run: Run) -> Dataset:
        """The one with exactly the run's labels; or else, as they have been edited, the nearest one."""
        name, split = run.record.dataset.name, run.record.dataset.split
        # A record's name only ever chooses among the cards: it is never taken for a path.
        named = split is not None and name in card_names()
        if named:
            with suppress(InputError):
                dataset = load_dataset(name, split, download=False)
                if not _relabelled(run, dataset):
                    return dataset
        if recognised := recognise(dict(run.images), self._folders):
            return recognised
        if named:
            return load_dataset(name, split, download=False)

        def likeness(dataset: Dataset) -> tuple[bool, int]:
            changed = set(_relabelled(run, dataset))
            kept = sum(len(dataset.truth[image]) for image in run.record.ids if image not in changed)
            return (dataset.name, dataset.split) == (name, split), kept

        nearest = max(self._own_datasets(), key=likeness, default=None)
        if nearest is None or not any(likeness(nearest)):
            raise InputError(_NO_IMAGES)
        return nearest

    def _own_datasets(self) -> Iterator[Dataset]:
        for folder in self._folders:
            for split in own_card(folder).splits:
                yield load_dataset(folder, split)


def _relabelled(run: Run, dataset: Dataset) -> list[str]:
    truth = dataset.truth
    return [image for image, digest in run.images if image not in truth or truth[image].digest() != digest]
