"""`evaluate`: scores for detections that are already in files."""

import json
import sys
import warnings
from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option

from harness.cli import options
from harness.cli.assignments import parse_thresholds
from harness.cli.invocation import arguments_of
from harness.errors import InputError, InputWarning
from harness.evaluation import evaluate
from harness.reporting import summary
from harness.reporting.tables import printable


def command(
    context: Context,
    detections: Annotated[
        Path | None, Option(metavar="PATH", help="Result files (zip, folder or file), or a run record.")
    ] = None,
    gt: Annotated[Path | None, Option(metavar="PATH", help="Label files: a zip, folder or file.")] = None,
    dataset: Annotated[str | None, Option(metavar="NAME|FOLDER", help="A data set, instead of --gt.")] = None,
    split: Annotated[
        str | None, Option(metavar="NAME", help="[default: a record's own, or the first]")
    ] = None,
    protocol: options.Protocols = None,
    threshold: options.Thresholds = None,
    min_confidence: options.MinConfidence = None,
    gt_format: options.Format = None,
    det_format: options.Format = None,
    gt_columns: options.Columns = None,
    det_columns: options.Columns = None,
    gt_scale: options.Scale = None,
    det_scale: options.Scale = None,
    categories: options.Categories = None,
    images: options.ImageFolder = None,
    explain: options.Explain = False,
    slices: options.Slices = None,
    pr_curve: options.PrCurve = False,
    curves: Annotated[bool, Option("--curves", help="Add Wolf's threshold curves and single value.")] = False,
    save: Annotated[str | None, Option(metavar="NAME", help="Save a run record, under this name.")] = None,
    author: options.Author = None,
    seconds_per_image: Annotated[
        float | None, Option(metavar="SECONDS", help="For the record: the time that you measured.")
    ] = None,
    hardware: Annotated[str | None, Option(metavar="TEXT", help="What you measured that time on.")] = None,
    results_dir: options.ResultsDir = Path("results"),
    as_json: options.AsJson = False,
) -> None:
    """Score result files against every label file, or score a run record again on its own images."""
    truth = gt or dataset
    if detections is None:
        raise InputError("give the results as --detections PATH")
    if truth is None or (gt and dataset):
        raise InputError("give the ground truth as either --gt PATH or --dataset NAME")
    if gt and split:
        raise InputError("--split goes with --dataset")
    if save is None and (author or hardware or seconds_per_image is not None):
        raise InputError("--author, --seconds-per-image and --hardware go with --save NAME")

    with warnings.catch_warnings(action="ignore", category=InputWarning):  # They are printed below.
        result = evaluate(
            truth,
            detections,
            protocol,
            thresholds=parse_thresholds(threshold),
            min_confidence=min_confidence,
            split=split,
            is_dataset=dataset is not None,
            gt_format=gt_format,
            det_format=det_format,
            gt_columns=gt_columns,
            det_columns=det_columns,
            gt_scale=gt_scale,
            det_scale=det_scale,
            categories=categories or (),
            images=images,
        )
    for warning in result.warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)

    # Before saving, so that a mistyped slice leaves no record behind.
    data = result.as_data(slices or (), pr_curve) if as_json else {}
    blocks = [] if as_json else [result.heading, result.summary(explain, slices or (), pr_curve)]
    if curves:
        wolf_curves = result.curves()
        data["curves"] = summary.curves_as_data(wolf_curves)
        blocks.append(summary.format_curves(wolf_curves))
    saved = None
    if save is not None:
        saved = result.save(
            save,
            results_dir,
            author=author,
            seconds_per_image=seconds_per_image,
            hardware=hardware,
            command=arguments_of(context),
        )
        blocks.append(printable(f"Record: {saved}"))
    print(json.dumps({"record": saved and str(saved), **data}) if as_json else "\n\n".join(blocks))
    if result.failures:
        raise Exit(1)
