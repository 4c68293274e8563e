import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from harness.cli import options
from harness.cli.assignments import overrides, parse_thresholds
from harness.data import load_dataset
from harness.errors import InputError
from harness.plugins.registry import task_names
from harness.protocols import Scoring
from harness.records import RESULTS
from harness.records.environment import usable_cores
from harness.reporting.overlays import draw_matches, overlay_paths, save
from harness.runner.pool import TIMEOUT
from harness.runner.single import run


def command(
    detector: options.DetectorName,
    dataset: Annotated[str, Option(metavar="NAME|FOLDER", help="From `list`, or your images and labels.")],
    split: Annotated[str | None, Option(metavar="NAME", help="[default: the data set's first]")] = None,
    assignments: options.Assignments = None,
    protocol: options.Protocols = None,
    threshold: options.Thresholds = None,
    limit: Annotated[int | None, Option(metavar="N", help="Only the first N images.")] = None,
    name: Annotated[str | None, Option(metavar="TEXT", help="What the record calls the detector.")] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    timeout: options.Timeout = TIMEOUT,
    results_dir: options.ResultsDir = RESULTS,
    overlays: Annotated[
        Path | None,
        Option(metavar="DIR", file_okay=False, help="Draw each image's matches into this folder."),
    ] = None,
    fresh: options.Fresh = False,
    explain: options.Explain = False,
    as_json: options.AsJson = False,
) -> None:
    """Run a detector on a data set, score it and save a record. The same command resumes a broken run."""
    if overlays and dataset in task_names():
        raise InputError(f"{dataset} is scored by classification, so it has no boxes to draw")
    if overlays:
        overlays.mkdir(parents=True, exist_ok=True)
    result = run(
        detector,
        dataset,
        split=split,
        settings=overrides(assignments),
        protocols=protocol or (),
        thresholds=parse_thresholds(threshold),
        limit=limit,
        name=name,
        workers=workers,
        scheduler=scheduler,
        timeout=timeout,
        results_dir=results_dir,
        fresh=fresh,
    )
    print(json.dumps(result.as_data()) if as_json else result.summary(explain), flush=True)
    if overlays:
        _write_overlays(overlays, dataset, split, next(iter(result.scorings.values())))
        print(f"Overlays: {overlays}", file=sys.stderr if as_json else sys.stdout)
    raise Exit(1 if result.record.failures else 0)


def _write_overlays(folder: Path, dataset: str, split: str | None, scoring: Scoring) -> None:
    samples = {sample.id: sample for sample in load_dataset(dataset, split).samples}

    def write(image_id: str, path: Path) -> None:
        with suppress(InputError):  # An unreadable image is already among the failures.
            save(draw_matches(samples[image_id].load_image(), scoring, image_id), path)

    with ThreadPoolExecutor(usable_cores()) as threads:
        list(threads.map(write, scoring.ids, overlay_paths(folder, scoring.ids)))
