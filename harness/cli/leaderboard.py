import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from harness.analysis.leaderboard import report
from harness.analysis.leaderboard.ranking import EXTRAS, build_board
from harness.analysis.leaderboard.readme import readme_table, reference_runs, with_section
from harness.analysis.leaderboard.runs import Library, Run, datasets_of, protocols_of
from harness.cli import options
from harness.errors import InputError, unknown_name
from harness.records import RESULTS
from harness.reporting.tables import printable

_File = Annotated[Path | None, Option(metavar="FILE", dir_okay=False, help="Also write this format.")]


def command(
    dataset: Annotated[str | None, Option(metavar="NAME[:SPLIT]", help="[default: each in turn]")] = None,
    protocol: Annotated[str | None, Option(metavar="NAME", help="[default: the data set's own]")] = None,
    include: Annotated[
        list[str] | None, Option(metavar="KIND", help=f"Add {', '.join(EXTRAS)} or all. May be repeated.")
    ] = None,
    search: Annotated[str, Option(metavar="TEXT", help="Only the detectors whose name holds this.")] = "",
    top: Annotated[int | None, Option(metavar="N", min=1, help="Only the first N of each table.")] = None,
    reference: Annotated[bool, Option(help="Show the reference runs beside your own.")] = True,
    markdown: _File = None,
    html: _File = None,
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
    if unknown := set(include or ()) - {*EXTRAS, "all"}:
        raise unknown_name("kind of run", min(unknown), [*EXTRAS, "all"])
    if results_dir != RESULTS and not results_dir.is_dir():
        raise InputError(f"{results_dir}: no such folder")
    extras = list(EXTRAS) if "all" in (include or ()) else include or []
    runs, damaged = Library([results_dir], reference).load()
    for message in damaged:
        print(f"warning: skipped {printable(message)}", file=sys.stderr)
    if not runs:
        raise InputError(f"no records in {results_dir}: make one with `run` or `evaluate --save`")

    choices = _choices(runs, dataset, protocol)
    boards = [build_board(runs, name, labels[0], extras, search) for name, labels in choices.items()]
    if as_json:
        print(
            json.dumps({"rows": [row for each in boards for row in report.as_data(each)], "damaged": damaged})
        )
    else:
        blocks = [
            [*(table.text() for table in report.tables(board, top)), *map(printable, report.omissions(board))]
            for board in boards
        ]
        print("\n\n".join(part for block in blocks for part in block) or "No run matches.")
        if any(board.hidden for board in boards):
            print("\n`--include all` shows the hidden runs.")
    for form, path in {"markdown": markdown, "csv": csv, "latex": latex, "html": html}.items():
        if path is None:
            continue
        if form == "html":  # The page has room for every protocol.
            boards = [
                build_board(runs, name, each, extras, search) for name in choices for each in choices[name]
            ]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(report.render(boards, form, top), "utf-8")
        print(f"Wrote {path}", file=sys.stderr)


def _choices(runs: Sequence[Run], dataset: str | None, protocol: str | None) -> dict[str, list[str]]:
    """The data sets asked for, each with its protocols."""
    names = datasets_of(runs)
    chosen = [name for name in names if dataset in (None, name, name.rpartition(":")[0])]
    if not chosen:
        raise unknown_name("data set among the records", str(dataset), names)
    known = {name: protocols_of([run for run in runs if run.dataset == name]) for name in chosen}
    if protocol is None:
        return known
    if not (found := {name: [protocol] for name, labels in known.items() if protocol in labels}):
        raise unknown_name("protocol among the records", protocol, set().union(*known.values()))
    return found
