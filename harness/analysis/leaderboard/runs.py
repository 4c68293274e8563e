"""Run records as boards, comparisons and gates see them: one row of counts per image, by protocol."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from harness import records
from harness.analysis.leaderboard.timing import Timing, timing_of
from harness.boxes import Floats, Indices
from harness.errors import InputError, unknown_name
from harness.protocols import PROTOCOLS
from harness.records import RunRecord, Scores
from harness.reporting import summary
from harness.statistics import CLASSIFICATION, DETECTION, Metrics

Images = tuple[tuple[str, str], ...]
"""Each image's id with its ground truth's digest: only equal pairs can be compared."""

REPEATS = ("seed", "fold")
"""Settings that give another training of the same method."""


def headline_first(metrics: Metrics) -> dict[str, str]:
    """Each metric's name with its heading in tables."""
    return {metric.name: metric.short for metric in (metrics.headline, *metrics.members)}


SHORT = headline_first(DETECTION) | headline_first(CLASSIFICATION)


@dataclass(frozen=True, eq=False)
class Run:
    """Here a protocol goes by its label: its name, with any threshold that is not its default."""

    record: RunRecord
    dataset: str
    """The name and split of the data set on whose board it stands."""
    rows: Mapping[str, Floats]
    """Credits or confusions, by protocol."""
    protocol_names: Mapping[str, str]
    metric_set: Metrics
    path: Path | None = None
    reference: bool = False

    @classmethod
    def of(cls, record: RunRecord, path: Path | None = None, reference: bool = False) -> Run:
        rows, names, metrics = {}, {}, DETECTION
        try:
            for name, scores in record.scores.items():
                label = PROTOCOLS[name].label(scores.thresholds)
                rows[label], names[label] = scores.credits, name
        except KeyError as error:
            raise InputError(f"{path}: unknown protocol or threshold {error}") from None
        if task := record.classification:
            rows, names = {task.protocol: task.confusions.astype(np.float64)}, {task.protocol: task.protocol}
            metrics = CLASSIFICATION
        if not rows or not record.ids:
            raise InputError(f"{path}: the record holds no scores")
        return cls(record, record.dataset.label, rows, names, metrics, path, reference)

    @classmethod
    def named(cls, name: str, results: Path = records.RESULTS, prefer_whole: bool = True) -> Run:
        """By path, file name or `DETECTOR[@DATASET]`, as for `records.find`."""
        path = records.find(name, results, prefer_whole)
        return cls.of(records.load(path), path, is_reference_folder(path.parent))

    @cached_property
    def id(self) -> str:
        stem = self.path.stem if self.path else self.label
        return f"reference/{stem}" if self.reference else stem

    @cached_property
    def label(self) -> str:
        return self.record.detector.label

    @cached_property
    def is_repeat(self) -> bool:
        return any(key in self.record.detector.overrides for key in REPEATS)

    @cached_property
    def method(self) -> str:
        """The label without the seed and fold."""
        if not self.is_repeat:
            return self.label
        detector = self.record.detector
        changes = {key: value for key, value in detector.overrides.items() if key not in REPEATS}
        return detector.model_copy(update={"overrides": changes}).label

    @cached_property
    def images(self) -> Images:
        return _paired(tuple(self.record.ids), tuple(self.record.truth_digests))

    @property
    def metrics(self) -> tuple[str, ...]:
        """The first is the one that ranks."""
        return tuple(headline_first(self.metric_set))

    @property
    def marks(self) -> list[str]:
        """What must be said wherever this run's scores are shown."""
        marks = ["contaminated"] if self.record.dataset.contamination else []
        if self.record.failures:
            marks.append(f"{len(self.record.failures)} failed")
        return marks

    @property
    def data_notes(self) -> list[str]:
        """What must be said of its data set."""
        dataset = self.record.dataset
        notes = summary.caveats(partly_labelled=dataset.partly_labelled)
        if dataset.synthetic:
            notes.insert(0, "The images are synthetic: these scores say nothing about real photos.")
        return notes

    @property
    def source(self) -> str:
        if self.reference:
            return "reference"
        return f"{self.record.author or 'yours'}, {self.record.created.astimezone():%Y-%m-%d %H:%M}"

    @property
    def command(self) -> str:
        """The one that reproduces the run; empty if the record is too old to hold it."""
        arguments = self.record.command
        return shlex.join(["python", "-m", "harness", *arguments]) if arguments else ""

    @property
    def settings_origin(self) -> str:
        """How its settings were chosen; empty where the record has none, as for result files."""
        detector = self.record.detector
        if detector.tuning:
            return f"chosen on {detector.tuning.dataset}"
        if detector.overrides.keys() - REPEATS or detector.min_confidence is not None:
            return "set by hand"
        return "defaults" if detector.settings else ""

    @cached_property
    def timing(self) -> Timing | None:
        return timing_of(self.record, self.reference)

    @property
    def seconds(self) -> float | None:
        return self.timing.seconds if self.timing else None

    @property
    def machine(self) -> str:
        """Times are comparable only where this is equal and not empty."""
        return self.timing.machine if self.timing else ""

    def protocol(self, wanted: str | None = None) -> str:
        """`wanted`, or else the run's first. A bare name never stands for changed thresholds."""
        if wanted is None:
            return next(iter(self.rows))
        if wanted in self.rows:
            return wanted
        for label, name in self.protocol_names.items():
            if name == wanted:
                raise InputError(
                    f'{self.label} was scored under {label}, not {wanted}: give --protocol "{label}", '
                    "or score it again with `evaluate --detections RECORD --save NAME`"
                )
        raise unknown_name(f"protocol of {self.label} on {self.dataset}", wanted, self.rows)

    def protocol_name(self, protocol: str) -> str:
        return self.protocol_names[protocol]

    def scores(self, protocol: str) -> Scores | None:
        """What the record holds under a protocol; a classification run has no such part."""
        return self.record.scores.get(self.protocol_names[protocol])

    def positions(self, images: Images) -> Indices:
        return _positions(self.images, images)

    def rows_on(self, protocol: str, images: Images) -> Floats:
        rows = self.rows[protocol]
        return rows if images is self.images else rows[self.positions(images)]


def is_reference_folder(folder: Path) -> bool:
    return folder.resolve() == records.reference_folder().resolve()


def shared_images(runs: Iterable[Run]) -> Images:
    first, *others = dict.fromkeys(run.images for run in runs)
    common = set(first).intersection(*others)
    return tuple(image for image in first if image in common)


@lru_cache(maxsize=64)
def _paired(ids: tuple[str, ...], digests: tuple[str, ...]) -> Images:
    """Cached so that runs on the same images hold one object, which makes comparing them free."""
    return tuple(zip(ids, digests, strict=True))


@lru_cache(maxsize=32)
def _positions(own: Images, wanted: Images) -> Indices:
    position = {image: number for number, image in enumerate(own)}
    return np.array([position[image] for image in wanted], dtype=np.intp)


def datasets_of(runs: Iterable[Run]) -> list[str]:
    """Real photos first, and of those the test splits."""

    def order(run: Run) -> tuple[bool, bool, bool, str]:
        dataset = run.record.dataset
        return run.record.classification is not None, dataset.synthetic, dataset.split != "test", run.dataset

    return [run.dataset for run in sorted({run.dataset: run for run in runs}.values(), key=order)]


def protocols_of(runs: Sequence[Run]) -> list[str]:
    """The data set's own first, as the reference runs or else the oldest run have it."""
    ordered = sorted(runs, key=lambda run: (not run.reference, -len(run.rows), run.record.created))
    return list(dict.fromkeys(protocol for run in ordered for protocol in run.rows))


def by_name(runs: Iterable[Run]) -> dict[str, Run]:
    """A distinct name for each run: the user's own, newest first, and then the reference runs."""

    def order(run: Run) -> tuple[bool, bool, bool, str]:
        has_variant = run.record.detector.variant is not None
        return run.record.dataset.limited, run.reference, has_variant, run.label if run.reference else ""

    named: dict[str, Run] = {}
    for run in sorted(runs, key=order):
        marks = ["reference"] if run.reference else []
        if run.record.dataset.limited:
            marks.append("limited")
        marks += run.marks
        name = f"{run.label} ({', '.join(marks)})" if marks else run.label
        if name in named:
            name += f" of {run.record.created.astimezone():%Y-%m-%d %H:%M:%S}"
        while name in named:
            name += "'"
        named[name] = run
    return named
