"""Run records as boards, comparisons and gates see them: one row of counts an image, by protocol."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from threading import Lock

import numpy as np

from harness import records, statistics
from harness.boxes import Floats, Indices
from harness.errors import InputError, unknown_name
from harness.protocols import protocol_label
from harness.records import RunRecord
from harness.reporting import summary

Images = tuple[tuple[str, str], ...]
"""Each image's id with its ground truth's digest: only equal pairs can be compared."""

REPEATS = ("seed", "fold")
"""Settings that give another training of the same method."""
SHORT = {
    "hmean": "F",
    "precision": "P",
    "recall": "R",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
}


@dataclass(frozen=True, eq=False)
class Run:
    record: RunRecord
    rows: Mapping[str, Floats]
    """Credits or confusions, by the protocol's name with any changed threshold."""
    path: Path | None = None
    reference: bool = False

    @classmethod
    def of(cls, record: RunRecord, path: Path | None = None, reference: bool = False) -> Run:
        try:
            rows = {protocol_label(name, own.thresholds): own.credits for name, own in record.scores.items()}
        except KeyError as error:
            raise InputError(f"{path}: unknown protocol or threshold {error}") from None
        if verdict := record.classification:
            rows = {verdict.protocol: verdict.confusions.astype(np.float64)}
        if not rows or not record.ids:
            raise InputError(f"{path}: the record holds no scores")
        return cls(record, rows, path, reference)

    @classmethod
    def named(cls, name: str, results: Path = records.RESULTS) -> Run:
        """By path, file name or `DETECTOR[@DATASET]`."""
        path = records.find(name, results)
        return cls.of(records.load(path), path)

    @cached_property
    def label(self) -> str:
        return self.record.detector.label

    @cached_property
    def method(self) -> str:
        """The label without the seed and fold."""
        detector = self.record.detector
        changes = {key: value for key, value in detector.overrides.items() if key not in REPEATS}
        return detector.model_copy(update={"overrides": changes}).label

    @cached_property
    def dataset(self) -> str:
        return self.record.dataset.label

    @cached_property
    def images(self) -> Images:
        return tuple(zip(self.record.ids, self.record.truth_digests, strict=True))

    @property
    def metrics(self) -> tuple[str, ...]:
        """The first is the one that ranks."""
        classified = self.record.classification is not None
        return ("accuracy", "balanced_accuracy") if classified else ("hmean", "precision", "recall")

    @property
    def marks(self) -> list[str]:
        """What must be said wherever this run's scores are shown."""
        record = self.record
        failed = [f"{len(record.failures)} failed"] if record.failures else []
        return ["contaminated"] * bool(record.dataset.contamination) + failed

    @property
    def data_notes(self) -> list[str]:
        """What must be said of its data set."""
        dataset = self.record.dataset
        synthetic = ["The images are synthetic: these scores say nothing about real photos."]
        return synthetic * dataset.synthetic + summary.caveats(partly_labelled=dataset.partly_labelled)

    def protocol(self, name: str | None = None) -> str:
        """The key in `rows` for a protocol's name or label; without one, the run's first."""
        for label in self.rows:
            if name in (None, label, label.partition(" ")[0]):
                return label
        raise unknown_name(f"protocol of {self.label} on {self.dataset}", str(name), self.rows)

    def rows_on(self, protocol: str, images: Images) -> Floats:
        return self.rows[protocol][_positions(self.images, images)]


def shared_images(runs: Iterable[Run]) -> Images:
    first, *others = dict.fromkeys(run.images for run in runs)
    common = set(first).intersection(*others)
    return tuple(image for image in first if image in common)


def pooled_scores(totals: Floats) -> dict[str, Floats]:
    """The scores for each of a stack of summed credits or confusions."""
    return (statistics.classification_scores if totals.ndim == 3 else statistics.detection_scores)(totals)


@lru_cache(maxsize=32)
def _positions(own: Images, wanted: Images) -> Indices:
    position = {image: number for number, image in enumerate(own)}
    return np.array([position[image] for image in wanted], dtype=np.intp)


class Library:
    """The reference records and the user's own. Each file is read again only when it changes."""

    def __init__(self, folders: Sequence[Path], reference: bool = True) -> None:
        self._reference = records.reference_folder()
        self._folders = [*folders, self._reference] if reference else folders
        self._known: dict[tuple[Path, int, int], Run | str] = {}
        self._loading = Lock()

    def load(self) -> tuple[list[Run], list[str]]:
        """The runs, newest first, and a message for each damaged file."""
        found: dict[tuple[Path, int, int], Run | str] = {}
        with self._loading:
            for path in records.record_paths(self._folders):
                with suppress(FileNotFoundError):  # Removed since the listing.
                    status = path.stat()
                    key = path, status.st_mtime_ns, status.st_size
                    found[key] = self._known.get(key) or self._read(path)
            self._known = found
        runs = [each for each in found.values() if isinstance(each, Run)]
        damaged = [each for each in found.values() if isinstance(each, str)]
        return sorted(runs, key=lambda run: run.record.created, reverse=True), damaged

    def _read(self, path: Path) -> Run | str:
        try:
            reference = self._reference.is_dir() and path.parent.samefile(self._reference)
            return Run.of(records.load(path), path, reference)
        except InputError as error:
            return str(error)


@cache
def library_of(results: Path) -> Library:
    """One for the whole process."""
    return Library([results])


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
        label = run.label if run.reference else ""
        return run.record.dataset.limited, run.reference, ":" in label, label

    named: dict[str, Run] = {}
    for run in sorted(runs, key=order):
        marks = ["reference"] * run.reference + ["limited"] * run.record.dataset.limited + run.marks
        name = f"{run.label} ({', '.join(marks)})" if marks else run.label
        if name in named:
            name += f" of {run.record.created.astimezone():%Y-%m-%d %H:%M:%S}"
        while name in named:
            name += "'"
        named[name] = run
    return named
