"""The overview, and a board's tables and charts."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from harness.analysis.leaderboard import report
from harness.analysis.leaderboard.overview import Overview, OverviewRow
from harness.analysis.leaderboard.ranking import Board, Standing
from harness.analysis.leaderboard.runs import Run
from harness.analysis.reports import scores
from harness.reporting import summary
from harness.reporting.html import figures, markup
from harness.reporting.html.figures import Estimate, Series
from harness.reporting.html.markup import Html
from harness.reporting.tables import Table, out_of

BoardAddress = Callable[[Board, Run | None], str]
"""Where a board is, and where a run is on it."""

_IN_SCORE_CHART, _IN_COLOUR, _IN_SLICES = 12, 6, 4


def overview_table(overview: Overview, top: int | None, address: BoardAddress) -> Html:
    """Detectors by data sets. Each heading and each score leads to its board."""
    rows = overview.rows(top)
    header, notes = ["Detector"], [f"F in percent, with the rank in brackets. {report.TIES}"]
    for board in overview.boards:
        ranking = board.rankings[0]
        images = out_of(len(ranking.images), ranking.runs[0].record.dataset.expected)
        details = markup.tag("small", f"{board.protocol}, {images} images")
        header.append(markup.join(markup.link(board.dataset, address(board, None)), " ", details))
        notes += [f"{note} ({board.dataset})" for note in (*ranking.runs[0].data_notes, *board.advice)]
    cells = []
    for row in rows:
        pairs = zip(overview.boards, row.standings, strict=True)
        cells.append([_row_name(row), *(_overview_cell(*pair, address) for pair in pairs)])
    if top and any(len(board.rankings[0].runs) > top for board in overview.boards):
        notes.append(f"These are the first {top} of each board.")
    pinned = {run for board in overview.boards for run in board.pinned}
    marks = [{} if pinned.isdisjoint(row.runs) else {"css": "marked"} for row in rows]
    table = Table(
        "Detectors by data sets", header, cells, "l" + "r" * len(overview.boards), list(dict.fromkeys(notes))
    )
    labels = ["Detector", *(f"{board.dataset}, {board.protocol}" for board in overview.boards)]
    return markup.table(table, marks, labels=labels)


def standing_line(board: Board, run: Run) -> str:
    standing, metric = board.standing_of(run), run.metric_set.headline
    if standing is None:
        return f"{run.label} on {run.dataset}"
    score = f"{metric.short} {100 * standing.scores[metric.name]:.2f}"
    where = f"on {board.dataset} under {board.protocol}"
    if standing.rank is None:
        return f"{run.label} has {score} {where}, unranked, as it covers only part of the images"
    ranking = next(each for each in board.rankings if each.standing_of(run))
    apart = f" (ranked apart: {ranking.apart})" if ranking.apart else ""
    return f"{run.label} has {score} and rank {standing.place} {where}{apart}"


def tables(board: Board, top: int | None, run_address: Callable[[str], str | None] = lambda _: None) -> Html:
    """Of the runs. The pinned ones are marked, and each one's name leads to the address for its id."""
    pinned = {run.id for run in board.pinned}
    parts = []
    for table in report.tables(replace(board, published=()), top):
        marks = [{"css": "marked"} if key in pinned else {} for key in table.keys]
        parts.append(markup.table(markup.with_links(table, "Detector", run_address), marks))
    return markup.join(*parts, markup.note(*report.omissions(board)))


def published(board: Board) -> Html:
    return markup.join(*map(markup.table, report.tables(replace(board, rankings=(), partial_runs=()))))


def details(board: Board, top: int | None) -> Html:
    return markup.join(*map(markup.table, report.detail_tables(board, top)))


def charts(board: Board, top: int | None) -> Html:
    """The scores with their intervals, and against time. Each machine has a chart of its own."""
    if not board.rankings:
        return Html()
    timed = board.timed(top)
    parts = [_against_time(board, machine, standings) for machine, standings in timed.items()]
    plotted = {standing.run for standings in timed.values() for standing in standings}
    untimed = [
        each.run.label for each in board.rankings[0].standings(_IN_SCORE_CHART) if each.run not in plotted
    ]
    notes = [f"Without a time that can be compared: {', '.join(untimed)}."] if untimed else []
    if len(timed) > 1:
        notes.append("Times in different charts come from different machines, and can't be compared.")
    return markup.join(markup.columns(_intervals(board), *parts), markup.note(*notes))


def curves_and_slices(board: Board) -> Html:
    """From the records alone, for the first few runs and the pinned ones."""
    if not board.rankings or board.rankings[0].runs[0].scores(board.protocol) is None:
        return markup.note("Only runs that detect text have curves and slices.")
    ranking, curves = board.rankings[0], {}
    for name, run in _named([each.run for each in ranking.standings(_IN_COLOUR)]).items():
        stored = run.scores(board.protocol)
        curves[name] = stored.pr_curve if stored else None
    sliced = _named([each.run for each in ranking.standings(_IN_SLICES)])
    return markup.join(scores.pr_curves(curves), _slices(sliced, board.protocol))


def _row_name(row: OverviewRow) -> str:
    return row.name if row.reference else f"{row.name} ({row.runs[0].record.author or 'yours'})"


def _overview_cell(board: Board, standing: Standing | None, address: BoardAddress) -> str:
    if standing is None:
        return ""
    text = f"{100 * standing.scores['hmean']:.2f} ({standing.place})"
    score = markup.link(markup.tag("b" if standing.rank == 1 else "span", text), address(board, standing.run))
    marks = ", ".join(standing.run.marks)
    return markup.join(score, markup.tag("small", marks) if marks else None)


def _named(runs: Collection[Run]) -> dict[str, Run]:
    """By label, with the source where labels repeat."""
    labels = [run.label for run in runs]
    named = {}
    for run in runs:
        name = run.label if labels.count(run.label) == 1 else f"{run.label} ({run.source})"
        named[run.id if name in named else name] = run
    return named


def _intervals(board: Board) -> Html:
    standings = board.rankings[0].standings(_IN_SCORE_CHART)
    metric = standings[0].run.metric_set.headline
    rows = []
    for each in standings:
        value, (low, high) = each.scores[metric.name], each.interval
        label = " · ".join([f"{each.place} {each.run.label}", *each.run.marks])
        colour = figures.ORANGE if each.run in board.pinned else figures.BLUE
        rows.append(Estimate(label, 100 * value, 100 * low, 100 * high, colour=colour))
    return figures.estimates(f"{metric.short} with its 95% interval", rows, f"{metric.short} (%)")


def _against_time(board: Board, machine: str, standings: Sequence[Standing]) -> Html:
    metric = standings[0].run.metric_set.headline
    score = {each.run: 100 * each.scores[metric.name] for each in standings}

    def series(label: str, runs: Sequence[Run], colour: str) -> Series:
        seconds, names = [run.seconds or 0 for run in runs], [run.label for run in runs]
        return Series(label, seconds, [score[run] for run in runs], colour, names=names)

    named = _named([run for place, run in enumerate(score) if place < _IN_COLOUR or run in board.pinned])
    points = [
        series(name, [run], colour)
        for (name, run), colour in zip(named.items(), figures.PALETTE, strict=False)
    ]
    if others := [run for run in score if run not in named.values()]:
        points.insert(0, series("other runs", others, figures.GREY))
    x = figures.log_axis("Seconds per image (log scale)", [run.seconds or 0 for run in score])
    y = figures.axis(
        f"{metric.short} (%)", max(min(score.values()) - 3, 0), min(max(score.values()) + 3, 100)
    )
    return figures.lines(f"{metric.short} against time", points, x, y, f"Measured on: {machine}.")


def _slices(runs: dict[str, Run], protocol: str) -> Html:
    stored = {name: found for name, run in runs.items() if (found := run.scores(protocol))}
    keys = dict.fromkeys(key for found in stored.values() for key in found.slice_keys)
    parts = []
    for key in keys:
        columns = {name: found.slices(key) for name, found in stored.items() if key in found.slice_keys}
        first = {label: part for column in columns.values() for label, part in column.items() if part.words}
        if not first:
            continue
        metric, rows = next(iter(first.values())).metrics.headline, []
        for label, part in first.items():
            cells = [
                summary.with_interval(own.scores[metric.name], own.intervals[metric.name]) if own else ""
                for own in (column.get(label) for column in columns.values())
            ]
            rows.append([label, f"{part.words:,}", *cells])
        title = f"{metric.short} by {key}, with 95% intervals"
        parts.append(
            markup.table(Table(title, [key.capitalize(), "Words", *columns], rows, "lr" + "r" * len(columns)))
        )
    if lacking := [name for name, found in stored.items() if not found.slice_keys]:
        parts.append(
            markup.note(f"The records of {', '.join(lacking)} are too old to hold slices or curves.")
        )
    return markup.join(*parts)
