"""The parts of documents that are generated from the reference records."""

import re
from collections.abc import Sequence
from pathlib import Path

from harness import statistics
from harness.analysis.leaderboard.published import published
from harness.analysis.leaderboard.ranking import build_board
from harness.analysis.leaderboard.report import ranking_table
from harness.analysis.leaderboard.runs import Library, Run, protocols_of
from harness.errors import InputError
from harness.reporting.tables import Table

_SHOWN = {"icdar13:test": ("deteval", "iou"), "svt:test": ()}
"""Each data set, with the protocols whose F is added to its own."""


def reference_runs() -> list[Run]:
    runs, damaged = Library([]).load()
    if damaged:
        raise InputError(damaged[0])
    return runs


def readme_table(runs: Sequence[Run]) -> str:
    tables = [_table(runs, dataset) for dataset in _SHOWN if any(run.dataset == dataset for run in runs)]
    return "\n\n".join(table.markdown() for table in tables) or "There are no reference records yet."


def with_section(path: Path, name: str, content: str) -> str:
    """The document's text, with `content` between `<!-- NAME:start -->` and `<!-- NAME:end -->`."""
    start, end = f"<!-- {name}:start -->", f"<!-- {name}:end -->"
    section = f"{start}\n\n{content}\n\n{end}"
    text, found = re.subn(f"{start}.*?{end}", lambda _: section, path.read_text("utf-8"), flags=re.S)
    if found != 1:
        raise InputError(f"{path} must hold {start} and then {end}, once")
    return text


def _table(runs: Sequence[Run], dataset: str) -> Table:
    protocol = protocols_of([run for run in runs if run.dataset == dataset])[0]
    board, others = build_board(runs, dataset, protocol), _SHOWN[dataset]
    ranking = board.rankings[0]
    full = ranking_table(board, ranking)

    def hmean(run: Run, other: str) -> str:
        if other not in run.rows:
            return ""
        return f"{100 * statistics.scores(run.rows_on(other, ranking.images))['hmean']:.2f}"

    rows = [
        [*figures, *(hmean(entry.run, other) for other in others), seconds, marks]
        for (*figures, seconds, _, marks), entry in zip(full.rows, ranking.entries, strict=True)
    ]
    for figure in published():
        if figure.dataset == dataset and figure.run and not figure.ablation:
            cells = figure.cells(["hmean", "precision", "recall"])
            under = figure.protocols[0]
            extra = [cells[0] if other == under else "" for other in others]
            cells = cells if under == protocol else [""] * 3
            rows.append(["", f"{figure.method}, as published", *cells, *extra, "", figure.note])
    header = [*full.header[:-3], *(f"F {other}" for other in others), "s/image", "Notes"]
    return Table(
        full.title, header, rows, f"ll{'r' * (len(header) - 3)}l", full.notes
    ).without_empty_columns()
