"""`Accumulator`: scores for a set that comes batch by batch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from harness.boxes import Boxes
from harness.errors import InputError
from harness.evaluation.inputs import check_sides, checked_request
from harness.evaluation.result import Evaluation
from harness.evaluation.submission import Submission
from harness.evaluation.truth import Truth
from harness.evaluation.types import ManyImages
from harness.formats import ParsedBoxes, ReadOptions, Size, check_coordinates, read_arrays
from harness.formats.arrays import by_name, joined
from harness.protocols import Thresholds
from harness.scoring import align


class _Image(NamedTuple):
    words: Boxes
    detections: Boxes
    size: Size | None
    tags: Sequence[str]
    named: bool


class Accumulator:
    """For a validation loop: `update` with each batch, then `compute`. It holds no tensors.

    The arguments are those of `evaluate`.

    >>> metric = Accumulator("iou", min_confidence=0.5)
    >>> metric.update([[[0, 0, 99, 19]]], [[[0, 0, 99, 19, 0.9], [0, 50, 99, 69, 0.2]]])
    >>> metric.update([[[0, 0, 99, 19]]], [[]])
    >>> scoring = metric.compute()["iou"]
    >>> scoring.precision, scoring.recall
    (1.0, 0.5)
    """

    def __init__(
        self,
        protocols: str | Sequence[str] | None = None,
        *,
        thresholds: Thresholds | None = None,
        min_confidence: float | None = None,
        box_format: str = "xyxy",
        gt_columns: str | Sequence[str] | None = None,
        det_columns: str | Sequence[str] | None = None,
        gt_scale: str | float | None = None,
        det_scale: str | float | None = None,
        categories: Sequence[str] = (),
    ) -> None:
        self.protocols = checked_request(protocols, thresholds, min_confidence)
        self.thresholds, self.min_confidence = thresholds, min_confidence
        self._gt_options = ReadOptions(box_format, gt_columns, gt_scale, categories)
        self._det_options = ReadOptions(box_format, det_columns, det_scale, categories)
        self.reset()

    def reset(self) -> None:
        """Forget every image, as at the start of an epoch."""
        self._images: dict[str, _Image] = {}

    def update(
        self,
        truth: ManyImages,
        detections: ManyImages,
        ids: Sequence[object] | None = None,
        *,
        sizes: Sequence[Size] | None = None,
        tags: Sequence[Sequence[str]] | None = None,
    ) -> None:
        """Each argument has one entry per image. An image that is named counts only once.

        `sizes` are (width, height), for coordinates that are not pixels; `tags` are to slice by.
        """
        entries = by_name(truth, "truth", ids)
        for name, column in ("sizes", sizes), ("tags", tags):
            if column is not None and len(column) != len(entries):
                raise InputError(f"{len(entries)} images, but {len(column)} {name}")
        tags_of = dict(zip(entries, tags or (), strict=False))
        size_of = {}
        if sizes is not None:
            size_of = {
                name: (float(size[0]), float(size[1])) for name, size in zip(entries, sizes, strict=True)
            }

        labels = read_arrays(entries, "truth", replace(self._gt_options, images=size_of or None))
        det_options = replace(self._det_options, images=size_of or None)
        batch = Submission.of_arrays(detections, Truth.of_arrays(labels), det_options)
        check_sides(batch)
        if not entries:
            return
        words, found = align(labels.boxes, batch.found.boxes)
        named = ids is not None or isinstance(truth, Mapping)
        self._add(
            {
                name: _Image(words[name], found[name], size_of.get(name), tags_of.get(name, ()), named)
                for name in words
            }
        )

    def merge(self, other: Accumulator) -> None:
        """Add another's images, such as those of another process; accumulators can be pickled."""
        self._add(other._images)

    def compute(self) -> Evaluation:
        """The scores of all the images so far."""
        images = self._images
        words = joined({name: image.words for name, image in images.items()})
        found = joined({name: image.detections for name, image in images.items()})
        sizes = {name: image.size for name, image in images.items() if image.size}
        check_coordinates(words, found, sizes or None)
        submission = Submission(Truth.of_arrays(ParsedBoxes(words, "arrays")), ParsedBoxes(found, "arrays"))
        tags = {name: image.tags for name, image in images.items()}
        scorings = submission.score(self.protocols, self.thresholds, self.min_confidence, tags)
        return Evaluation(submission, scorings, self.min_confidence)

    def _add(self, images: Mapping[str, _Image]) -> None:
        for name, image in images.items():
            earlier = self._images.get(name) if image.named else None
            if earlier and earlier.words.digest() != image.words.digest():
                raise InputError(f"image {name} came twice, with different ground truth; ids must be unique")
        for name, image in list(images.items()):
            self._images[name if image.named else f"#{len(self._images)}"] = image
