"""The options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

DetectorName = Annotated[
    str,
    Option(
        "--detector",
        metavar="NAME",
        help="NAME[:VARIANT] from `list`, MODULE:CALLABLE, or 'command:PROGRAM ARGUMENT... {image}'.",
    ),
]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated.")
]
Protocols = Annotated[
    list[str] | None, Option(metavar="NAME", help="From `list`. May be repeated. [default: the usual ones]")
]
Thresholds = Annotated[
    list[str] | None,
    Option(metavar="KEY=VALUE", help="Such as iou=0.7 or deteval.cover=0.7. May be repeated."),
]
Explain = Annotated[
    bool, Option("--explain", help="Add the points lost to each cause, and recall by height.")
]
Workers = Annotated[int | None, Option(metavar="N", help="Worker processes. [default: one a core]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]
Timeout = Annotated[float, Option(metavar="SECONDS", help="An image that takes longer counts as failed.")]
ResultsDir = Annotated[Path, Option(metavar="DIR", file_okay=False, help="Where run records are kept.")]
Fresh = Annotated[bool, Option("--fresh", help="Reuse no earlier work.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
