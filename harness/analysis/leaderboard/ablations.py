"""Each variant against its base, over the training seeds that both have, beside the paper's difference."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np

from harness import statistics
from harness.analysis.leaderboard.cohorts import cohorts_of
from harness.analysis.leaderboard.published import bundled_figures
from harness.analysis.leaderboard.runs import SHORT, Images, Run
from harness.errors import InputError
from harness.plugins.registry import detector_names, resolve_detector
from harness.reporting.cells import setting_text, with_range
from harness.reporting.tables import Table
from harness.statistics import Difference

Seeds = dict[str, Run]


@dataclass(frozen=True)
class Ablation:
    variants: Sequence[Run]
    bases: Sequence[Run]
    """One of each for every seed."""
    images: int
    scores: tuple[float, float]
    """The base's and the variant's, as means over the seeds."""
    difference: Difference
    published: float | None

    @property
    def variant(self) -> str:
        return self.variants[0].method

    @property
    def base(self) -> str:
        return self.bases[0].method

    @property
    def change(self) -> str:
        old, new = (side[0].record.detector.settings for side in (self.bases, self.variants))
        return " ".join(f"{key}={setting_text(value)}" for key, value in new.items() if value != old.get(key))

    @property
    def description(self) -> str:
        """The variant in words, if its detector is installed here."""
        if self.base == _plain_label(self.variants[0]):
            return f"{self.base} with {self.change or 'a minimum confidence'}"
        return _description(self.variants[0])

    @property
    def marks(self) -> list[str]:
        return list(dict.fromkeys(mark for run in (*self.variants, *self.bases) for mark in run.marks))

    @property
    def verdict(self) -> str:
        if not self.difference.significant:
            return "no measurable effect"
        return "better" if self.difference.value > 0 else "worse"


def ablations(
    runs: Sequence[Run], dataset: str, protocol: str, search: str = "", top: int | None = None
) -> list[Ablation]:
    """A run with changed settings is set against its plain variant, and a variant against its base.

    `search` is text that the variant's name or description must hold.
    """
    images, methods = _methods(runs, dataset, protocol)
    search, pairs = search.strip().casefold(), []
    for (method, reference), variants in sorted(methods.items()):
        first = next(iter(variants.values()))
        base = _base_label(first)
        if base and search in f"{method} {_description(first)}".casefold():
            bases = methods.get((base, reference)) or methods.get((base, not reference), {})
            pairs.append((bases, variants))
    found = (_contrast(bases, variants, protocol, images) for bases, variants in pairs)
    return list(islice(filter(None, found), top))


def contrast(runs: Sequence[Run], dataset: str, protocol: str, base: str, variant: str) -> Ablation | None:
    """Any two reference methods, if they have been run."""
    images, methods = _methods(runs, dataset, protocol)
    return _contrast(methods.get((base, True), {}), methods.get((variant, True), {}), protocol, images)


def ablation_table(found: Sequence[Ablation], title: str = "") -> Table:
    rows, notes = [], []
    for each in found:
        before, after = each.scores
        rows.append(
            [
                _name(each.variants[0]),
                each.description,
                _name(each.bases[0]),
                each.change,
                f"{100 * after:.2f}",
                f"{100 * before:.2f}",
                with_range(each.difference),
                "" if each.published is None else f"{100 * each.published:+.2f}",
                str(len(each.variants)),
                f"{each.images:,}",
                ", ".join([each.verdict, *each.marks]),
            ]
        )
        if caveat := each.difference.caveat:
            notes.append(f"{each.variant} against {each.base}: {caveat}.")
    run = found[0].bases[0]
    figures = [SHORT[run.metrics[0]], "Base's", "Difference (95% interval)", "Paper's", "Seeds", "Images"]
    header = ["Variant", "Description", "Base", "Change", *figures, "Verdict"]
    keys = [each.variants[0].id for each in found]
    return Table(title, header, rows, "llllrrrrrrl", notes + run.data_notes, keys).without_empty_columns()


def _description(run: Run) -> str:
    detector = run.record.detector
    return _variant_descriptions(detector.name).get(detector.variant, "") if detector.variant else ""


@cache
def _variant_descriptions(detector: str) -> dict[str, str]:
    """Only of installed detectors: a name from a record must not cause any other import."""
    if detector in detector_names():
        with suppress(InputError):
            return {name: each.description for name, each in resolve_detector(detector).kind.variants.items()}
    return {}


def _name(run: Run) -> str:
    return run.method if run.reference else f"{run.method} (yours)"


def _plain_label(run: Run) -> str:
    """Without the settings that the user changed."""
    return run.record.detector.model_copy(update={"overrides": {}, "min_confidence": None}).label


def _base_label(run: Run) -> str | None:
    if (plain := _plain_label(run)) != run.method:
        return plain
    detector = run.record.detector
    return f"{detector.name}:{detector.base}" if detector.base else None


def _methods(
    runs: Sequence[Run], dataset: str, protocol: str
) -> tuple[Images, dict[tuple[str, bool], Seeds]]:
    """The board's images, and the newest run that has them all for each method, origin and seed."""
    cohorts = cohorts_of([run for run in runs if run.dataset == dataset])
    if not cohorts:
        return (), {}
    methods: dict[tuple[str, bool], Seeds] = {}
    for run in runs:
        changes = run.record.detector.overrides
        if run in cohorts[0].runs and protocol in run.rows and "fold" not in changes:
            seeds = methods.setdefault((run.method, run.reference), {})
            seeds.setdefault(str(changes.get("seed", "")), run)
    return cohorts[0].images, methods


def _contrast(bases: Seeds, variants: Seeds, protocol: str, images: Images) -> Ablation | None:
    if not (seeds := sorted(bases.keys() & variants.keys())):
        return None
    before, after = [bases[seed] for seed in seeds], [variants[seed] for seed in seeds]
    name = before[0].metric_set.headline.name
    metrics = before[0].metric_set.only(name)
    rows = [[run.rows_on(protocol, images) for run in side] for side in (before, after)]
    means = [float(np.mean([statistics.scores(each, metrics)[name] for each in side])) for side in rows]
    difference = statistics.paired_test_over_seeds(rows[0], rows[1], metrics=metrics)[name]
    published = _published_difference(before[0], after[0], protocol, name)
    return Ablation(after, before, len(images), (means[0], means[1]), difference, published)


def _published_difference(base: Run, variant: Run, protocol: str, metric: str) -> float | None:
    paper = {
        figure.run: figure.scores[metric]
        for figure in bundled_figures()
        if figure.run and figure.dataset == base.dataset and figure.belongs_under(protocol)
    }
    if base.method in paper and variant.method in paper:
        return paper[variant.method] - paper[base.method]
    return None
