import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from harness.cli import options, run_options
from harness.errors import InputError, unknown_name
from harness.records import RESULTS
from harness.reporting.summary import format_slices
from harness.runner.execute import Runner
from harness.runner.grid import read_sweep
from harness.runner.pool import TIMEOUT, Resources
from harness.runner.request import RunRequest
from harness.runner.sweep import sweep


def command(
    file: Annotated[Path, Argument(metavar="FILE", help="A TOML file of [[grid]] tables.")],
    detector: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only the runs of this detector. May be repeated.")
    ] = None,
    dataset: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only the runs on this data set. May be repeated.")
    ] = None,
    min_confidence: options.MinConfidence = None,
    slices: options.Slices = None,
    author: options.Author = None,
    device: run_options.Device = None,
    batch_size: run_options.BatchSize = 1,
    workers: run_options.Workers = None,
    scheduler: run_options.Scheduler = None,
    timeout: run_options.Timeout = TIMEOUT,
    results_dir: options.ResultsDir = RESULTS,
    fresh: run_options.Fresh = False,
    as_json: options.AsJson = False,
) -> None:
    """Run grids of detectors, settings and data sets, or choose settings on a training split."""
    requests = []
    for request in _only(read_sweep(file), detector or (), dataset or ()):
        scoring = replace(request.scoring, slices=tuple(slices or ()))
        if scoring.min_confidence is None:
            scoring = replace(scoring, min_confidence=min_confidence)
        requests.append(
            replace(request, scoring=scoring, author=author, device=device, batch_size=batch_size)
        )

    runs: list[dict[str, Any]] = []
    candidates: list[dict[str, Any]] = []
    with Runner(Resources(workers, scheduler, timeout), fresh=fresh, skip_finished=True) as runner:
        for result in sweep(runner, requests, results_dir):
            reports = candidates if result.is_candidate else runs
            reports.append(result.as_data() | {"skipped": result.skipped})
            if not as_json:
                print(result.line(), flush=True)
                for key in result.slices:
                    print(format_slices(list(result.scorings.values()), key), end="\n\n", flush=True)
    print(json.dumps({"runs": runs, "candidates": candidates}) if as_json else f"Records: {results_dir}")
    raise Exit(1 if any(report["failed"] for report in runs + candidates) else 0)


def _only(
    requests: Sequence[RunRequest], detectors: Sequence[str], datasets: Sequence[str]
) -> list[RunRequest]:
    known_detectors = {request.detector for request in requests}
    known_datasets = {str(request.selection.dataset) for request in requests}
    for kind, names, known in (
        ("detector", detectors, known_detectors),
        ("data set", datasets, known_datasets),
    ):
        if unknown := [name for name in names if name not in known]:
            raise unknown_name(f"{kind} in this sweep", unknown[0], known)
    kept = [
        request
        for request in requests
        if request.detector in (detectors or known_detectors)
        and request.selection.dataset in (datasets or known_datasets)
    ]
    if not kept:
        raise InputError(f"this sweep does not run {' or '.join(detectors)} on {' or '.join(datasets)}")
    return kept
