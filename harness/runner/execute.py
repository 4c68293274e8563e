"""Carries out runs. A single run is a sweep of one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from harness import records
from harness.errors import InputError
from harness.reporting.tables import printable
from harness.runner.identity import without_folders
from harness.runner.jobs import Job, Outcome
from harness.runner.journal import Journal, writing_to
from harness.runner.plan import Plan, Request, plan
from harness.runner.pool import Resources
from harness.runner.result import RunResult
from harness.runner.subjects import Selection, Subjects


def execute(
    requests: Sequence[Request],
    resources: Resources,
    results: Path | None,
    *,
    resume: bool = True,
    skip_finished: bool = False,
    quiet: bool = False,
) -> Iterator[RunResult]:
    """Every request is checked before the first starts. Without `results`, nothing is read or written."""
    console = Console(stderr=True, quiet=quiet, markup=False, emoji=False, highlight=False, soft_wrap=True)
    groups = _plans_by_data(requests)
    earlier = records.load_all([results])[0] if results and skip_finished else {}
    finished = {record.key: path for path, record in earlier.items() if not record.failures}
    for subjects, plans in groups.items():
        for warning in subjects.warnings:
            console.print(printable(f"warning: {warning}"))
        runs = []
        for each in plans:
            if path := finished.get(each.key):
                yield RunResult(earlier[path], path, skipped=True)
            else:
                runs.append(_Run(each, results, resume))
        if reused := sum(len(run.outcomes) for run in runs):
            console.print(f"resuming: {reused} of {len(runs) * len(subjects.ids)} images are done already")
        environment = _detect(subjects, runs, resources, console)
        for run in runs:
            if repairs := [warning for outcome in run.outcomes.values() for warning in outcome.warnings]:
                others = f" (and {len(repairs) - 1} more like it)" * (len(repairs) > 1)
                console.print(printable(f"warning: {run.plan.detector.label}: {repairs[0]}{others}"))
            yield run.finish(environment)


def _plans_by_data(requests: Sequence[Request]) -> dict[Subjects, list[Plan]]:
    """Requests that differ only in their protocols become one run."""
    for request in requests:
        request.check()
    opened: dict[Selection, Subjects] = {}
    distinct: dict[object, Subjects] = {}
    groups: dict[Subjects, dict[str, Plan]] = {}
    for request in requests:
        if request.selection not in opened:
            new = request.selection.open()
            same = new.identity, *new.ids, *new.content_digests, *new.truth_digests
            opened[request.selection] = distinct.setdefault(same, new)
        each = plan(request, opened[request.selection])
        plans = groups.setdefault(each.subjects, {})
        protocols = {**plans.get(each.work_key, each).protocols, **each.protocols}
        plans[each.work_key] = replace(each, protocols=protocols)
    return {subjects: list(plans.values()) for subjects, plans in groups.items()}


class _Run:
    def __init__(self, plan: Plan, results: Path | None, resume: bool) -> None:
        self.plan, self.results = plan, results
        self.journal = Journal(results, plan.work_key) if results else None
        self.contents = dict(zip(plan.subjects.ids, plan.subjects.content_digests, strict=True))
        if self.journal and not resume:
            self.journal.discard()  # Or resuming this run would bring back what it was told to forget.
        earlier = self.journal.read() if self.journal else {}
        self.outcomes = {image[0]: earlier[image] for image in self.contents.items() if image in earlier}

    def add(self, image_id: str, outcome: Outcome) -> None:
        self.outcomes[image_id] = outcome
        if self.journal:
            self.journal.add(image_id, self.contents[image_id], outcome)

    def finish(self, environment: records.Environment) -> RunResult:
        plan, subjects = self.plan, self.plan.subjects
        outcomes = [self.outcomes[image_id] for image_id in subjects.ids]
        verdict, scorings = subjects.verdict(outcomes, plan.protocols)
        failures = {key: failure for key in subjects.ids if (failure := self.outcomes[key].failure)}
        record = records.RunRecord(
            key=plan.key,
            detector=plan.detector,
            dataset=subjects.info(plan.detector.training_sets),
            environment=environment,
            seconds_per_image=sum(outcome.wall for outcome in outcomes) / len(outcomes),
            failures=without_folders(failures),
            ids=subjects.ids,
            truth_digests=subjects.truth_digests,
            seconds=np.round([outcome.seconds for outcome in outcomes], 4),
            **verdict,
        )
        if not (self.results and self.journal):
            return RunResult(record, None, scorings)
        with writing_to(self.results):
            path = records.save(record, self.results)
        self.journal.discard()
        return RunResult(record, path, scorings)


def _detect(
    subjects: Subjects, runs: Sequence[_Run], resources: Resources, console: Console
) -> records.Environment:
    """Takes each image once through all the runs that lack it. Returns where that was done."""
    lacking = {
        key: waiting for key in subjects.ids if (waiting := [r for r in runs if key not in r.outcomes])
    }
    if not lacking:
        return records.current_environment()

    def jobs() -> Iterator[tuple[str, Job]]:
        for image_id, waiting in lacking.items():
            try:
                subject = subjects.subject(image_id)
            except InputError as error:
                deliver(image_id, [Outcome(failure=str(error))] * len(waiting))
            else:
                yield image_id, Job(subject, [run.plan.recipe for run in waiting])

    def deliver(image_id: str, outcomes: Sequence[Outcome]) -> None:
        for run, outcome in zip(lacking[image_id], outcomes, strict=True):
            run.add(image_id, outcome)
        advance()

    who = runs[0].plan.detector.label if len(runs) == 1 else f"{len(runs)} runs"
    title = printable(f"{who} on {subjects.identity[0]}")
    with resources.open(len(lacking)) as pool, _progress(console, title, len(lacking)) as advance:
        for image_id, outcomes in pool.outcomes(jobs()):
            deliver(image_id, outcomes)
        return pool.environment.model_copy(update={"workers": pool.size()})


@contextmanager
def _progress(console: Console, title: str, total: int) -> Iterator[Callable[[], None]]:
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    with Progress(*columns, console=console, redirect_stdout=False, refresh_per_second=4) as progress:
        yield partial(progress.advance, progress.add_task(title, total=total))
