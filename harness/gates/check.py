"""Whether one run passes: against floors, a baseline, or both."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from harness.analysis.comparison import Contrast, compare, effects_of
from harness.analysis.leaderboard.runs import Run, shared_images
from harness.analysis.parts import Part, slices_of, whole
from harness.errors import InputError, unknown_name
from harness.formats.names import some
from harness.gates.limits import Limits
from harness.reporting import summary
from harness.reporting.cells import with_range
from harness.reporting.tables import Table, out_of
from harness.statistics import CLASSIFICATION

IMAGES_SHOWN = 10
_ROUNDING = 1e-9
_T = TypeVar("_T")


@dataclass
class GateResult:
    name: str
    problems: list[str] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    """The images to blame."""
    skipped: str = ""
    """The reason, if it was."""
    seconds: float = 0.0
    record: str | None = None
    baseline: str | None = None
    images: int = 0

    @property
    def status(self) -> str:
        if self.problems:
            return "failed"
        return "skipped" if self.skipped else "passed"

    @property
    def lines(self) -> list[str]:
        return [self.skipped] if self.skipped else [*self.problems, *self.facts]


def check(run: Run, limits: Limits, baseline: Run | None = None) -> GateResult:
    result = GateResult(f"{run.label} on {run.dataset}", images=len(run.images))
    result.record = str(run.path) if run.path else None
    result.problems += _run_problems(run, limits)
    if baseline:
        result.baseline = str(baseline.path) if baseline.path else None
        result.problems += _baseline_problems(run, baseline, limits)
    for protocol in _protocols(run, baseline, limits):
        if baseline and shared_images([baseline, run]):
            for contrast in _contrasts(baseline, run, protocol, limits):
                _check_drop(result, contrast, protocol, limits.max_drop or 0)
        for part in _parts(run, protocol, limits):
            for metric, floor in limits.floors.items():
                _check_floor(result, part, protocol, metric, floor)
    result.facts.append(_identity("Checked", run))
    if baseline:
        result.facts.append(_identity("Baseline", baseline))
    result.facts += summary.caveats(run.record.dataset.contamination) + run.data_notes
    return result


def _protocols(run: Run, baseline: Run | None, limits: Limits) -> list[str]:
    """Those named, or else the baseline's or the run's first. Changed thresholds must be asked for."""
    if not limits.protocols:
        lead = baseline or run
        first = lead.protocol()
        return [run.protocol(lead.protocol_name(first) if limits.floors else first)]
    return [run.protocol(wanted) for wanted in limits.protocols]


def _identity(role: str, run: Run) -> str:
    images = out_of(len(run.images), run.record.dataset.expected)
    if run.path is None:
        return f"{role}: {run.label}, scored just now on {images} images."
    return f"{role}: {run.path}, made {run.record.created.astimezone():%Y-%m-%d %H:%M}, on {images} images."


def _failures(run: Run) -> str:
    failures = run.record.failures
    return f"{len(failures):,} of its images: {some(list(failures))} ({next(iter(failures.values()))})"


def _advice(images: int) -> str:
    return f"To gate on part of a set, say so with --min-images {images}, or min_images in a gates file."


def _run_problems(run: Run, limits: Limits) -> list[str]:
    """What no score can make up for."""
    problems = [f"Failed on {_failures(run)}."] if run.record.failures else []
    images, dataset = len(run.images), run.record.dataset
    if limits.min_images is not None:
        if images < limits.min_images:
            problems.append(f"Covers {images:,} images, and must cover {limits.min_images:,}.")
    elif images < dataset.expected:
        cause = "it was limited" if dataset.limited else "the others were absent"
        problems.append(f"Covers only {images:,} of {dataset.expected:,} images: {cause}. {_advice(images)}")
    return problems


def _baseline_problems(run: Run, baseline: Run, limits: Limits) -> list[str]:
    problems = []
    if baseline.record.failures:
        problems.append(f"The baseline is no standard to keep, for it failed on {_failures(baseline)}.")
    truth, wanted = dict(run.images), dict(baseline.images)
    if absent := [image for image in wanted if image not in truth]:
        problems.append(f"Lacks {len(absent):,} of the baseline's images: {some(absent)}.")
    if changed := [image for image, digest in wanted.items() if truth.get(image, digest) != digest]:
        problems.append(
            f"Has other ground truth for {len(changed):,} of the baseline's images: {some(changed)}."
        )
    # A reference record's images are those of its board, so they are enough.
    needed = len(wanted) if baseline.reference else len(truth)
    if len(wanted) < (limits.min_images or needed):
        problems.append(
            f"The baseline covers only {len(wanted):,} of the {max(len(truth), limits.min_images or 0):,} "
            f"images: make it again. {_advice(len(wanted))}"
        )
    return problems


def _parts(run: Run, protocol: str, limits: Limits) -> list[Part]:
    if not limits.slices:
        return [whole(run, protocol, run.images)]
    parts = []
    for key, _, label in (wanted.partition("=") for wanted in limits.slices):
        parts += _chosen(slices_of(run, protocol, run.images, key), key, label)
    return parts


def _contrasts(baseline: Run, run: Run, protocol: str, limits: Limits) -> list[Contrast]:
    comparison = compare(baseline, run, protocol)
    if not limits.slices:
        return [comparison.overall]
    contrasts = []
    for key, _, label in (wanted.partition("=") for wanted in limits.slices):
        contrasts += _chosen(comparison.slices(key), key, label)
    return contrasts


def _chosen(slices: Mapping[str, _T], key: str, label: str) -> list[_T]:
    if not slices or (label and label not in slices):
        raise unknown_name(f"slice by {key} among these words", label, slices)
    return [slices[label]] if label else list(slices.values())


def _subject(part: Part, protocol: str, heading: str, score: float) -> str:
    if part.slice:
        return f"{protocol} {heading} for {part.slice} is {score:.2f} on {part.images_with_words:,} images"
    return f"{protocol} {heading} is {score:.2f} on {len(part.ids):,} images"


def _scope(part: Part, protocol: str) -> str:
    return f"under {protocol}, for {part.slice}" if part.slice else f"under {protocol}"


def _check_drop(result: GateResult, contrast: Contrast, protocol: str, max_drop: float) -> None:
    part, metric = contrast.second, contrast.second.metrics.headline
    before, after = (100 * scores[metric.name] for scores in contrast.scores)
    subject = _subject(part, protocol, metric.short, after)
    figures = f"{subject}, against the baseline's {before:.2f}: {with_range(contrast.difference)}"
    if before == 0 and part.slice is None:
        result.problems.append(f"{figures}. No run can fall below a baseline of 0: make it again.")
    elif before - after <= max_drop + _ROUNDING:
        result.facts.append(f"{figures}; it may drop by {max_drop:g}.")
    else:
        result.problems.append(f"{figures}, a drop of more than {max_drop:g}.")
        worse = [move for move in contrast.moves if move.effect < 0]
        shown = worse[:IMAGES_SHOWN]
        title = f"Images that got worse {_scope(part, protocol)} ({len(shown)} of {len(worse):,})"
        result.tables.append(contrast.move_table(title, shown, ["Baseline", "Now"]))


def _check_floor(result: GateResult, part: Part, protocol: str, name: str, floor: float) -> None:
    if part.metrics is CLASSIFICATION and name == "hmean":
        name = CLASSIFICATION.headline.name
    if name not in part.scores:
        raise InputError(
            f"{part.slice or protocol} has no {name} to put a floor on, only {', '.join(part.scores)}"
        )
    metrics, score = part.metrics.only(name), 100 * part.scores[name]
    figures = _subject(part, protocol, metrics.headline.short, score)
    if score >= floor - _ROUNDING:
        result.facts.append(f"{figures}; the floor is {floor:g}.")
        return
    result.problems.append(f"{figures}, under the floor of {floor:g}.")
    if metrics.perfect is None:
        return
    gains = effects_of(part.rows, metrics.perfect(part.rows), metrics)
    worst = [each for each in np.argsort(-gains, kind="stable")[:IMAGES_SHOWN] if gains[each] > _ROUNDING]
    rows = [[part.ids[each], f"{100 * gains[each]:.2f}", metrics.row_text(part.rows[each])] for each in worst]
    title = f"Images that lose most {metrics.headline.short} {_scope(part, protocol)}"
    result.tables.append(Table(title, ["Image", "Points lost", "Credit"], rows, "lrl"))
