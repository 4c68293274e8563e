"""Carries out runs. A single run is a sweep of one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from rich.console import Console

from harness import records
from harness.errors import InputError
from harness.records import Environment, RunRecord
from harness.reporting.tables import printable
from harness.runner.detection import DetectorPass, detect_all
from harness.runner.evaluation_sets import EvaluationSet, open_set
from harness.runner.journal import Journal, writing_to
from harness.runner.plan import Plan, plan
from harness.runner.pool import Resources
from harness.runner.recording import scored
from harness.runner.request import RunRequest
from harness.runner.result import RunResult
from harness.runner.selection import Selection

Finished = dict[str | None, tuple[RunRecord, Path]]
"""By the record's key."""


class Runner:
    """One command's runs. Their journals stay until its `with` block ends, so that all of it can resume."""

    def __init__(
        self, resources: Resources, *, fresh: bool = False, skip_finished: bool = False, quiet: bool = False
    ) -> None:
        self._resources, self._fresh, self._skip_finished = resources, fresh, skip_finished
        self._console = Console(
            stderr=True, quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True
        )
        self._opened: dict[Selection, EvaluationSet] = {}
        self._distinct: dict[object, EvaluationSet] = {}
        self._journals: list[Journal] = []
        self._versions = records.current_environment().versions

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error is None:
            for journal in self._journals:
                journal.discard()

    def open(self, selection: Selection) -> EvaluationSet:
        """One object for the same images, however they were asked for."""
        if selection not in self._opened:
            new = open_set(selection)
            contents = new.identity, new.labels_digest, *new.content_digests.items()
            self._opened[selection] = self._distinct.setdefault(contents, new)
        return self._opened[selection]

    def plan(self, request: RunRequest) -> Plan:
        return plan(request, self.open(request.selection))

    def execute(self, plans: Sequence[Plan], folder: Path | None) -> Iterator[tuple[Plan, RunResult]]:
        """Without a `folder` for the records, nothing is read or written."""
        finished = _finished_runs(folder) if folder and self._skip_finished else {}
        for images, own in _by_set(_merged(plans)).items():
            for warning in images.warnings:
                self._say(f"warning: {warning}")
            passes = []
            for alike in _by_detection(own):
                journal = self._journal(alike[0], folder)
                waiting = [each for each in alike if not self._is_reusable(each, finished)]
                yield from ((each, _reused(each, finished)) for each in alike if each not in waiting)
                if waiting:
                    passes.append(self._start(waiting, journal))
            if passes:
                environment = detect_all(images, passes, self._resources, self._console)
                yield from self._finish(passes, environment, folder, finished)

    def _journal(self, plan: Plan, folder: Path | None) -> Journal | None:
        if folder is None:
            return None
        self._journals.append(Journal(folder, plan.detection_key, self._fresh))
        return self._journals[-1]

    def _is_reusable(self, plan: Plan, finished: Finished) -> bool:
        if self._fresh or not plan.detector.declares_files or plan.key not in finished:
            return False
        record, _ = finished[plan.key]
        return record.environment.versions == self._versions  # A cluster's may differ from ours.

    def _start(self, plans: Sequence[Plan], journal: Journal | None) -> DetectorPass:
        started = DetectorPass(plans, journal)
        if started.detector.spec.batch_size < plans[0].request.batch_size:
            self._say(f"warning: {started.label} takes one image at a time, so --batch-size has no effect")
        if self._fresh and journal and started.results:
            self._say(
                f"{started.label}: a --fresh run was interrupted; to start again, delete {journal.pattern}"
            )
        return started

    def _finish(
        self,
        passes: Sequence[DetectorPass],
        environment: Environment,
        folder: Path | None,
        finished: Finished,
    ) -> Iterator[tuple[Plan, RunResult]]:
        """A run that can't be scored stops the command only when the others have been saved."""
        errors = []
        for each in passes:
            if notes := [note for result in each.results.values() for note in result.warnings]:
                others = f" (and {len(notes) - 1} more)" if len(notes) > 1 else ""
                self._say(f"warning: {each.label}: {notes[0]}{others}")
            for own in each.plans:
                try:
                    result = scored(own, each.results, environment, folder)
                except InputError as error:
                    errors.append(error)
                    continue
                earlier = finished.get(own.key)
                if earlier and not each.detected and _same_results(earlier[0], result.record):
                    yield own, _reused(own, finished)  # This command saved it before it was interrupted.
                elif folder:
                    with writing_to(folder):
                        path = records.save(result.record, folder)
                    yield own, replace(result, path=path)
                else:
                    yield own, result
        if errors:
            raise errors[0]

    def _say(self, message: str) -> None:
        self._console.print(printable(message))


def _finished_runs(folder: Path) -> Finished:
    """The newest for each key."""
    found, _ = records.load_all([folder])
    oldest_first = sorted(found, key=lambda path: found[path].created)
    return {found[path].key: (found[path], path) for path in oldest_first if not found[path].failures}


def _reused(plan: Plan, finished: Finished) -> RunResult:
    record, path = finished[plan.key]
    scorings = plan.images.scorings_of(record, plan.protocols)
    return RunResult(record, path, scorings, plan.request.scoring.slices, skipped=True)


def _same_results(first: RunRecord, second: RunRecord) -> bool:
    return first.found == second.found and first.classification == second.classification


def _merged(plans: Iterable[Plan]) -> list[Plan]:
    """Plans that differ only in their protocols become one."""
    merged: dict[object, Plan] = {}
    for each in plans:
        earlier = merged.get(each.run_key, each)
        merged[each.run_key] = replace(each, protocols={**earlier.protocols, **each.protocols})
    return list(merged.values())


def _by_set(plans: Iterable[Plan]) -> dict[EvaluationSet, list[Plan]]:
    groups: dict[EvaluationSet, list[Plan]] = {}
    for each in plans:
        groups.setdefault(each.images, []).append(each)
    return groups


def _by_detection(plans: Iterable[Plan]) -> list[list[Plan]]:
    groups: dict[str, list[Plan]] = {}
    for each in plans:
        groups.setdefault(each.detection_key, []).append(each)
    return list(groups.values())
