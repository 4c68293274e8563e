"""The parts of documents that are generated from the reference records."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness import statistics
from harness.analysis.leaderboard.overview import Overview, build_overview
from harness.analysis.leaderboard.published import Published, bundled_figures
from harness.analysis.leaderboard.ranking import Board, Standing
from harness.analysis.leaderboard.report import ranking_table
from harness.analysis.leaderboard.runs import Run
from harness.errors import InputError
from harness.reporting.tables import Table
from harness.statistics import DETECTION

_OTHER_PROTOCOLS = ("deteval", "iou")
"""Those whose F stands beside the first board's own."""


def readme_table(runs: Sequence[Run]) -> str:
    """F on each data set under its own protocol, and then the first board in full."""
    boards: dict[str, Board] = {}
    for board in build_overview(runs, published=_notable_figures()).boards:
        boards.setdefault(board.dataset, board)
    if not boards:
        return "There are no reference records yet."
    overview = Overview(list(boards.values()))
    tables = overview.table(metrics=DETECTION.only("hmean")), _in_full(overview.boards[0])
    return "\n\n".join(table.markdown() for table in tables)


def _notable_figures() -> list[Published]:
    """Those of the methods that we reproduce, and of each that leads on some data set."""
    figures = [figure for figure in bundled_figures() if figure.overview]
    leaders = {figure.dataset: figure.method for figure in sorted(figures, key=Published.order, reverse=True)}
    return [figure for figure in figures if figure.run or figure.method in leaders.values()]


def with_section(path: Path, name: str, content: str) -> str:
    """The document's text, with `content` between `<!-- NAME:start -->` and `<!-- NAME:end -->`."""
    start, end = f"<!-- {name}:start -->", f"<!-- {name}:end -->"
    section = f"{start}\n\n{content}\n\n{end}"
    text, found = re.subn(f"{start}.*?{end}", lambda _: section, path.read_text("utf-8"), flags=re.S)
    if found != 1:
        raise InputError(f"{path} must hold {start} and then {end}, once")
    return text


def _in_full(board: Board) -> Table:
    ranking = board.rankings[0]
    table = ranking_table(board, ranking)
    rows = []
    source, time = table.header.index("Source"), table.header.index("s/image")
    header = [*table.header[:time], *(f"F {other}" for other in _OTHER_PROTOCOLS), *table.header[time:]]
    for row, standing in zip(table.rows, ranking.standings(), strict=True):
        others = [_hmean(standing, other) for other in _OTHER_PROTOCOLS]
        rows.append([*row[:time], *others, *row[time:source], "", *row[source + 1 :]])
    align = table.align[:time] + "r" * len(_OTHER_PROTOCOLS) + table.align[time:]
    return replace(table, header=header, rows=rows, align=align).without_empty_columns()


def _hmean(standing: Standing, protocol: str) -> str:
    run = standing.run
    if protocol not in run.rows:
        return ""
    scores = statistics.scores(run.rows_on(protocol, standing.scored_images), run.metric_set)
    return f"{100 * scores['hmean']:.2f}"
