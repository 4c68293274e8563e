"""What every reader returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from harness.boxes import Boxes, BoxesByImage, Floats, Indices, offsets
from harness.errors import InputError
from harness.formats.options import Size
from harness.formats.repairs import Place, repaired
from harness.support import limits

Role = Literal["truth", "detections"]


@dataclass(frozen=True)
class ParsedBoxes:
    boxes: BoxesByImage
    layout: str
    """In words, for the summary: `rectangles with text`."""
    warnings: Sequence[str] = ()
    paths: Sequence[str] = ()
    """Each image's path, in the formats that give one."""
    numbers: Mapping[str, str] = field(default_factory=dict)
    """The image that each COCO `image_id` stands for."""
    numbered: bool = False
    """The ids are COCO `image_id`s, not names."""
    misnamed: bool = False
    """The files are named as the other side's are: `res_*` for ground truth, or `gt_*` for detections."""
    sizes: Mapping[str, Size] = field(default_factory=dict)
    """Of the images whose size the files state."""
    upright: bool = False
    """The tool that writes this format always turns a photo as its EXIF orientation says."""
    not_utf8: Sequence[str] = ()
    """The files that are not UTF-8. Their boxes are right, but their texts are not."""
    tags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Of the images that have any."""


def assemble(
    ids: Sequence[str],
    counts: Indices,
    coordinates: Floats,
    corners: Indices | None,
    texts: Sequence[str] | None,
    confidences: Floats | None,
    place: Place,
) -> ParsedBoxes:
    """`counts` is boxes an image. `corners` is vertices a box, or None for left, top, right, bottom."""
    starts = offsets(counts)
    if counts.max(initial=0) > limits.MAX_BOXES_PER_IMAGE:
        raise too_many_boxes(place(int(starts[counts.argmax()]) + limits.MAX_BOXES_PER_IMAGE))
    if corners is None:
        boxes = Boxes.from_rectangles(coordinates, confidences, texts)
    else:
        boxes = Boxes(coordinates.reshape(-1, 2), offsets(corners), False, texts, confidences)
    boxes, warnings = repaired(boxes, place)
    return ParsedBoxes(BoxesByImage(ids, boxes, starts), _layout(boxes), warnings)


def too_many_boxes(where: str) -> InputError:
    return InputError(f"{where}: over the limit of {limits.MAX_BOXES_PER_IMAGE:,} boxes an image")


def _layout(boxes: Boxes) -> str:
    shape = "rectangles" if boxes.rectangular else "quadrilaterals" if boxes.quadrilateral else "polygons"
    extras = ["confidence"] * (boxes.confidences is not None) + ["text"] * any(boxes.texts or ())
    return f"{shape} with {' and '.join(extras)}" if extras else shape
