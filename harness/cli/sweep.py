import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from harness.cli import options
from harness.records import RESULTS
from harness.runner.execute import execute
from harness.runner.grid import read_sweep
from harness.runner.pool import TIMEOUT, Resources


def command(
    file: Annotated[Path, Argument(metavar="FILE", help="A TOML file of [[grid]] tables.")],
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    timeout: options.Timeout = TIMEOUT,
    results_dir: options.ResultsDir = RESULTS,
    fresh: options.Fresh = False,
    as_json: options.AsJson = False,
) -> None:
    """Run grids of detectors, settings and data sets, skipping the runs that are finished."""
    resources = Resources(workers, scheduler, timeout)
    runs = []
    for result in execute(
        read_sweep(file), resources, results_dir, resume=not fresh, skip_finished=not fresh
    ):
        runs.append(result.as_data() | {"skipped": result.skipped})
        if not as_json:
            print(result.line(), flush=True)
    print(json.dumps({"runs": runs}) if as_json else f"Records: {results_dir}")
    raise Exit(1 if any(run["failed"] for run in runs) else 0)
