import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from harness.cli import options, run_options
from harness.errors import InputError
from harness.gates import reports
from harness.gates.check import GateResult
from harness.gates.limits import Limits, from_options
from harness.gates.single import check_files, check_record
from harness.records import RESULTS

_File = Annotated[Path | None, Option(metavar="FILE", dir_okay=False, help="Also write this report.")]
_OPTION_OF_KEY = {"categories": "category", "image_folder": "images"}


def command(
    record: Annotated[
        str | None,
        Argument(metavar="[RECORD]", help="A path, or DETECTOR[@DATASET]. [default: run the gates file]"),
    ] = None,
    detections: Annotated[
        Path | None, Option(metavar="PATH", help="Result files, instead of a RECORD.")
    ] = None,
    gt: Annotated[str | None, Option(metavar="PATH", help="The result files' labels.")] = None,
    dataset: Annotated[str | None, Option(metavar="NAME|FOLDER", help="A data set, instead of --gt.")] = None,
    split: Annotated[str | None, Option(metavar="NAME", help="[default: the first]")] = None,
    min_confidence: options.MinConfidence = None,
    det_format: options.Format = None,
    det_columns: options.Columns = None,
    det_scale: options.Scale = None,
    gt_format: options.Format = None,
    gt_columns: options.Columns = None,
    gt_scale: options.Scale = None,
    categories: options.Categories = None,
    images: options.ImageFolder = None,
    baseline: Annotated[str | None, Option(metavar="RECORD", help="The run to keep up with.")] = None,
    max_drop: Annotated[
        float | None, Option(metavar="POINTS", help="How far F may fall below the baseline's. [default: 0]")
    ] = None,
    min_hmean: Annotated[float | None, Option(metavar="PERCENT", help="The lowest F that passes.")] = None,
    min_recall: Annotated[float | None, Option(metavar="PERCENT", help="The lowest recall.")] = None,
    min_precision: Annotated[float | None, Option(metavar="PERCENT", help="The lowest precision.")] = None,
    min_images: Annotated[
        int | None, Option(metavar="N", help="This many images are enough. [default: the whole set]")
    ] = None,
    protocol: Annotated[
        list[str] | None, Option(metavar="NAME", help="May be repeated. [default: the record's first]")
    ] = None,
    slices: Annotated[
        list[str] | None,
        Option("--slice", metavar="KEY[=VALUE]", help="Apply the limits to these slices. May be repeated."),
    ] = None,
    gates: Annotated[
        Path | None, Option(metavar="FILE", help="[default: gates.toml in --results-dir]")
    ] = None,
    update_baselines: Annotated[
        bool, Option("--update-baselines", help="Make these runs the gates' new baselines.")
    ] = False,
    junit: _File = None,
    markdown: _File = None,
    workers: run_options.Workers = None,
    results_dir: options.ResultsDir = RESULTS,
    as_json: options.AsJson = False,
) -> None:
    """Check a record or result files against floors or a baseline, or run every gate in the gates file."""
    limits = _given(
        min_hmean=min_hmean,
        min_recall=min_recall,
        min_precision=min_precision,
        max_drop=max_drop,
        min_images=min_images,
        protocols=protocol,
        slices=slices,
    )
    reading = _given(
        gt=gt,
        dataset=dataset,
        split=split,
        min_confidence=min_confidence,
        det_format=det_format,
        det_columns=det_columns,
        det_scale=det_scale,
        gt_format=gt_format,
        gt_columns=gt_columns,
        gt_scale=gt_scale,
        categories=categories,
        image_folder=images and str(images),
    )

    def pending() -> Iterator[GateResult]:
        if record is not None and detections:
            raise InputError("give either a RECORD or --detections")
        if reading and not detections:
            key = next(iter(reading))
            raise InputError(f"--{_OPTION_OF_KEY.get(key, key).replace('_', '-')} goes with --detections")
        if (record is not None or detections) and (gates or update_baselines):
            raise InputError("--gates and --update-baselines go without a RECORD or --detections")
        if baseline == "":
            raise InputError("--baseline is empty: give a record")
        if detections:
            yield check_files(detections, reading, from_options(limits, Limits), baseline, results_dir)
        elif record is not None:
            yield check_record(record, from_options(limits, Limits), baseline, results_dir)
        elif limits or baseline:
            raise InputError("name the RECORD to check; the gates file has its own limits and protocols")
        else:
            from harness.gates.suite import check_all, read_gates  # Brings in the runner.

            yield from check_all(read_gates(gates or results_dir / "gates.toml"), workers, update_baselines)

    results = []
    try:
        for result in pending():
            results.append(result)
            if not as_json:
                print(reports.text(result), end="\n\n", flush=True)
    except BaseException as error:  # An earlier run's reports must not be left to say "passed".
        results.append(GateResult("the gates run to their end", [str(error) or type(error).__name__]))
        raise
    finally:
        for path, write in (junit, reports.junit), (markdown, reports.markdown):
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(write(results), "utf-8")
    print(json.dumps(reports.as_data(results)) if as_json else f"Gates: {reports.tally(results)}")
    raise Exit(1 if any(result.problems for result in results) else 0)


def _given(**values: object) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not None}
