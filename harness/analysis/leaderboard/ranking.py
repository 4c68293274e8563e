"""A board: the runs on one data set under one protocol, in order, with their statistical ties."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from harness import statistics
from harness.analysis.leaderboard.cohorts import Cohort, cohorts_of
from harness.analysis.leaderboard.published import Published
from harness.analysis.leaderboard.runs import Images, Run
from harness.formats.names import some

EXTRAS = {
    "ablations": "variants that change another in one respect",
    "seeds": "the same method trained with another seed or fold",
    "earlier": "older runs of a detector that has run again since",
}


@dataclass(frozen=True)
class Standing:
    """One run's place on a board."""

    run: Run
    protocol: str
    scored_images: Images
    scores: dict[str, float]
    interval: statistics.Interval
    """Of the score that ranks."""
    rank: int | None = None
    tied: bool = False

    @property
    def images(self) -> int:
        return len(self.scored_images)

    @property
    def place(self) -> str:
        if self.rank is None:
            return ""
        return f"{self.rank}=" if self.tied else str(self.rank)


class Ranking:
    """Runs on the same images, the best first. All are ranked, and then those in `shown` are listed.

    Going down, a run takes the rank above until one differs measurably from that rank's best run.
    """

    def __init__(
        self,
        cohort: Cohort,
        runs: Sequence[Run],
        protocol: str,
        shown: Collection[Run],
        pinned: Collection[Run],
    ) -> None:
        self.images, self.apart, self._protocol, self._pinned = cohort.images, cohort.apart, protocol, pinned
        self._metrics = runs[0].metric_set
        totals = np.array([run.rows_on(protocol, self.images).sum(axis=0) for run in runs])
        columns = {name: values.tolist() for name, values in self._metrics.of_totals(totals).items()}
        self._scores = {run: {name: columns[name][n] for name in columns} for n, run in enumerate(runs)}
        headline = self._metrics.headline.name
        self._runs = sorted(runs, key=lambda run: (-self._scores[run][headline], run.label))
        self._places = {run: place for place, run in enumerate(self._runs) if run in shown}
        self._leaders = [0]
        """For each place so far, that of its rank's best run. Extended on demand: each takes a test."""

    @property
    def runs(self) -> list[Run]:
        """Those that are listed."""
        return list(self._places)

    def standings(self, top: int | None = None) -> list[Standing]:
        return self._standings(_first(self.runs, top, self._pinned))

    def standing_of(self, run: Run) -> Standing | None:
        return self._standings([run])[0] if run in self._places else None

    def _standings(self, runs: Sequence[Run]) -> list[Standing]:
        intervals, found = _intervals(runs, self._protocol, self.images), []
        for run in runs:
            place = self._places[run]
            leader = self._leader(place)
            tied = leader != place or (place + 1 < len(self._runs) and self._leader(place + 1) == place)
            scores = self._scores[run]
            found.append(Standing(run, self._protocol, self.images, scores, intervals[run], leader + 1, tied))
        return found

    def _leader(self, place: int) -> int:
        while len(self._leaders) <= place:
            leader, next_place = self._leaders[-1], len(self._leaders)
            best, other = (self._runs[n].rows_on(self._protocol, self.images) for n in (leader, next_place))
            self._leaders.append(next_place if statistics.differ(best, other, self._metrics) else leader)
        return self._leaders[place]


@dataclass(frozen=True)
class Board:
    dataset: str
    protocol: str
    rankings: Sequence[Ranking]
    """The main one, then any on other ground truth."""
    partial_runs: Sequence[Run]
    """Those that are limited, or lack some of the board's images."""
    published: Sequence[Published]
    published_elsewhere: Sequence[str]
    """The other protocols under which this data set has published figures."""
    hidden: Counter[str]
    """How many runs each of `EXTRAS` would add."""
    unscored: int
    """Runs on this data set that lack this protocol."""
    pinned: Collection[Run] = ()

    @property
    def size(self) -> int:
        return sum(len(ranking.runs) for ranking in self.rankings) + len(self.partial_runs)

    def unranked(self, top: int | None = None) -> list[Standing]:
        """Each on its own images."""
        return [self._unranked(run) for run in _first(self.partial_runs, top, self.pinned)]

    def standings(self, top: int | None = None) -> list[Standing]:
        """The first of each ranking, and of the unranked runs."""
        return [*(each for ranking in self.rankings for each in ranking.standings(top)), *self.unranked(top)]

    def standing_of(self, run: Run) -> Standing | None:
        if run in self.partial_runs:
            return self._unranked(run)
        return next(filter(None, (ranking.standing_of(run) for ranking in self.rankings)), None)

    def timed(self, top: int | None = None) -> dict[str, list[Standing]]:
        """The first ranking's runs by machine. Only the times under one key are comparable."""
        machines: dict[str, list[Standing]] = {}
        for standing in self.rankings[0].standings(top) if self.rankings else []:
            if standing.run.machine and standing.run.seconds:
                machines.setdefault(standing.run.machine, []).append(standing)
        return machines

    @property
    def advice(self) -> list[str]:
        return grouping_advice([run for each in self.rankings for run in each.runs], self.protocol)

    def _unranked(self, run: Run) -> Standing:
        scores = statistics.scores(run.rows[self.protocol], run.metric_set)
        interval = _intervals([run], self.protocol, run.images)[run]
        return Standing(run, self.protocol, run.images, scores, interval)


def build_board(
    runs: Sequence[Run],
    dataset: str,
    protocol: str,
    include: Collection[str] = (),
    search: str = "",
    published: Sequence[Published] = (),
    pinned: Collection[Run] = (),
) -> Board:
    """`runs` come newest first, and `include` names `EXTRAS`.

    `search` is text that a name must hold; it changes no rank. `pinned` runs are listed whatever `include`
    and any `top` say.
    """
    search = search.strip().casefold()
    runs = [run for run in runs if run.dataset == dataset]
    scored = [run for run in runs if protocol in run.rows]
    matching = {run for run in runs if search in run.label.casefold()}
    left_out = {run: kinds.difference(include) for run, kinds in _extras(scored).items() if run not in pinned}
    included = [run for run in scored if not left_out.get(run)]

    cohorts, rankings = cohorts_of(runs), []
    for cohort in cohorts:
        members = [run for run in included if run in cohort.runs]
        if not matching.isdisjoint(members):
            rankings.append(Ranking(cohort, members, protocol, matching, pinned))
    unranked = matching.difference(*(cohort.runs for cohort in cohorts))

    figures = [each for each in published if each.dataset == dataset]
    figures = [each for each in figures if "ablations" in include or not each.ablation]
    figures = [each for each in figures if search in f"{each.method} {each.run}".casefold()]
    elsewhere = {each.protocols[0] for each in figures if each.protocols and protocol not in each.protocols}
    return Board(
        dataset,
        protocol,
        rankings,
        partial_runs=[run for run in included if run in unranked],
        published=sorted((each for each in figures if each.belongs_under(protocol)), key=Published.order),
        published_elsewhere=sorted(elsewhere),
        hidden=Counter(kind for run, kinds in left_out.items() if run in matching for kind in kinds),
        unscored=len(matching.difference(scored)),
        pinned=pinned,
    )


def grouping_advice(runs: Sequence[Run], protocol: str) -> list[str]:
    """Says which runs lose most through merges and splits, and under which protocol they would not."""
    affected: dict[str, set[str]] = {}
    for run in runs:
        if (scores := run.scores(protocol)) and scores.fairer_protocol:
            affected.setdefault(scores.fairer_protocol, set()).add(run.label)
    return [
        f"Under {protocol}, merged or split words are most of the loss of {some(sorted(labels))}, "
        f"as when a detector returns lines and the labels are words. {fairer} is fair to both."
        for fairer, labels in affected.items()
    ]


def _intervals(runs: Sequence[Run], protocol: str, images: Images) -> dict[Run, statistics.Interval]:
    """A record's own, where it holds one for just these images."""
    found = {}
    for run in runs:
        stored, name = run.scores(protocol), run.metric_set.headline.name
        if stored and name in stored.intervals and len(run.images) == len(images):
            found[run] = statistics.Interval(*stored.intervals[name])
    if others := [run for run in runs if run not in found]:
        rows = [run.rows_on(protocol, images) for run in others]
        found.update(zip(others, statistics.headline_intervals(rows, others[0].metric_set), strict=True))
    return found


def _first(runs: Sequence[Run], top: int | None, pinned: Collection[Run]) -> list[Run]:
    return [run for place, run in enumerate(runs) if top is None or place < top or run in pinned]


def _extras(runs: Sequence[Run]) -> dict[Run, set[str]]:
    """Under which of `EXTRAS` each run falls. A run gives way only to one that has all its images."""
    extras: dict[Run, set[str]] = {}
    variants = {(run.record.detector.name, run.record.detector.variant) for run in runs}
    preferred: dict[tuple[str, bool], dict[Images, set[str]]] = {}
    for run in sorted(runs, key=lambda run: run.is_repeat):
        labels_by_images = preferred.setdefault((run.method, run.reference), {})
        covering = [labels for images, labels in labels_by_images.items() if _covers(images, run.images)]
        extras[run] = set()
        if any(run.label in labels for labels in covering):
            extras[run].add("earlier")
        elif covering:
            extras[run].add("seeds")
        labels_by_images.setdefault(run.images, set()).add(run.label)
        # Without its base, a variant stands for its detector. A classification task exists to compare them.
        detector = run.record.detector
        if detector.base and (detector.name, detector.base) in variants and not run.record.classification:
            extras[run].add("ablations")
    return extras


def _covers(images: Images, others: Images) -> bool:
    return images is others or set(images).issuperset(others)
