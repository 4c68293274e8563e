"""Which runs can be ranked together, their order, and their statistical ties."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness import statistics
from harness.analysis.leaderboard.published import Published, published_on
from harness.analysis.leaderboard.runs import REPEATS, Images, Run, pooled_scores, shared_images
from harness.boxes import Floats

EXTRAS = {
    "ablations": "variants that change another in one respect",
    "seeds": "the same method trained with another seed or fold",
    "earlier": "older runs of a detector that has run again since",
}
MIN_SHARED = 0.5
"""A run is ranked apart if it would leave the others less than this share of their images."""


@dataclass(frozen=True)
class Entry:
    run: Run
    rows: Floats
    scores: dict[str, float]

    @cached_property
    def interval(self) -> statistics.Interval:
        return statistics.intervals(self.rows)[self.run.metrics[0]]


@dataclass(frozen=True)
class Ranking:
    """Runs on the images that they share, the best first."""

    images: Images
    entries: Sequence[Entry]

    def ranks(self, top: int | None = None) -> list[tuple[int, bool]]:
        """The rank of each of the first entries, and whether it is shared.

        Going down, a run takes the rank above until one differs measurably from that rank's best run.
        """
        leaders: list[int] = []
        for place, entry in enumerate(self.entries[: top and top + 1]):
            if leaders:
                differences = statistics.paired_test(self.entries[leaders[-1]].rows, entry.rows)
                place = place if differences[entry.run.metrics[0]].significant else leaders[-1]
            leaders.append(place)
        sizes = Counter(leaders)
        return [(leader + 1, sizes[leader] > 1) for leader in leaders[:top]]


@dataclass(frozen=True)
class Board:
    dataset: str
    protocol: str
    rankings: Sequence[Ranking]
    """The main one, then any on other ground truth or too few of its images."""
    limited: Sequence[Entry]
    """Each on its own images."""
    published: Sequence[Published]
    hidden: Counter[str]
    """How many runs each of `EXTRAS` would add."""
    unscored: int
    """Runs on this data set that lack this protocol."""

    @property
    def entries(self) -> list[Entry]:
        return [*(entry for ranking in self.rankings for entry in ranking.entries), *self.limited]


def build_board(
    runs: Sequence[Run], dataset: str, protocol: str, include: Collection[str] = (), search: str = ""
) -> Board:
    """`runs` come newest first. `include` names `EXTRAS`, and `search` is text that a name must hold."""
    search = search.strip().casefold()
    runs = [run for run in runs if run.dataset == dataset and search in run.label.casefold()]
    scored = [run for run in runs if protocol in run.rows]
    extras = _extras(scored)
    shown = [run for run in scored if extras[run].issubset(include)]
    whole = [run for run in shown if not run.record.dataset.limited]
    figures = [
        figure
        for figure in published_on(dataset, protocol)
        if ("ablations" in include or not figure.ablation)
        and search in f"{figure.method} {figure.run}".casefold()
    ]
    return Board(
        dataset,
        protocol,
        [_rank(cohort, protocol) for cohort in _cohorts(whole)],
        [
            Entry(run, run.rows[protocol], statistics.scores(run.rows[protocol]))
            for run in shown
            if run.record.dataset.limited
        ],
        sorted(figures, key=lambda figure: -figure.scores.get("hmean", figure.scores.get("accuracy", 0))),
        Counter(extra for kinds in extras.values() for extra in kinds.difference(include)),
        len(runs) - len(scored),
    )


def _extras(runs: Sequence[Run]) -> dict[Run, set[str]]:
    """Under which of `EXTRAS` each run falls."""
    extras: dict[Run, set[str]] = {}
    labels: dict[tuple[str, bool, Images], set[str]] = {}
    for run in sorted(runs, key=lambda run: any(key in run.record.detector.overrides for key in REPEATS)):
        seen = labels.setdefault((run.method, run.reference, run.images), set())
        extras[run] = {"earlier"} if run.label in seen else {"seeds"} if seen else set()
        seen.add(run.label)
        # A classification task exists to compare variants.
        if run.record.detector.base and not run.record.classification:
            extras[run].add("ablations")
    return extras


def _cohorts(runs: Sequence[Run]) -> list[list[Run]]:
    """Groups that agree on every image's ground truth, and share most of their images."""
    alike: dict[Images, list[Run]] = {}
    for run in runs:
        alike.setdefault(run.images, []).append(run)
    cohorts: list[tuple[dict[str, str], set[tuple[str, str]], list[Run]]] = []
    for images, group in sorted(alike.items(), key=lambda item: -len(item[0])):
        for truth, shared, members in cohorts:
            agrees = all(truth.get(image, digest) == digest for image, digest in images)
            if agrees and len(shared.intersection(images)) >= MIN_SHARED * len(members[0].images):
                truth.update(images)
                shared.intersection_update(images)
                members += group
                break
        else:
            cohorts.append((dict(images), set(images), group))
    groups = [members for _, _, members in cohorts]
    return sorted(groups, key=lambda group: (not any(run.reference for run in group), -len(group)))


def _rank(runs: Sequence[Run], protocol: str) -> Ranking:
    images, metrics = shared_images(runs), runs[0].metrics
    rows = [run.rows_on(protocol, images) for run in runs]
    scores = pooled_scores(np.array([each.sum(axis=0) for each in rows]))
    entries = [
        Entry(run, rows[place], {name: float(scores[name][place]) for name in metrics})
        for place, run in enumerate(runs)
    ]
    return Ranking(images, sorted(entries, key=lambda entry: (-entry.scores[metrics[0]], entry.run.label)))
