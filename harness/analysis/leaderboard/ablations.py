"""Each variant against its base, over the training seeds that both have, beside the paper's difference."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from harness import statistics
from harness.analysis.comparison import setting_text, with_range
from harness.analysis.leaderboard.published import published_on
from harness.analysis.leaderboard.runs import SHORT, Run, shared_images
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
    def verdict(self) -> str:
        if not self.difference.significant:
            return "no measurable effect"
        return "better" if self.difference.value > 0 else "worse"


def ablations(
    runs: Sequence[Run], dataset: str, protocol: str, search: str = "", top: int | None = None
) -> list[Ablation]:
    """A run with changed settings is set against its plain variant, and a variant against its base."""
    methods = _methods(runs, dataset, protocol)
    pairs = []
    for (method, reference), variants in sorted(methods.items()):
        detector = next(iter(variants.values())).record.detector
        plain = detector.model_copy(update={"overrides": {}}).label
        base = plain if plain != method else detector.base and f"{detector.name}:{detector.base}"
        if base and search.strip().casefold() in method.casefold():
            pairs.append((methods.get((base, reference)) or methods.get((base, not reference), {}), variants))
    return list(islice(filter(None, (_contrast(*pair, protocol) for pair in pairs)), top))


def contrast(runs: Sequence[Run], dataset: str, protocol: str, base: str, variant: str) -> Ablation | None:
    """Any two reference methods, if they have been run."""
    methods = _methods(runs, dataset, protocol)
    return _contrast(methods.get((base, True), {}), methods.get((variant, True), {}), protocol)


def ablation_table(found: Sequence[Ablation], title: str = "") -> Table:
    rows = [
        [
            each.variant + " (yours)" * (not each.variants[0].reference),
            each.base + " (yours)" * (not each.bases[0].reference),
            each.change,
            *(f"{100 * score:.2f}" for score in reversed(each.scores)),
            with_range(each.difference),
            "" if each.published is None else f"{100 * each.published:+.2f}",
            str(len(each.variants)),
            f"{each.images:,}",
            ", ".join(
                [each.verdict, *{mark: 0 for run in (*each.variants, *each.bases) for mark in run.marks}]
            ),
        ]
        for each in found
    ]
    run = found[0].bases[0]
    metric = SHORT[run.metrics[0]]
    figures = [metric, "Base's", "Difference (95% interval)", "Paper's", "Seeds", "Images"]
    header = ["Variant", "Base", "Change", *figures, "Verdict"]
    return Table(title, header, rows, "lllrrrrrrl", run.data_notes).without_empty_columns()


def _methods(runs: Sequence[Run], dataset: str, protocol: str) -> dict[tuple[str, bool], Seeds]:
    """The newest whole run for each method, origin and seed."""
    methods: dict[tuple[str, bool], Seeds] = {}
    for run in runs:
        changes = run.record.detector.overrides
        whole = not run.record.dataset.limited and "fold" not in changes
        if whole and run.dataset == dataset and protocol in run.rows:
            methods.setdefault((run.method, run.reference), {}).setdefault(str(changes.get("seed", "")), run)
    return methods


def _contrast(bases: Seeds, variants: Seeds, protocol: str) -> Ablation | None:
    if not (seeds := sorted(bases.keys() & variants.keys())):
        return None
    before, after = ([side[seed] for seed in seeds] for side in (bases, variants))
    if not (images := shared_images([*before, *after])):
        return None
    metric = before[0].metrics[0]
    rows = [[run.rows_on(protocol, images) for run in side] for side in (before, after)]
    first, second = (float(np.mean([statistics.scores(each)[metric] for each in side])) for side in rows)
    paper = {figure.run: figure.scores[metric] for figure in published_on(before[0].dataset, protocol)}
    old, new = (paper.get(side[0].method) for side in (before, after))
    difference = statistics.paired_test_over_seeds(rows[0], rows[1])[metric]
    return Ablation(
        after, before, len(images), (first, second), difference, new - old if old and new else None
    )
