"""`export`: detections as a zip for the competition's scripts or server."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from harness import records
from harness.cli.options import Categories, Columns, Format, ImageFolder, Scale
from harness.data import card_names, load_card, load_dataset
from harness.errors import InputError
from harness.evaluation.truth import Truth
from harness.formats import (
    ParsedBoxes,
    ReadOptions,
    check_coordinates,
    match_names,
    read_boxes,
    read_detections,
)
from harness.formats.export import own_numbers, results_zip, truth_zip
from harness.formats.names import some
from harness.reporting.tables import printable


def command(
    detections: Annotated[
        Path, Option(metavar="PATH", help="A run record, or any results `evaluate` reads.")
    ],
    out: Annotated[Path, Option("--out", "--output", "-o", metavar="ZIP", dir_okay=False)],
    shape: Annotated[
        Literal["rect", "quad"] | None,
        Option(help="rect for ICDAR 2013, quad for ICDAR 2015. [default: that of the ground truth]"),
    ] = None,
    confidences: Annotated[bool, Option("--confidences", help="Add them, for average precision.")] = False,
    texts: Annotated[bool, Option("--texts", help="Add them, for the end-to-end task.")] = False,
    gt: Annotated[Path | None, Option(metavar="PATH", help="Name the files after this ground truth.")] = None,
    dataset: Annotated[str | None, Option(metavar="NAME", help="The same, for a data set.")] = None,
    split: Annotated[str | None, Option(metavar="S")] = None,
    gt_out: Annotated[
        Path | None, Option(metavar="ZIP", dir_okay=False, help="Also write the ground truth, named alike.")
    ] = None,
    gt_format: Format = None,
    det_format: Format = None,
    gt_columns: Columns = None,
    det_columns: Columns = None,
    gt_scale: Scale = None,
    det_scale: Scale = None,
    categories: Categories = None,
    images: ImageFolder = None,
    force: Annotated[bool, Option("--force", help="Replace files that exist.")] = False,
) -> None:
    """Write detections as a zip that the competition's scripts accept."""
    if gt and dataset:
        raise InputError("give --gt or --dataset, not both")
    if gt_out and not (gt or dataset):
        raise InputError("--gt-out needs --gt or --dataset")
    _check_targets(
        [path for path in (out, gt_out) if path], [path for path in (detections, gt) if path], force
    )
    gt_options = ReadOptions(gt_format, gt_columns, gt_scale, categories or (), images)
    known = Truth.of_files(gt, gt_options) if gt else None
    if dataset:
        known = Truth.of_dataset(load_dataset(dataset, split, gt_options))
    truth = known.labels if known else None
    record = records.load(detections) if det_format == "record" or records.is_record(detections) else None
    sizes = images or (known.sizes if known else None)
    det_options = ReadOptions(det_format, det_columns, det_scale, categories or (), sizes)
    found = _of_record(record, detections, truth) if record else _of_files(detections, truth, det_options)
    undecodable = [*(found.not_utf8 if texts else ()), *(truth.not_utf8 if truth and gt_out else ())]
    if undecodable:
        raise InputError(f"{some(undecodable)}: not UTF-8, and the export holds the text; save as UTF-8")

    ids = (truth or found).boxes.ids
    if (numbers := own_numbers(ids)) is None:
        if not gt_out:
            raise InputError(
                f"the competition's scripts know images only as img_<number>, unlike {some(ids)}; "
                "give --gt-out with --gt or --dataset to number both sides alike"
            )
        numbers = {name: str(number) for number, name in enumerate(ids, 1)}
    chosen = shape or _usual_shape(truth, found, record)
    files = {out: results_zip(found.boxes, numbers, chosen, confidences, texts)}
    if truth and gt_out:
        files[gt_out] = truth_zip(truth.boxes, numbers, chosen)

    warnings = [*(truth.warnings if truth else ()), *found.warnings]
    boxes = found.boxes.boxes
    if not (boxes.rectangular if chosen == "rect" else boxes.quadrilateral):
        warnings.append("outlines were replaced by the rectangles round them, which can change the scores")
    for warning in warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    kind = "rectangles" if chosen == "rect" else "quadrilaterals"
    print(f"Wrote {len(boxes):,} {kind} on {len(found.boxes):,} images to {out}")
    if gt_out:
        print(f"Wrote the ground truth to {gt_out}")


def _check_targets(targets: list[Path], sources: list[Path], force: bool) -> None:
    taken = {path.resolve() for path in sources}
    for path in targets:
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice; write each zip to a file of its own")
        if path.suffix.lower() != ".zip":
            raise InputError(f"{path}: the export is a zip, so end its name with .zip")
        if path.exists() and not force:
            raise InputError(f"{path} exists; give --force to replace it")
        taken.add(path.resolve())


def _of_record(record: records.RunRecord, path: Path, truth: ParsedBoxes | None) -> ParsedBoxes:
    if record.found is None:
        raise InputError(f"{path}: this run classified {record.dataset.label}, and holds no detections")
    boxes = record.detections()
    if truth:
        boxes = replace(boxes, ids=match_names(boxes.ids, truth.boxes.ids, str(path)))
    failed = [f"{path}: the detector failed on {some(list(record.failures))}"] if record.failures else []
    return ParsedBoxes(boxes, "run record", failed)


def _of_files(path: Path, truth: ParsedBoxes | None, options: ReadOptions) -> ParsedBoxes:
    if truth is None:
        return read_boxes(path, "detections", options)
    found = read_detections(path, truth, options)
    check_coordinates(truth.boxes, found.boxes, options.images)
    return found


def _usual_shape(truth: ParsedBoxes | None, found: ParsedBoxes, record: records.RunRecord | None) -> str:
    """A run record stands for its data set: ICDAR 2015's script refuses rectangles, and 2013's all else."""
    if truth is None and record and record.dataset.name in card_names():
        formats = {split.format for split in load_card(record.dataset.name).splits.values()}
        return "rect" if formats <= {"rect", "tagset"} else "quad"
    return "rect" if (truth or found).boxes.boxes.rectangular else "quad"
