"""Methods by data sets: every board's precision, recall and F in one table, as papers print it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from harness.analysis.leaderboard.published import Published
from harness.analysis.leaderboard.ranking import Board, Ranking, Standing, build_board
from harness.analysis.leaderboard.report import PUBLISHED
from harness.analysis.leaderboard.runs import Run, datasets_of, protocols_of
from harness.protocols import PROTOCOLS
from harness.reporting.tables import ABSENT, Bold, Italic, Table, out_of
from harness.statistics import DETECTION, Metrics


@dataclass(frozen=True)
class OverviewRow:
    name: str
    reference: bool
    standings: Sequence[Standing | None]
    """One for each board."""

    @property
    def runs(self) -> list[Run]:
        return [standing.run for standing in self.standings if standing]


@dataclass(frozen=True)
class Overview:
    boards: Sequence[Board]
    """Each has a ranking, and the first of its rankings is shown."""

    def rows(self, top: int | None = None) -> list[OverviewRow]:
        """The methods that are among the first `top` on any board, in the order of the first board."""
        rankings = [board.rankings[0] for board in self.boards]
        newest = [_newest_by_method(ranking) for ranking in rankings]
        listed = dict.fromkeys(_method(each.run) for ranking in rankings for each in ranking.standings(top))
        rows = []
        for method in listed:
            standings = [
                ranking.standing_of(runs[method]) if method in runs else None
                for ranking, runs in zip(rankings, newest, strict=True)
            ]
            rows.append(OverviewRow(*method, standings))
        return sorted(rows, key=_order)

    def table(self, top: int | None = None, metrics: Metrics = DETECTION) -> Table:
        """`metrics` may be some of `DETECTION`'s."""
        rows, published = self.rows(top), self._published()
        measured = _best_in_bold([_measured_cells(row, metrics) for row in rows])
        printed = _best_in_bold([_published_cells(figures, metrics) for figures in published.values()])
        names = [_row_name(row) for row in rows]
        names += [f"{method}†" if _unsure(figures) else method for method, figures in published.items()]
        columns = [metric.short for metric in metrics.members] * len(self.boards)
        return Table(
            f"Methods by data sets: {', '.join(metric.short for metric in metrics.members)} in percent",
            ["Method", *columns],
            [[name, *cells] for name, cells in zip(names, measured + printed, strict=True)],
            "l" + "r" * len(columns),
            self._notes(rows, published),
            groups=[
                ("", 1),
                *((f"{board.dataset} ({board.protocol})", len(metrics.members)) for board in self.boards),
            ],
            sections={0: "Measured here", len(rows): "As published"} if published else {},
        )

    def _published(self) -> dict[str, list[Published | None]]:
        """Each method's figure on each board."""
        methods: dict[str, list[Published | None]] = {}
        for column, board in enumerate(self.boards):
            for figure in board.published:
                if figure.overview:
                    figures = methods.setdefault(figure.method, [None] * len(self.boards))
                    figures[column] = figures[column] or figure
        return methods

    def _notes(self, rows: Sequence[OverviewRow], published: dict[str, list[Published | None]]) -> list[str]:
        notes = ["Bold: the best of its column. Italics: an F that a paired test can't tell from the best."]
        counts = []
        for board in self.boards:
            ranking = board.rankings[0]
            dataset = ranking.runs[0].record.dataset
            marks = [out_of(len(ranking.images), dataset.expected)]
            if dataset.synthetic:
                marks.append("synthetic")
            if dataset.partly_labelled:
                marks.append("partly labelled, so P is a lower bound")
            counts.append(f"{board.dataset} {', '.join(marks)}")
        notes.append(f"Images: {'; '.join(dict.fromkeys(counts))}.")
        for row in rows:
            marked: dict[str, list[str]] = {}
            for run in dict.fromkeys(row.runs):
                for mark in run.marks:
                    marked.setdefault(mark, []).append(run.dataset)
            notes += [f"{row.name}: {mark} on {', '.join(names)}." for mark, names in marked.items()]
        for board in self.boards:
            notes += [f"On {board.dataset}, {advice[0].lower()}{advice[1:]}" for advice in board.advice]
            if board.partial_runs or len(board.rankings) > 1:
                notes.append(f"Runs on part of {board.dataset}, or on other labels, are left out.")
        if published:
            notes.append(f"Published figures have a bold of their own. {PUBLISHED}")
        if any(map(_unsure, published.values())):
            notes.append("†: a source does not state its protocol.")
        return list(dict.fromkeys(notes))


def build_overview(
    runs: Sequence[Run],
    datasets: Sequence[str] | None = None,
    protocol: str | None = None,
    published: Sequence[Published] = (),
    pinned: Collection[Run] = (),
    include: Collection[str] = (),
    search: str = "",
) -> Overview:
    """Each data set under `protocol`; or else under its own, and under those that score text too.

    By default the data sets are all that score detection, but for synthetic ones with only reference runs.
    """
    runs = [run for run in runs if run.metric_set is DETECTION]
    if datasets is None:
        datasets = datasets_of(run for run in runs if not (run.reference and run.record.dataset.synthetic))
    boards = []
    for dataset in datasets:
        own = [run for run in runs if run.dataset == dataset]
        for each in [protocol] if protocol else _usual_protocols(own):
            boards.append(build_board(own, dataset, each, include, search, published, pinned))
    return Overview([board for board in boards if board.rankings])


def _usual_protocols(runs: Sequence[Run]) -> list[str]:
    names = {label: name for run in runs for label, name in run.protocol_names.items()}
    labels = protocols_of(runs)
    return labels[:1] + [label for label in labels[1:] if PROTOCOLS[names[label]].reads_detection_texts]


def _method(run: Run) -> tuple[str, bool]:
    return run.label, run.reference


def _newest_by_method(ranking: Ranking) -> dict[tuple[str, bool], Run]:
    return {_method(run): run for run in sorted(ranking.runs, key=lambda run: run.record.created)}


def _order(row: OverviewRow) -> list[float]:
    return [-standing.scores[DETECTION.headline.name] if standing else 1 for standing in row.standings]


def _row_name(row: OverviewRow) -> str:
    return row.name if row.reference else f"{row.name} ({row.runs[0].record.author or 'yours'})"


def _unsure(figures: Sequence[Published | None]) -> bool:
    return any(figure and len(figure.protocols) != 1 for figure in figures)


def _measured_cells(row: OverviewRow, metrics: Metrics) -> list[str]:
    cells: list[str] = []
    for standing in row.standings:
        for name in (metric.name for metric in metrics.members):
            cell = f"{100 * standing.scores[name]:.1f}" if standing else ABSENT
            shares_lead = standing and standing.rank == 1 and name == DETECTION.headline.name
            cells.append(Italic(cell) if shares_lead else cell)
    return cells


def _published_cells(figures: Sequence[Published | None], metrics: Metrics) -> list[str]:
    """Rounded to one decimal, but never given more digits than the source has."""
    cells = []
    for figure in figures:
        for name in (metric.name for metric in metrics.members):
            if figure and name in figure.printed:
                value = figure.printed[name]
                cells.append(min(str(value), str(value.quantize(Decimal("0.1"), ROUND_HALF_UP)), key=len))
            else:
                cells.append(ABSENT)
    return cells


def _best_in_bold(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    best = [
        max((float(cell) for cell in column if cell != ABSENT), default=0)
        for column in zip(*rows, strict=True)
    ]
    return [
        [
            Bold(cell) if cell != ABSENT and float(cell) == most else cell
            for cell, most in zip(row, best, strict=True)
        ]
        for row in rows
    ]
