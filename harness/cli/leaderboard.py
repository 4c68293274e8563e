import json
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated

from typer import Option

from harness.analysis.leaderboard import report
from harness.analysis.leaderboard.library import Library, reference_runs
from harness.analysis.leaderboard.overview import Overview, build_overview
from harness.analysis.leaderboard.published import bundled_figures
from harness.analysis.leaderboard.ranking import EXTRAS, Board, build_board
from harness.analysis.leaderboard.readme import readme_table, with_section
from harness.analysis.leaderboard.runs import Run, datasets_of, protocols_of
from harness.cli import options, reporting
from harness.errors import InputError, unknown_name
from harness.records import RESULTS
from harness.reporting.tables import printable

_File = Annotated[Path | None, Option(metavar="FILE", dir_okay=False, help="Also write this format.")]


def command(
    dataset: Annotated[
        list[str] | None, Option(metavar="NAME[:SPLIT]", help="May be repeated. [default: each in turn]")
    ] = None,
    protocol: Annotated[str | None, Option(metavar="NAME", help="[default: the data set's own]")] = None,
    overview: Annotated[bool, Option("--overview", help="One table of methods by data sets.")] = False,
    details: Annotated[
        bool, Option("--details", help="Add each run's settings, command, times and best F.")
    ] = False,
    include: Annotated[
        list[str] | None, Option(metavar="KIND", help=f"Add {', '.join(EXTRAS)} or all. May be repeated.")
    ] = None,
    search: Annotated[str, Option(metavar="TEXT", help="List only the names that hold this.")] = "",
    top: Annotated[int | None, Option(metavar="N", min=1, help="Only the first N of each table.")] = None,
    reference: Annotated[bool, Option(help="Rank the reference runs together with your own.")] = True,
    markdown: _File = None,
    html: reporting.HtmlFile = None,
    pictures: reporting.Pictures = 0,
    data: reporting.DataFolders = None,
    csv: _File = None,
    latex: _File = None,
    readme: Annotated[
        Path | None,
        Option(metavar="FILE", help="Only refresh this file's table, from the reference records."),
    ] = None,
    results_dir: options.ResultsDir = RESULTS,
    as_json: options.AsJson = False,
) -> None:
    """Rank your runs and the reference runs, beside the published figures."""
    if readme:
        readme.write_text(with_section(readme, "leaderboard", readme_table(reference_runs())), "utf-8")
        print(f"Wrote {readme}")
        return
    reporting.check(html, pictures, data)
    extras = _extras(include or ())
    if overview and details:
        raise InputError("--details goes with the boards, not with --overview")
    if results_dir != RESULTS and not results_dir.is_dir():
        raise InputError(f"{results_dir}: no such folder")
    library = Library([results_dir], reference)
    runs, damaged = library.load()
    for message in damaged:
        print(f"warning: skipped {printable(message)}", file=sys.stderr)
    if not runs:
        raise InputError(f"no records in {results_dir}: make one with `run` or `evaluate --save`")
    published = library.published()
    own_figures = published[len(bundled_figures()) :]
    for name in sorted({figure.dataset for figure in own_figures} - {run.dataset for run in runs}):
        print(
            f"warning: published figures on {printable(name)} are left out: it has no runs", file=sys.stderr
        )
    choices = _choices(runs, dataset or (), protocol)

    def board(name: str, label: str) -> Board:
        return build_board(runs, name, label, extras, search, published)

    @cache
    def methods() -> Overview:
        names = list(choices) if dataset else None
        return build_overview(runs, names, protocol, published, include=extras, search=search)

    boards = methods().boards if overview else [board(name, labels[0]) for name, labels in choices.items()]
    if not boards:
        raise InputError("no ranked detection run matches")

    def render(form: str) -> str:
        if overview and form != "csv":
            return report.WRITERS[form](methods().table(top)) + "\n"
        return report.render(boards, form, top, details)

    if as_json:
        rows = [row for each in boards for row in report.as_data(each)]
        print(json.dumps({"rows": rows, "damaged": damaged}))
    elif overview:
        print(render("text"), end="")
    else:
        _print_boards(boards, top, details)
    for form, path in {"markdown": markdown, "csv": csv, "latex": latex}.items():
        if path:
            reporting.write(path, render(form))
    if html:
        from harness.analysis.reports import leaderboard_report  # Slow to import.

        # The page has room for every protocol.
        every = [board(name, label) for name, labels in choices.items() for label in labels]
        reporting.write(html, leaderboard_report(every, methods(), top, pictures, data or ()))


def _extras(include: Sequence[str]) -> list[str]:
    if unknown := set(include) - {*EXTRAS, "all"}:
        raise unknown_name("kind of run", min(unknown), [*EXTRAS, "all"])
    return list(EXTRAS if "all" in include else include)


def _choices(runs: Sequence[Run], datasets: Sequence[str], protocol: str | None) -> dict[str, list[str]]:
    """The data sets asked for, each with its protocols."""
    names = datasets_of(runs)
    chosen = [] if datasets else names
    for wanted in datasets:
        if not (found := [name for name in names if wanted in (name, name.rpartition(":")[0])]):
            raise unknown_name("data set among the records", wanted, names)
        chosen += found
    known = {name: protocols_of([run for run in runs if run.dataset == name]) for name in chosen}
    if protocol is None:
        return known
    if not (having := {name: [protocol] for name, labels in known.items() if protocol in labels}):
        raise unknown_name("protocol among the records", protocol, set().union(*known.values()))
    return having


def _print_boards(boards: Sequence[Board], top: int | None, details: bool) -> None:
    blocks = []
    for board in boards:
        if board.size or board.published:
            blocks.append(report.render([board], "text", top, details).rstrip())
        blocks += map(printable, report.omissions(board))
    print("\n\n".join(blocks) or "No run matches.")
    hints = []
    if any(board.hidden for board in boards):
        hints.append("`--include all` shows the hidden runs.")
    if not details and any(board.size for board in boards):
        hints.append("`--details` adds each run's settings, command, times and best F.")
    if hints:
        print(f"\n{' '.join(hints)}")
