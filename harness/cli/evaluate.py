"""`evaluate`: scores for detections that are already in files.

On argparse, unlike the other commands: loading Typer takes several times as long as scoring ICDAR 2013.
"""

import json
import re
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NoReturn

from harness.cli import PROGRAM
from harness.cli.assignments import parse_thresholds
from harness.errors import InputError, unknown_name
from harness.evaluation.submission import Submission, Truth, record_at
from harness.formats import FORMATS
from harness.protocols import PROTOCOLS, resolve_thresholds
from harness.reporting import summary
from harness.reporting.tables import printable
from harness.scoring.threshold_curves import threshold_curves


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def _parser() -> ArgumentParser:
    parser = _Parser(
        f"{PROGRAM} evaluate",
        "%(prog)s (--gt PATH | --dataset NAME) --detections PATH [OPTIONS]",
        "Score result files against every label file, or score a run record again on its own images.",
        add_help=False,
        allow_abbrev=False,
    )
    add, formats = parser.add_argument, f"One of {', '.join(FORMATS)}. [default: the files decide]"
    add("--detections", type=Path, metavar="PATH", help="Result files (zip, folder or file), or a record.")
    add("--gt", type=Path, metavar="PATH", help="Label files: a zip, folder or file.")
    add("--dataset", metavar="NAME|FOLDER", help="A data set, instead of --gt.")
    add("--split", metavar="NAME", help="[default: a record's own, or the first]")
    add("--protocol", action="append", metavar="NAME", help=f"{', '.join(PROTOCOLS)}. May be repeated.")
    add("--threshold", action="append", metavar="KEY=VALUE", help="Such as iou=0.7. May be repeated.")
    add("--gt-format", metavar="F", help=formats)
    add("--det-format", metavar="F", help=formats)
    add("--explain", action="store_true", help="Add the points lost to each cause, and recall by height.")
    add("--curves", action="store_true", help="Add Wolf's threshold curves and single value.")
    add("--save", metavar="NAME", help="Save a run record, under this name.")
    add("--results-dir", type=Path, default="results", metavar="DIR", help="[default: results]")
    add("--json", action="store_true", help="Print one JSON object.")
    add("-h", "--help", action="store_true", help="Show this message and exit.")
    return parser


def main(arguments: list[str]) -> int:
    parser = _parser()
    given, unknown = parser.parse_known_args(arguments)
    if given.help:
        print(parser.format_help().replace("usage:", "Usage:", 1), end="")
        return 0
    if options := [word.partition("=")[0] for word in unknown if re.match("--?[a-zA-Z]", word)]:
        raise unknown_name("option", options[0], (f"--{key.replace('_', '-')}" for key in vars(given)))
    if unknown:
        raise InputError(f"unexpected argument {unknown[0]!r}; --gt and --detections each take one path")
    if given.detections is None:
        raise InputError("give the results as --detections PATH")
    if (given.gt is None) == (given.dataset is None):
        raise InputError("give the ground truth as either --gt PATH or --dataset NAME")
    if (given.gt and given.split) or (given.dataset and given.gt_format):
        raise InputError("--split goes with --dataset, and --gt-format with --gt")
    if given.save is not None and not given.save.strip():
        raise InputError("--save needs a name for the detector")
    return _evaluate(given)


def _evaluate(given: Namespace) -> int:
    thresholds = parse_thresholds(given.threshold)
    resolve_thresholds(given.protocol or PROTOCOLS, thresholds)
    earlier = record_at(given.detections, given.det_format)
    truth = (
        Truth.of_files(given.gt, given.gt_format)
        if given.gt
        else Truth.of_dataset(given.dataset, given.split, earlier)
    )
    submission = (
        Submission.of_record(earlier, truth)
        if earlier
        else Submission.of_files(given.detections, truth, given.det_format)
    )
    for warning in submission.warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    scorings = submission.score(given.protocol or (), thresholds)
    lines = threshold_curves(submission.words, submission.found.boxes) if given.curves else None
    saved = submission.save(given.save, scorings, given.results_dir) if given.save else None

    if given.json:
        result = {
            "record": saved and str(saved),
            **submission.as_data(),
            "scores": summary.scores_as_data(scorings),
        }
        print(json.dumps(result | ({"curves": summary.curves_as_data(lines)} if lines else {})))
    else:
        notes = "\n".join(map(printable, submission.notes() + [f"Record: {saved}"] * bool(saved)))
        blocks = submission.heading(), summary.format_scores(scorings, given.explain)
        print("\n\n".join(filter(None, [*blocks, summary.format_curves(lines) if lines else "", notes])))
    return 1 if submission.failures else 0
