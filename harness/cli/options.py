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
ResultsDir = Annotated[Path, Option(metavar="DIR", file_okay=False, help="Where run records are kept.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
MinConfidence = Annotated[float | None, Option(metavar="NUMBER", help="Drop less confident detections.")]
Slices = Annotated[
    list[str] | None,
    Option(
        "--slice", metavar="KEY", help="Score by height, angle, tag or a word attribute. May be repeated."
    ),
]
PrCurve = Annotated[bool, Option("--pr-curve", help="Add the precision-recall curve, and the best F on it.")]
Author = Annotated[str | None, Option(metavar="NAME", help="For the record: who made this run.")]
Format = Annotated[str | None, Option(metavar="NAME", help="From `list`. [default: the files decide]")]
Columns = Annotated[
    str | None, Option(metavar="NAMES", help="What each field is, such as class,y1,x1,y2,x2,confidence.")
]
Scale = Annotated[
    str | None,
    Option(
        metavar="SIZE", help="The coordinates of an image's far corner, if not pixels: 1, 1000 or 640x480."
    ),
]
Categories = Annotated[
    list[str] | None, Option("--category", metavar="NAME", help="A category that is text. May be repeated.")
]
ImageFolder = Annotated[
    Path | None, Option(metavar="PATH", help="The images, whose sizes are needed for relative coordinates.")
]
