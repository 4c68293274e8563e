"""A file of gates, which detect or score afresh. Their baselines lie in `gates/` beside the file."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from harness import records
from harness.analysis.leaderboard.runs import Run
from harness.data import card_names, is_installed, load_card, load_dataset
from harness.errors import InputError, unknown_name
from harness.gates.check import GateResult, check
from harness.gates.limits import Limits
from harness.gates.result_files import FOR_ANY_RUN, ReadingOptions, score_files
from harness.plugins.registry import resolve_detector
from harness.protocols import PROTOCOLS, protocol_named, resolve_thresholds
from harness.records import RunRecord
from harness.records.store import slug
from harness.runner.single import run
from harness.support.toml_files import StrictTable, read_tables


class GateTable(Limits, ReadingOptions):
    """One `[[gate]]`."""

    detectors: list[str] = Field(default_factory=list)
    detections: list[str] = Field(default_factory=list)
    images: list[str] | None = Field(None, min_length=1)
    settings: dict[str, Any] = Field(default_factory=dict)
    optional: bool = False

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not self.floors and self.max_drop is None:
            raise ValueError("give min_hmean, min_recall, min_precision or max_drop")
        if bool(self.detectors) == bool(self.detections):
            raise ValueError("give either detectors or detections")
        if self.detections and (self.images or self.settings):
            raise ValueError("images and settings go with detectors")
        for_files = ReadingOptions.model_fields.keys() - FOR_ANY_RUN
        if self.detectors and (misplaced := for_files & self.model_fields_set):
            raise ValueError(f"{min(misplaced)} goes with detections")
        return self


class _File(StrictTable):
    gate: list[GateTable] = Field(min_length=1)


@dataclass(frozen=True)
class Gate:
    subject: str
    """A detector, or the path of result files."""
    table: GateTable
    folder: Path

    @property
    def name(self) -> str:
        table = self.table
        changes = table.settings | table.thresholds
        if table.min_confidence is not None:
            changes["min_confidence"] = table.min_confidence
        subject = " ".join([self.subject, *(f"{key}={value}" for key, value in changes.items())])
        name = f"{subject} on {table.truth}:{table.split}" if table.split else f"{subject} on {table.truth}"
        return f"{name} for {', '.join(table.slices)}" if table.slices else name

    @property
    def baseline(self) -> Path | None:
        return None if self.table.max_drop is None else self.folder / f"{slug(self.name)}.json"

    def check(self, workers: int | None, update: bool = False) -> GateResult:
        """With `update`, a run that passes but for its baseline becomes the baseline."""
        table, path, started = self.table, self.baseline, time.perf_counter()
        if table.optional and not _is_present(table):
            return GateResult(self.name, skipped=f"The data set {table.truth} is not on this machine.")
        if path and not update and not path.is_file():
            raise InputError(f"{self.name} has no baseline {path}: make it with `gate --update-baselines`")
        if table.images:
            present = {sample.id for sample in load_dataset(table.truth, table.split).samples}
            if absent := [image for image in table.images if image not in present]:
                return GateResult(
                    self.name, [f"The data lacks some of the gate's images: {', '.join(absent)}."]
                )
        baseline = Run.of(records.load(path), path) if path and not update else None
        record, warnings = self._record(workers)
        current = Run.of(record)
        # Against itself, a new baseline shows any fault that would make it useless.
        result = check(current, self._limits(), current if path and update else baseline)
        if path and update and not result.problems:
            records.save(record, self.folder).replace(path)
            result.facts.insert(0, f"Wrote the baseline {path}.")
        result.facts += warnings
        result.name, result.seconds = self.name, time.perf_counter() - started
        return result

    def _record(self, workers: int | None) -> tuple[RunRecord, list[str]]:
        table = self.table
        if table.detections:
            return score_files(Path(self.subject), table, table.protocols)
        result = run(
            self.subject,
            table.truth,
            split=table.split,
            ids=table.images,
            settings=table.settings,
            protocols=table.protocols,
            thresholds=table.thresholds,
            min_confidence=table.min_confidence,
            workers=workers,
            results_dir=None,
        )
        return result.record, []

    def _limits(self) -> Limits:
        """Listing images says that they are enough, and giving thresholds that they are meant."""
        table = self.table
        thresholds = resolve_thresholds(table.protocols, table.thresholds)
        labels = [PROTOCOLS[name].label(own) for name, own in thresholds.items()]
        min_images = table.min_images or len(set(table.images or ())) or None
        return table.model_copy(update={"protocols": labels, "min_images": min_images})


def read_gates(path: Path) -> list[Gate]:
    if not path.is_file():
        raise InputError(f"{path}: no such file; write your gates there, or name a RECORD to check")
    gates = []
    for number, table in enumerate(read_tables(path, _File).gate, 1):
        try:
            _check_names(table)
        except InputError as error:
            raise InputError(f"{path}: gate {number}: {error}") from None
        gates += [
            Gate(subject, table, path.parent / "gates") for subject in table.detectors + table.detections
        ]
    baselines = [str(gate.baseline).casefold() for gate in gates if gate.baseline]
    if len(set(baselines)) < len(baselines):
        raise InputError(f"{path}: two gates would share the baseline {max(baselines, key=baselines.count)}")
    return gates


def check_all(gates: Iterable[Gate], workers: int | None, update: bool = False) -> Iterator[GateResult]:
    """Skipping is not passing: if every gate is skipped, a last result fails."""
    statuses = set()
    for gate in gates:
        result = gate.check(workers, update)
        statuses.add(result.status)
        yield result
    if statuses == {"skipped"}:
        problem = (
            "Every gate was skipped, so nothing was checked. Mend the data sets' names, or get the data."
        )
        yield GateResult("at least one gate runs", [problem])


def _check_names(table: GateTable) -> None:
    """Before any detection. A mistyped name in an optional gate would otherwise be skipped for ever."""
    if table.dataset in card_names():
        load_card(table.truth).split(table.split)
    elif table.dataset and "/" not in table.dataset and not Path(table.dataset).exists():
        raise unknown_name("data set or folder", table.dataset, card_names())
    for name in table.protocols:
        protocol_named(name)
    if table.thresholds and not table.protocols:
        raise InputError("name the protocols that the thresholds belong to")
    resolve_thresholds(table.protocols, table.thresholds)
    for detector in table.detectors:
        resolve_detector(detector).settings(table.settings)


def _is_present(table: GateTable) -> bool:
    if table.dataset in card_names():
        return is_installed(table.truth, table.split)
    return Path(table.truth).expanduser().exists()
