"""A file of gates, each of which detects afresh. Their baselines lie in `gates/` beside the file."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field, model_validator

from harness import records
from harness.analysis.inspection import is_present
from harness.analysis.leaderboard.runs import Run
from harness.data import card_names, load_card, load_dataset
from harness.errors import InputError, unknown_name
from harness.gates.check import Limits, Verdict, check
from harness.plugins.registry import resolve_detector
from harness.records.store import slug
from harness.runner.single import run
from harness.support.toml_files import StrictTable, read_tables


class _Entry(StrictTable):
    detectors: list[str] = Field(min_length=1)
    dataset: str = Field(min_length=1)
    split: str | None = None
    images: list[str] | None = Field(None, min_length=1)
    settings: dict[str, Any] = Field(default_factory=dict)
    protocols: list[str] = Field(default_factory=list)
    min_hmean: float | None = None
    max_drop: float | None = None
    optional: bool = False

    @model_validator(mode="after")
    def _can_fail(self) -> _Entry:
        if self.min_hmean is None and self.max_drop is None:
            raise ValueError("give min_hmean, max_drop or both")
        return self


class _File(StrictTable):
    gate: list[_Entry] = Field(min_length=1)


@dataclass(frozen=True)
class Gate:
    detector: str
    entry: _Entry
    limits: Limits
    folder: Path

    @property
    def name(self) -> str:
        entry = self.entry
        detector = " ".join([self.detector, *(f"{key}={value}" for key, value in entry.settings.items())])
        return f"{detector} on {':'.join(filter(None, [entry.dataset, entry.split]))}"

    @property
    def baseline(self) -> Path | None:
        return None if self.limits.max_drop is None else self.folder / f"{slug(self.name)}.json"

    def check(self, workers: int | None, update: bool = False) -> Verdict:
        """With `update`, a run that passes but for its baseline becomes the baseline."""
        entry, path, started = self.entry, self.baseline, time.perf_counter()
        if entry.optional and not is_present(entry.dataset, entry.split):
            return Verdict(self.name, skipped=f"The data set {entry.dataset} is not on this machine.")
        if path and not update and not path.is_file():
            raise InputError(f"{self.name} has no baseline {path}: make it with `gate --update-baselines`")
        if entry.images:
            present = {sample.id for sample in load_dataset(entry.dataset, entry.split).samples}
            if absent := [image for image in entry.images if image not in present]:
                return Verdict(self.name, [f"The data lacks some of the gate's images: {', '.join(absent)}."])
        baseline = Run.of(records.load(path), path) if path and not update else None
        record = run(
            self.detector,
            entry.dataset,
            split=entry.split,
            ids=entry.images,
            settings=entry.settings,
            protocols=entry.protocols,
            workers=workers,
            results_dir=None,
        ).record
        verdict = check(Run.of(record), self.limits, baseline, entry.protocols)
        if path and update and not verdict.problems:
            records.save(record, self.folder).replace(path)
            protocol, scores = next(iter(record.scores.items()), ("", None))
            figure = f" ({protocol} F {100 * scores.hmean:.2f})" if scores else ""
            verdict.facts.insert(0, f"Wrote the baseline {path}{figure}.")
        verdict.name, verdict.seconds = self.name, time.perf_counter() - started
        return verdict


def read_gates(path: Path) -> list[Gate]:
    if not path.is_file():
        raise InputError(f"{path}: no such file; write your gates there, or name a RECORD to check")
    gates = list(_gates(path))
    baselines = [str(gate.baseline).casefold() for gate in gates if gate.baseline]
    if len(set(baselines)) < len(baselines):
        raise InputError(f"{path}: two gates would share the baseline {max(baselines, key=baselines.count)}")
    return gates


def _gates(path: Path) -> Iterator[Gate]:
    for number, entry in enumerate(read_tables(path, _File).gate, 1):
        try:
            if entry.dataset in card_names():
                load_card(entry.dataset).split(entry.split)
            elif "/" not in entry.dataset and not Path(entry.dataset).exists():
                # A mistyped name would otherwise be skipped for ever as absent.
                raise unknown_name("data set or folder", entry.dataset, card_names())
            for detector in entry.detectors:
                resolve_detector(detector).settings(entry.settings)
                yield Gate(detector, entry, Limits(entry.min_hmean, entry.max_drop), path.parent / "gates")
        except InputError as error:
            raise InputError(f"{path}: gate {number}: {error}") from None
