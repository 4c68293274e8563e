"""`export`: detections as a zip for the competition's scripts or server."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from harness import records
from harness.data import card_names, load_card, load_dataset
from harness.errors import InputError
from harness.formats import ParsedBoxes, read_boxes, read_detections
from harness.formats.export import own_numbers, results_zip, truth_zip
from harness.formats.names import some
from harness.formats.read import RECORD_LAYOUT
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
    gt: Annotated[Path | None, Option(metavar="PATH", help="Name the files after this ground truth.")] = None,
    dataset: Annotated[str | None, Option(metavar="NAME", help="The same, for a data set.")] = None,
    split: Annotated[str | None, Option(metavar="S")] = None,
    gt_out: Annotated[
        Path | None, Option(metavar="ZIP", dir_okay=False, help="Also write the ground truth, named alike.")
    ] = None,
    gt_format: Annotated[str | None, Option(metavar="F")] = None,
    det_format: Annotated[str | None, Option(metavar="F")] = None,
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
    truth = (
        read_boxes(gt, "truth", gt_format) if gt else load_dataset(dataset, split).labels if dataset else None
    )
    found = (
        read_detections(detections, truth, det_format)
        if truth
        else read_boxes(detections, "detections", det_format)
    )

    ids = (truth or found).boxes.ids
    if (numbers := own_numbers(ids)) is None:
        if not gt_out:
            raise InputError(
                f"the competition's scripts know images only as img_<number>, unlike {some(ids)}; "
                "give --gt-out with --gt or --dataset to number both sides alike"
            )
        numbers = {name: str(number) for number, name in enumerate(ids, 1)}
    chosen = shape or _usual_shape(truth or found, detections)
    files = {out: results_zip(found.boxes, numbers, chosen, confidences)}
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


def _usual_shape(reading: ParsedBoxes, detections: Path) -> str:
    """A run record stands for its data set: ICDAR 2015's script refuses rectangles, and 2013's all else."""
    if reading.layout == RECORD_LAYOUT and (run := records.load(detections).dataset).name in card_names():
        return "quad" if any(s.format == "quad" for s in load_card(run.name).splits.values()) else "rect"
    return "rect" if reading.boxes.boxes.rectangular else "quad"
