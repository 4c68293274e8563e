"""Whether one run passes: against a floor, a baseline, or both."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from harness import statistics
from harness.analysis.comparison import compare, describe, effects_of, with_range
from harness.analysis.leaderboard.runs import SHORT, Run, shared_images
from harness.errors import InputError
from harness.formats.names import some
from harness.reporting import summary
from harness.reporting.tables import Table

IMAGES_SHOWN = 10
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Limits:
    """In points of F, or of accuracy on a classification task."""

    min_hmean: float | None = None
    max_drop: float | None = None

    def __post_init__(self) -> None:
        for name, value in ("floor", self.min_hmean), ("largest drop", self.max_drop):
            if value is not None and not 0 <= value < math.inf:
                raise InputError(f"the {name} must be a number from 0 up, not {value}")
        if self.min_hmean and self.min_hmean < 1:
            raise InputError(f"the floor is in percent: write {100 * self.min_hmean:g}, not {self.min_hmean}")


@dataclass
class Verdict:
    name: str
    problems: list[str] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    """The images to blame."""
    skipped: str = ""
    """Why."""
    seconds: float = 0.0

    @property
    def status(self) -> str:
        return "failed" if self.problems else "skipped" if self.skipped else "passed"

    @property
    def lines(self) -> list[str]:
        return [self.skipped] if self.skipped else [*self.problems, *self.facts]


def check(run: Run, limits: Limits, baseline: Run | None = None, protocols: Sequence[str] = ()) -> Verdict:
    """Under the baseline's or else the run's first protocol, unless some are named."""
    verdict = Verdict(f"{run.label} on {run.dataset}", _coverage(run, baseline))
    lead = baseline or run
    for protocol in [*map(lead.protocol, protocols)] or [lead.protocol()]:
        if baseline and shared_images([baseline, run]):
            _check_drop(verdict, run, baseline, protocol, limits.max_drop or 0)
        if limits.min_hmean is not None and protocol in run.rows:
            _check_floor(verdict, run, protocol, limits.min_hmean)
    verdict.facts += summary.caveats(run.record.dataset.contamination) + run.data_notes
    return verdict


def _coverage(run: Run, baseline: Run | None) -> list[str]:
    """What no score can make up for."""
    problems = []
    if failures := run.record.failures:
        cause = next(iter(failures.values()))
        problems.append(f"Failed on {len(failures):,} of its images: {some(list(failures))} ({cause}).")
    truth, wanted = dict(run.images), baseline.images if baseline else ()
    if absent := [image for image, _ in wanted if image not in truth]:
        problems.append(f"Lacks {len(absent):,} of the baseline's images: {some(absent)}.")
    if changed := [image for image, digest in wanted if truth.get(image, digest) != digest]:
        problems.append(
            f"Has other ground truth for {len(changed):,} of the baseline's images: {some(changed)}."
        )
    return problems


def _check_drop(verdict: Verdict, run: Run, baseline: Run, protocol: str, max_drop: float) -> None:
    comparison = compare(baseline, run, protocol)
    difference = comparison.differences[comparison.metric]
    before, after = (100 * scores[comparison.metric] for scores in comparison.scores)
    figures = (
        f"{protocol} {SHORT[comparison.metric]} is {after:.2f} on {len(comparison.images):,} images, "
        f"against the baseline's {before:.2f}: {with_range(difference)}"
    )
    if before - after <= max_drop + _ROUNDING:
        verdict.facts.append(f"{figures}; it may drop by {max_drop:g}.")
        return
    verdict.problems.append(f"{figures}, a drop of more than {max_drop:g}.")
    worse = [move for move in comparison.moves if move.effect < 0]
    title = f"Images that got worse under {protocol} ({len(worse[:IMAGES_SHOWN])} of {len(worse):,})"
    verdict.tables.append(comparison.move_table(title, worse[:IMAGES_SHOWN], ["Baseline", "Now"]))


def _check_floor(verdict: Verdict, run: Run, protocol: str, floor: float) -> None:
    rows, metric = run.rows[protocol], run.metrics[0]
    score = 100 * statistics.scores(rows)[metric]
    figures = f"{protocol} {SHORT[metric]} is {score:.2f} on {len(rows):,} images"
    if score >= floor - _ROUNDING:
        verdict.facts.append(f"{figures}; the floor is {floor:g}.")
        return
    verdict.problems.append(f"{figures}, under the floor of {floor:g}.")
    perfect = rows[:, [1] * 4] if rows.ndim == 2 else rows.sum(axis=2, keepdims=True) * np.eye(rows.shape[1])
    gains = effects_of(rows, perfect, metric)
    worst = [each for each in np.argsort(-gains, kind="stable")[:IMAGES_SHOWN] if gains[each] > _ROUNDING]
    lines = [[run.record.ids[each], f"{100 * gains[each]:.2f}", describe(rows[each])] for each in worst]
    header = ["Image", "Points lost", "Credit"]
    verdict.tables.append(Table(f"Images that lose most under {protocol}", header, lines, "lrl"))
