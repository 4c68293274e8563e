import json
from typing import Annotated

from typer import Argument, Option

from harness.analysis.comparison import compare
from harness.analysis.leaderboard.runs import Run
from harness.cli import options, reporting
from harness.records import RESULTS
from harness.reporting.tables import printable

_RECORD = "A record's path, or DETECTOR[@DATASET] for its newest run."


def command(
    first: Annotated[str, Argument(metavar="A", help=_RECORD)],
    second: Annotated[str, Argument(metavar="B", help=_RECORD)],
    protocol: Annotated[
        str | None, Option(metavar="NAME", help="[default: the first that both have]")
    ] = None,
    slices: options.Slices = None,
    top: Annotated[int, Option(metavar="N", min=1, help="How many images to list.")] = 10,
    html: reporting.HtmlFile = None,
    pictures: reporting.Pictures = 0,
    data: reporting.DataFolders = None,
    results_dir: options.ResultsDir = RESULTS,
    as_json: options.AsJson = False,
) -> None:
    """Test whether B differs from A on the images that they share, and show where."""
    reporting.check(html, pictures, data)
    runs = Run.named(first, results_dir), Run.named(second, results_dir)
    comparison = compare(*runs, protocol)
    if html:
        from harness.analysis.reports import comparison_report  # Slow to import.

        reporting.write(html, comparison_report(comparison, top, pictures, data or ()))
    if as_json:
        print(json.dumps(comparison.as_data(top, slices or ())))
        return
    names = [printable(f"{side}: {run.label} ({run.path})") for side, run in zip("AB", runs, strict=True)]
    moved = comparison.moves[:top]
    tables = [
        comparison.score_table(),
        *map(comparison.slice_table, slices or ()),
        comparison.change_table(),
        comparison.move_table(f"Images that moved most ({len(moved):,} of {len(comparison.moves):,})", moved),
    ]
    print("\n\n".join(["\n".join(names), comparison.verdict(), *(table.text() for table in tables)]))
