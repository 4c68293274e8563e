"""The command line. Only the invoked command's module is imported, so that each starts quickly."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from harness.errors import InputError, unknown_name
from harness.reporting.tables import printable

PROGRAM = "python -m harness"
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # As a shell reports SIGINT and SIGPIPE.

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
        status = _invoke(name, rest)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # As after `| head`.
        status = _PIPE_CLOSED
    except (InputError, OSError) as error:
        message = (
            f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        )
        print(f"error: {printable(str(message))}", file=sys.stderr)
        status = 2
    except KeyboardInterrupt:
        status = _INTERRUPTED
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status


def _invoke(name: str, arguments: list[str]) -> int:
    if name in ("--help", "-h", "help"):
        print(f"Usage: {PROGRAM} COMMAND [--help]\n\nA benchmark harness for scene text detection.\n")
        print("\n".join(f"  {command:<13}{purpose}" for command, purpose in COMMANDS.items()))
        return 0
    if name == "--version":
        print(import_module("importlib.metadata").version("scene-text-harness"))
        return 0
    if name not in COMMANDS:
        raise unknown_name("command", name, COMMANDS)
    module = import_module(f"harness.cli.{name}")
    return _through_typer(module.command, name, arguments)


def _through_typer(command: Any, name: str, arguments: list[str]) -> int:
    """Not by Typer's `main`, which gives a closed pipe the status of a failed gate."""
    import typer

    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    if isinstance(command, typer.Typer):
        app.add_typer(command)
        arguments = arguments or ["--help"]
    else:
        app.command()(command)
    parser = typer.main.get_command(app)
    usage_error: Any = typer.BadParameter.__base__  # Click's UsageError, which Typer does not export.
    try:
        with parser.make_context(
            f"{PROGRAM} {name}", [*arguments], obj=[name, *arguments], help_option_names=["-h", "--help"]
        ) as context:
            parser.invoke(context)
    except typer.Exit as done:
        return done.exit_code
    except usage_error as error:
        raise InputError(error.format_message()) from None
    return 0
