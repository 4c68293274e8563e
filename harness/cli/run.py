import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from harness.cli import options, run_options
from harness.cli.assignments import overrides, parse_thresholds
from harness.data import load_dataset
from harness.errors import InputError
from harness.plugins.registry import task_names
from harness.records import RESULTS
from harness.records.environment import usable_cores
from harness.reporting.overlays import draw_matches, overlay_paths, save
from harness.runner.pool import TIMEOUT
from harness.runner.single import run
from harness.scoring import Scoring


def command(
    detector: options.DetectorName,
    dataset: Annotated[str, Option(metavar="NAME|FOLDER", help="From `list`, or your images and labels.")],
    split: Annotated[str | None, Option(metavar="NAME", help="[default: the data set's first]")] = None,
    assignments: options.Assignments = None,
    protocol: options.Protocols = None,
    threshold: options.Thresholds = None,
    min_confidence: options.MinConfidence = None,
    limit: Annotated[int | None, Option(metavar="N", help="Only the first N images.")] = None,
    sample: Annotated[
        int | None, Option(metavar="N", help="Only N images, spread over the split and always the same.")
    ] = None,
    image: Annotated[list[str] | None, Option(metavar="ID", help="Only this image. May be repeated.")] = None,
    name: Annotated[str | None, Option(metavar="TEXT", help="What the record calls the detector.")] = None,
    author: options.Author = None,
    device: run_options.Device = None,
    batch_size: run_options.BatchSize = 1,
    workers: run_options.Workers = None,
    scheduler: run_options.Scheduler = None,
    timeout: run_options.Timeout = TIMEOUT,
    results_dir: options.ResultsDir = RESULTS,
    overlays: Annotated[
        Path | None,
        Option(metavar="DIR", file_okay=False, help="Draw each image's matches into this folder."),
    ] = None,
    fresh: run_options.Fresh = False,
    explain: options.Explain = False,
    slices: options.Slices = None,
    pr_curve: options.PrCurve = False,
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
        min_confidence=min_confidence,
        slices=slices or (),
        limit=limit,
        sample=sample,
        ids=image or None,
        name=name,
        author=author,
        device=device,
        batch_size=batch_size,
        workers=workers,
        scheduler=scheduler,
        timeout=timeout,
        results_dir=results_dir,
        fresh=fresh,
    )
    print(json.dumps(result.as_data(pr_curve)) if as_json else result.summary(explain, pr_curve), flush=True)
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
