"""Carries out a sweep: first any searches for settings, then the runs themselves."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.records import Candidate, RunRecord, Tuning
from harness.runner.evaluation_sets import EvaluationSet
from harness.runner.execute import Runner
from harness.runner.plan import Plan
from harness.runner.request import MIN_CONFIDENCE, Combination, RunRequest
from harness.runner.result import RunResult
from harness.runner.selection import Selection

TUNING_FOLDER = "tuning"
"""Below the results folder, where no board looks."""


def sweep(runner: Runner, requests: Sequence[RunRequest], folder: Path) -> Iterator[RunResult]:
    """Every request is checked before the first starts."""
    for request in requests:
        request.check()
    plans = [runner.plan(request) for request in requests if not request.search]
    searches = [_PlannedSearch.of(request, runner) for request in requests if request.search]

    tried: dict[Hashable, RunRecord] = {}
    candidates = [plan for search in searches for plan in search.candidates]
    for plan, result in runner.execute(candidates, folder / TUNING_FOLDER):
        tried[plan.run_key] = result.record
        yield replace(result, is_candidate=True)
    plans += [runner.plan(search.with_best(tried)) for search in searches]
    for _, result in runner.execute(plans, folder):
        yield result


@dataclass(frozen=True)
class _PlannedSearch:
    request: RunRequest
    combinations: Sequence[Combination]
    candidates: Sequence[Plan]
    """One for each combination."""
    protocol: str

    @classmethod
    def of(cls, request: RunRequest, runner: Runner) -> _PlannedSearch:
        search = request.search
        assert search
        final = runner.plan(request.with_combination(search.combinations[0]))
        protocol = search.protocol or next(iter(final.protocols))
        selection = _apart_from(final.images, search.selection, runner)
        scoring = replace(request.scoring, protocols=(protocol,), slices=())
        on_training = replace(request, selection=selection, scoring=scoring)
        candidates = [runner.plan(on_training.with_combination(each)) for each in search.combinations]
        return cls(request, search.combinations, candidates, protocol)

    def with_best(self, tried: Mapping[Hashable, RunRecord]) -> RunRequest:
        """The highest F wins, and among equals the first."""
        found = [tried[plan.run_key] for plan in self.candidates]
        candidates = [
            Candidate(settings=_values(combination, record), score=record.scores[self.protocol].hmean)
            for combination, record in zip(self.combinations, found, strict=True)
        ]
        scores = [candidate.score for candidate in candidates]
        best = scores.index(max(scores))
        tuning = Tuning(
            dataset=found[best].dataset.label,
            images=len(found[best].ids),
            protocol=self.protocol,
            candidates=candidates,
            chosen=candidates[best].settings,
        )
        return replace(self.request.with_combination(self.combinations[best]), tuning=tuning)


def _values(combination: Combination, record: RunRecord) -> dict[str, Any]:
    """As the detector understood them."""
    values = {key: record.detector.settings[key] for key in combination.settings}
    if combination.min_confidence is not None:
        values[MIN_CONFIDENCE] = combination.min_confidence
    return values


def _apart_from(scored: EvaluationSet, selection: Selection, runner: Runner) -> Selection:
    """The images to tune on, without any that is also scored."""
    training = runner.open(selection)
    if scored.task or training.task:
        raise InputError("settings are tuned by F, so both data sets must be scored by detection")
    name, scored_name = training.info(()).label, scored.info(()).label
    if overlap := scored.info([name]).contamination:
        cause = overlap[0].partition(": ")[2]
        raise InputError(f"cannot tune on {name} and score {scored_name} ({cause}): tune on another split")
    seen = set(scored.content_digests.values())
    apart = [image_id for image_id, digest in training.content_digests.items() if digest not in seen]
    if not apart:
        raise InputError(f"cannot tune on {name}: all its images are also in {scored_name}")
    return (
        selection
        if apart == training.ids
        else Selection(selection.dataset, selection.split, ids=tuple(apart))
    )
