"""What the commands that write reports share."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from harness.errors import InputError

HtmlFile = Annotated[
    Path | None,
    Option(metavar="FILE", dir_okay=False, help="Also write a self-contained report with charts."),
]
Pictures = Annotated[
    int, Option(metavar="N", min=0, help="Put the N most telling images into that report, with their errors.")
]
DataFolders = Annotated[
    list[Path] | None, Option(metavar="FOLDER", help="Your own data set, for the pictures. May be repeated.")
]


def check(html: Path | None, pictures: int, data: list[Path] | None) -> None:
    if pictures and not html:
        raise InputError("--pictures goes with --html FILE")
    if data and not pictures:
        raise InputError("--data goes with --pictures N")


def write(path: Path, content: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, "utf-8")
    print(f"Wrote {path}", file=sys.stderr)
