"""The command line. Only the invoked command's module is imported, so that each starts quickly."""

import sys
from collections.abc import Sequence
from importlib import import_module

import typer

from harness.errors import InputError, unknown_name

PROGRAM = "python -m harness"

# The command NAME is `command` in harness/cli/NAME.py: a function, or a Typer app of sub-commands.
COMMANDS = {
    "run": "Run a detector on a data set, score it and save a record",
    "evaluate": "Score detections that are already in files",
    "detect": "Find the text in your own photos",
    "sweep": "Run a TOML grid of detectors, settings and data sets",
    "compare": "Test whether two runs differ, and show where",
    "leaderboard": "Rank the runs, in the terminal or as Markdown, HTML, CSV or LaTeX",
    "dashboard": "Browse rankings, comparisons and errors in a browser",
    "gate": "Fail if a detector is under a floor, or has fallen behind its baseline",
    "export": "Write detections as a zip that the competition's scripts accept",
    "data": "List, download, verify and compare data sets",
    "train": "Rebuild a detector's weights",
    "diagnose": "Measure on validation images at which stage a detector loses its words",
    "list": "List the detectors, their variants and settings, and the data sets",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0 done, 1 a gate or an image failed, 2 bad input."""
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        return _invoke(name, rest)
    except typer.TyperException as error:
        message = error.format_message()
    except (InputError, OSError) as error:
        message = str(error)
    except (KeyboardInterrupt, typer.Abort):
        return 130
    print(f"error: {message}", file=sys.stderr)
    return 2


def _invoke(name: str, arguments: list[str]) -> int:
    if name in ("--help", "-h"):
        print(f"Usage: {PROGRAM} COMMAND [--help]\n\nA benchmark harness for scene text detection.\n")
        print("\n".join(f"  {command:<13}{purpose}" for command, purpose in COMMANDS.items()))
        return 0
    if name == "--version":
        print(import_module("importlib.metadata").version("scene-text-harness"))
        return 0
    if name not in COMMANDS:
        raise unknown_name("command", name, COMMANDS)
    command = import_module(f"harness.cli.{name}").command
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    if isinstance(command, typer.Typer):
        app.add_typer(command)
    else:
        app.command()(command)
    status = typer.main.get_command(app).main(
        arguments, f"{PROGRAM} {name}", standalone_mode=False, help_option_names=["-h", "--help"]
    )
    return status or 0
