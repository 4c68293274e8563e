"""`evaluate`: from labels and results in any form to their scores."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from harness import records
from harness.errors import InputError, InputWarning
from harness.evaluation.result import Evaluation
from harness.evaluation.submission import Submission
from harness.evaluation.truth import Truth
from harness.evaluation.types import Files, ManyImages
from harness.formats import ImageSizes, ReadOptions, check_coordinates, read_arrays
from harness.formats.arrays import by_name
from harness.protocols import PROTOCOLS, Thresholds, resolve_thresholds
from harness.records import RunRecord
from harness.scoring import Tags
from harness.scoring.confidence import check_min_confidence

if TYPE_CHECKING:
    from harness.data import Dataset


def evaluate(
    truth: Files | ManyImages | Dataset,
    detections: Files | ManyImages | RunRecord,
    protocols: str | Sequence[str] | None = None,
    *,
    thresholds: Thresholds | None = None,
    min_confidence: float | None = None,
    box_format: str = "xyxy",
    split: str | None = None,
    is_dataset: bool = False,
    gt_format: str | None = None,
    det_format: str | None = None,
    gt_columns: str | Sequence[str] | None = None,
    det_columns: str | Sequence[str] | None = None,
    gt_scale: str | float | None = None,
    det_scale: str | float | None = None,
    categories: Sequence[str] = (),
    images: ImageSizes | None = None,
    tags: Tags | None = None,
) -> Evaluation:
    """Score detections against ground truth.

    Args:
        truth: A path of label files, a data set or its name, a mapping from image names to boxes, or a list
            with one entry per image. An image's boxes are rows of left, top, right, bottom, or polygons, or
            a dictionary of `boxes` with any of `texts`, `scores`, `ignore` and `attributes`.
        detections: The same forms, or a run record or its path.
        protocols: By default the data set's own and the usual ones for its labels, or a record's own.
        thresholds: Such as `{"iou": 0.7}` or `{"deteval.cover": 0.7}`.
        min_confidence: Less confident detections are dropped.
        box_format: How arrays hold rectangles: `xyxy`, `xywh` or `cxcywh`.
        split: Of a data set; by default a record's own, or the first.
        is_dataset: The path `truth` is a data set's folder, with images and perhaps a card.
        gt_format, det_format: The files' format, where they don't tell.
        gt_columns, det_columns: What each field of a row is, such as `"class,y1,x1,y2,x2"`.
        gt_scale, det_scale: The coordinates of the image's far corner, if not pixels: `1` or `1000`.
        categories: Those that are text, in files that hold several.
        images: A folder of the images, or (width, height) by name, for coordinates that are not pixels.
        tags: Each image's tags, by name, to slice by.

    Raises:
        InputError: For anything that the caller can mend. The message says how.

    >>> truth = [{"boxes": [[0, 0, 99, 19], [0, 50, 99, 69]], "texts": ["EXIT", "Way"]}]
    >>> found = [{"boxes": [[2, 0, 101, 20], [0, 50, 99, 69]], "texts": ["exit", "May"]}]
    >>> result = evaluate(truth, found, ["iou", "e2e"])
    >>> result["iou"].hmean, result["e2e"].hmean
    (1.0, 0.5)
    """
    names = checked_request(protocols, thresholds, min_confidence)
    gt_options = ReadOptions(gt_format, gt_columns, gt_scale, categories, images)
    record = _record_in(detections, det_format)
    known = _read_truth(truth, gt_options, box_format, split, is_dataset, record)

    sizes = images or known.sizes
    det_options = ReadOptions(det_format, det_columns, det_scale, categories, sizes)
    if record:
        if det_columns or det_scale:
            raise InputError("a run record holds boxes in pixels: it takes no columns or scale")
        submission = Submission.of_record(record, known)
        if min_confidence is None:
            min_confidence = record.detector.min_confidence
    elif isinstance(detections, str | PathLike):
        submission = Submission.of_files(Path(detections), known, det_options)
    elif known.named_by_files and not isinstance(detections, Mapping):
        raise InputError("against ground truth in files, give detections as a mapping from image names")
    else:
        submission = Submission.of_arrays(detections, known, replace(det_options, format=box_format))

    check_sides(submission)
    if not record or submission.found.warnings:  # A run was checked against its own labels.
        check_coordinates(submission.words, submission.found.boxes, sizes, from_detector=bool(record))
    return Evaluation(submission, submission.score(names, thresholds, min_confidence, tags), min_confidence)


def checked_request(
    protocols: str | Sequence[str] | None, thresholds: Thresholds | None, min_confidence: float | None
) -> list[str]:
    """The protocols' names. A typo should not wait until everything has been read."""
    names = [protocols] if isinstance(protocols, str) else list(protocols or ())
    resolve_thresholds(names or PROTOCOLS, thresholds)
    check_min_confidence(min_confidence)
    return names


def check_sides(submission: Submission) -> None:
    """Refuses swapped arguments, and warns of repairs and missing images."""
    words, found = submission.truth.labels.boxes.boxes, submission.found.boxes.boxes
    if words.confidences is not None and found.confidences is None:
        raise InputError(
            "the ground truth has confidences and the detections have none: the truth goes first"
        )
    for warning in submission.warnings:
        warnings.warn(warning, InputWarning, stacklevel=3)


def _record_in(detections: object, format: str | None) -> RunRecord | None:
    if not isinstance(detections, str | PathLike):
        return detections if isinstance(detections, RunRecord) else None
    path = Path(detections).expanduser()
    return records.load(path) if format == "record" or records.is_record(path) else None


def _read_truth(
    truth: Files | ManyImages | Dataset,
    options: ReadOptions,
    box_format: str,
    split: str | None,
    is_dataset: bool,
    record: RunRecord | None,
) -> Truth:
    if isinstance(truth, PathLike) and not (is_dataset or split):
        return Truth.of_files(Path(truth), options)
    from harness.data import Dataset, card_names, load_dataset  # Slow to import, so only now.

    if isinstance(truth, Dataset):
        return Truth.of_dataset(truth)
    if not isinstance(truth, str | PathLike):
        labels = read_arrays(by_name(truth, "truth"), "truth", replace(options, format=box_format))
        return Truth.of_arrays(labels)
    path = Path(truth)
    is_name = isinstance(truth, str) and (truth in card_names() or not path.expanduser().exists())
    if not (is_dataset or split or is_name):
        return Truth.of_files(path, options)
    if record and record.dataset.name in (truth, path.resolve().name):
        split = split or record.dataset.split
    return Truth.of_dataset(load_dataset(str(truth), split, options))
