"""`evaluate`: scores for detections that are already in files."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from harness import summary
from harness.cli import options
from harness.errors import InputError
from harness.formats import FORMATS
from harness.protocols import PROTOCOLS, resolve_thresholds
from harness.protocols.curves import threshold_curves
from harness.submission import Submission, Truth, record_at

_Format = Annotated[
    str | None, Option(metavar="F", help=f"One of {', '.join(FORMATS)}. [default: the files decide]")
]


def command(
    detections: Annotated[
        Path, Option(metavar="PATH", help="Result files (zip, folder or file), or a record.")
    ],
    gt: Annotated[Path | None, Option(metavar="PATH", help="Label files: a zip, folder or file.")] = None,
    dataset: Annotated[str | None, Option(metavar="NAME|FOLDER", help="A data set, instead of --gt.")] = None,
    split: Annotated[
        str | None, Option(metavar="NAME", help="[default: a record's own, or the first]")
    ] = None,
    protocol: options.Protocols = None,
    threshold: options.Thresholds = None,
    gt_format: _Format = None,
    det_format: _Format = None,
    explain: options.Explain = False,
    curves: Annotated[bool, Option("--curves", help="Add Wolf's threshold curves and single value.")] = False,
    save: Annotated[str | None, Option(metavar="NAME", help="Save a run record, under this name.")] = None,
    results_dir: options.ResultsDir = Path("results"),
    as_json: options.AsJson = False,
) -> None:
    """Score result files against every label file, or score a run record again on its own images."""
    if (gt is None) == (dataset is None):
        raise InputError("give the ground truth as either --gt PATH or --dataset NAME")
    if (gt and split) or (dataset and gt_format):
        raise InputError("--split goes with --dataset, and --gt-format with --gt")
    if save is not None and not save.strip():
        raise InputError("--save needs a name for the detector")
    thresholds = options.parse_thresholds(threshold)
    resolve_thresholds(protocol or PROTOCOLS, thresholds)

    earlier = record_at(detections, det_format)
    truth = Truth.of_files(gt, gt_format) if gt else Truth.of_dataset(str(dataset), split, earlier)
    submission = (
        Submission.of_record(earlier, truth)
        if earlier
        else Submission.of_files(detections, truth, det_format)
    )
    for warning in submission.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    scorings = submission.score(protocol or (), thresholds)
    lines = threshold_curves(submission.words, submission.found.boxes) if curves else None
    saved = submission.save(save, scorings, results_dir) if save else None

    if as_json:
        result = {
            "record": saved and str(saved),
            **submission.as_data(),
            "scores": summary.scores_as_data(scorings),
        }
        print(json.dumps(result | ({"curves": summary.curves_as_data(lines)} if lines else {})))
    else:
        notes = "\n".join(submission.notes() + [f"Record: {saved}"] * bool(saved))
        blocks = submission.heading(), summary.format_scores(scorings, explain)
        print("\n\n".join(filter(None, [*blocks, summary.format_curves(lines) if lines else "", notes])))
    raise Exit(1 if submission.failures else 0)
