import logging
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harness.api import Trainable, Training
from harness.cli import options
from harness.cli.assignments import overrides
from harness.errors import InputError
from harness.plugins.registry import needing_extras, resolve_detector


def command(
    detector: Annotated[str, Argument(metavar="NAME[:VARIANT]", help="The detector, from `list`.")],
    seed: Annotated[int | None, Option(metavar="N", min=0, help="The same as --set seed=N.")] = None,
    assignments: options.Assignments = None,
    out: Annotated[Path, Option(metavar="DIR", file_okay=False, help="Where to write.")] = Path("weights"),
    folds: Annotated[
        bool, Option("--folds", help="Also train a model without each validation fold.")
    ] = False,
    part: Annotated[list[str] | None, Option(help="Train only this part. May be repeated.")] = None,
) -> None:
    """Rebuild the weights that a detector's settings use, from the training data."""
    resolved = resolve_detector(detector)
    if not issubclass(resolved.kind, Trainable):
        raise InputError(f"{resolved.name} cannot be trained here: it has no `train` method")
    trainee = resolved.build(overrides(assignments) | ({} if seed is None else {"seed": seed}))
    assert isinstance(trainee, Trainable)
    logging.basicConfig(format="%(message)s")
    logging.getLogger(resolved.kind.__module__.partition(".")[0]).setLevel(logging.INFO)  # Its progress.
    out.mkdir(parents=True, exist_ok=True)
    with needing_extras(f"training {resolved.name}", "train"):
        written = trainee.train(Training(out, folds, part or ()))
    for path in written:
        print(f"wrote {path}")
    print(f"To use these weights: export HARNESS_WEIGHTS={shlex.quote(str(out.resolve()))}")
