"""Scoring from Python: `evaluate` for a whole set, and `Accumulator` for one that comes batch by batch."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from harness.boxes import Boxes
from harness.data import card_names
from harness.errors import InputError
from harness.evaluation.submission import Submission, Truth, record_at
from harness.formats import ParsedBoxes, match_names
from harness.formats.arrays import by_name, joined, read_arrays
from harness.formats.names import ids_of_images
from harness.protocols import PROTOCOLS, Scoring, align, default_protocols, resolve_thresholds, score
from harness.protocols.matches import Thresholds
from harness.reporting import summary
from harness.scoring.threshold_curves import Curves, threshold_curves


class Evaluation(Mapping[str, Scoring]):
    """A `Scoring` for each protocol. Printing it gives the command line's summary."""

    def __init__(self, scorings: Mapping[str, Scoring], notes: Sequence[str] = ()) -> None:
        self._scorings, self.notes = scorings, notes

    def __getitem__(self, protocol: str) -> Scoring:
        return self._scorings[protocol]

    def __iter__(self) -> Iterator[str]:
        return iter(self._scorings)

    def __len__(self) -> int:
        return len(self._scorings)

    def __repr__(self) -> str:
        return self.summary()

    def summary(self, explain: bool = False) -> str:
        return "\n\n".join([summary.format_scores(self, explain), *self.notes])

    def metrics(self) -> dict[str, float]:
        """Flat, for a logger: `{"iou/hmean": 0.81, ...}`."""
        return {f"{name}/{key}": value for name in self for key, value in self[name].scores.items()}

    def curves(self) -> Curves:
        any_one = next(iter(self.values()))
        return threshold_curves(any_one.words.boxes, any_one.detections.boxes)


def evaluate(
    truth: Any,
    detections: Any,
    protocols: str | Sequence[str] | None = None,
    *,
    thresholds: Thresholds | None = None,
    box_format: str = "xyxy",
    split: str | None = None,
    gt_format: str | None = None,
    det_format: str | None = None,
) -> Evaluation:
    """Score detections against ground truth.

    Either side is a path, a mapping from image names to boxes, or a list with one entry an image; `truth`
    may also be a data set's name. An image's boxes are rows of left, top, right, bottom (see `box_format`),
    polygons, or a dictionary of `boxes` with any of `texts`, `ignore` and `scores`.
    """
    record = record_at(Path(detections), det_format) if isinstance(detections, str | PathLike) else None
    if not isinstance(truth, str | PathLike):
        labels = read_arrays(by_name(truth, "truth"), "truth", box_format)
        known = Truth(labels, "arrays", len(labels.boxes))
    elif split or truth in card_names() or (isinstance(truth, str) and not Path(truth).expanduser().exists()):
        known = Truth.of_dataset(str(truth), split, record)
    else:
        known = Truth.of_files(Path(truth), gt_format)

    if record:
        submission = Submission.of_record(record, known)
    elif isinstance(detections, str | PathLike):
        submission = Submission.of_files(Path(detections), known, det_format)
    elif isinstance(truth, str | PathLike) and not isinstance(detections, Mapping):
        raise InputError("against ground truth in files, give detections as a mapping from image names")
    else:
        submission = Submission(known, _read_detections(detections, known.labels, box_format))
    _check(known.labels, submission.found)
    return Evaluation(submission.score(_listed(protocols), thresholds), submission.notes())


class Accumulator:
    """For a validation loop: `update` with each batch, then `compute`. It holds no tensors."""

    def __init__(
        self,
        protocols: str | Sequence[str] | None = None,
        *,
        thresholds: Thresholds | None = None,
        box_format: str = "xyxy",
    ) -> None:
        self.protocols, self.thresholds, self.box_format = _listed(protocols), thresholds, box_format
        resolve_thresholds(self.protocols or PROTOCOLS, thresholds)  # A typo should not wait for an epoch.
        self.reset()

    def reset(self) -> None:
        self._images: dict[str, _Image] = {}

    def update(self, truth: Any, detections: Any, ids: Sequence[object] | None = None) -> None:
        """Each side has one entry an image, as in `evaluate`. A named image counts only once."""
        named = ids is not None or isinstance(truth, Mapping)
        images = by_name(truth, "truth", ids)
        labels = read_arrays(images, "truth", self.box_format)
        found = _read_detections(detections, labels, self.box_format)
        _check(labels, found)
        if images:
            words, boxes = align(labels.boxes, found.boxes)
            self._add({name: _Image(words[name], boxes[name], named) for name in words})

    def merge(self, other: Accumulator) -> None:
        """Add another's images, such as those of another process; accumulators can be pickled."""
        self._add(other._images)

    def compute(self) -> Evaluation:
        words = joined({name: image.words for name, image in self._images.items()})
        found = joined({name: image.detections for name, image in self._images.items()})
        return Evaluation(score(words, found, self.protocols or default_protocols(words), self.thresholds))

    def _add(self, images: Mapping[str, _Image]) -> None:
        for name, image in images.items():
            if (
                image.named
                and name in self._images
                and image.words.digest() != self._images[name].words.digest()
            ):
                raise InputError(f"image {name} came twice, with different ground truth; ids must be unique")
        for name, image in list(images.items()):
            self._images[name if image.named else f"#{len(self._images)}"] = image


class _Image(NamedTuple):
    words: Boxes
    detections: Boxes
    named: bool


def _listed(protocols: str | Sequence[str] | None) -> list[str]:
    return [protocols] if isinstance(protocols, str) else list(protocols or ())


def _read_detections(detections: Any, labels: ParsedBoxes, box_format: str) -> ParsedBoxes:
    expected = labels.boxes.ids
    found = read_arrays(by_name(detections, "detections", expected), "detections", box_format)
    if any(name not in labels.boxes for name in found.boxes):
        names = match_names(ids_of_images(found.boxes), expected, "detections")
        found = replace(found, boxes=replace(found.boxes, ids=names))
    if missing := len(expected) - len(found.boxes):
        warning = (
            f"{missing} of {len(expected)} images are not among the detections; their words count as missed"
        )
        return replace(found, warnings=[*found.warnings, warning])
    return found


def _check(labels: ParsedBoxes, found: ParsedBoxes) -> None:
    if labels.boxes.boxes.confidences is not None and found.boxes.boxes.confidences is None:
        raise InputError(
            "the ground truth has confidences and the detections have none: the truth goes first"
        )
    for warning in *labels.warnings, *found.warnings:
        warnings.warn(warning, stacklevel=3)
