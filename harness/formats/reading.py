"""What every reader returns, and the checks and repairs that they share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness import limits
from harness.boxes import DONT_CARE, Boxes, BoxesByImage
from harness.errors import InputError
from harness.formats.crossings import crossing_outlines, untangled
from harness.formats.names import some

Role = Literal["truth", "detections"]
Place = Callable[[int], str]
"""Names the file and line of a box, by its index. Called only for messages."""


@dataclass(frozen=True)
class Reading:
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


def assemble(
    ids: Sequence[str],
    counts: ArrayLike,
    coordinates: ArrayLike,
    corners: ArrayLike | None,
    place: Place,
    *,
    texts: Sequence[str] | None = None,
    confidences: ArrayLike | None = None,
    container: str = "",
) -> Reading:
    """`counts` is boxes an image. `corners` is vertices a box, or None for left, top, right, bottom."""
    starts = np.concatenate([[0], np.cumsum(counts, dtype=np.intp)])
    if (sizes := np.diff(starts)).max(initial=0) > limits.MAX_BOXES_PER_IMAGE:
        raise too_many_boxes(place(int(starts[sizes.argmax()]) + limits.MAX_BOXES_PER_IMAGE))
    values = np.asarray(coordinates, dtype=np.float64)
    if corners is None:
        boxes = Boxes.from_rectangles(values)
    else:
        boxes = Boxes(values.reshape(-1, 2), np.concatenate([[0], np.cumsum(corners, dtype=np.intp)]), False)
    if confidences is not None:
        boxes = replace(boxes, confidences=np.asarray(confidences, dtype=np.float64))
    _check_numbers(boxes, place)

    warnings: list[str] = []

    def warn(which: Sequence[int] | NDArray[np.intp], what: str) -> None:
        if len(which):
            more = f" and {len(which) - 3} more" if len(which) > 3 else ""
            warnings.append(f"{some([place(int(index)) for index in which[:3]])}{more}: {what}")

    if boxes.rectangular:
        swapped = np.flatnonzero((boxes.vertices[0::4] > boxes.vertices[2::4]).any(axis=1))
        hint = " (rectangles are left, top, right, bottom, not x, y, width, height)"
        warn(swapped, "corners were swapped and have been ordered" + hint * (2 * len(swapped) > len(boxes)))
        if len(swapped):
            boxes = Boxes.from_rectangles(boxes.bounds, boxes.confidences)
    else:
        crossing = crossing_outlines(boxes)
        warn(crossing, "the outline crossed itself and has been untangled")
        for index in crossing:
            outline = boxes.vertices[boxes.starts[index] : boxes.starts[index + 1]]
            outline[:] = untangled(outline)
    if texts is not None:
        texts = list(texts)
        padded = [index for index, text in enumerate(texts) if text != DONT_CARE == text.strip()]
        warn(padded, "### with blanks round it is read as don't-care; the competition's scripts count it")
        for index in padded:
            texts[index] = DONT_CARE
    boxes = replace(boxes, texts=texts)
    return Reading(BoxesByImage(ids, boxes, starts), _layout(boxes, container), warnings)


def too_many_boxes(where: str) -> InputError:
    return InputError(f"{where}: over the limit of {limits.MAX_BOXES_PER_IMAGE:,} boxes an image")


def _check_numbers(boxes: Boxes, place: Place) -> None:
    corners = np.diff(boxes.starts)
    if (wrong := (corners < 3) | (corners > limits.MAX_VERTICES)).any():
        index = int(wrong.argmax())
        raise InputError(
            f"{place(index)}: a polygon has 3 to {limits.MAX_VERTICES:,} points, not {corners[index]}"
        )
    values = boxes.vertices.ravel()
    if not len(values):
        return
    peak = max(values.max(), -values.min())
    if not peak <= limits.MAX_COORDINATE:
        position = int((np.abs(values) <= limits.MAX_COORDINATE).argmin())
        index = int(np.searchsorted(boxes.starts, position // 2, side="right")) - 1
        raise InputError(f"{place(index)}: {values[position]:g} can't be a coordinate")
    if peak <= 1 and (values % 1).any():
        raise InputError(f"{place(0)}: the coordinates are all fractions of 1; they must be in pixels")
    if boxes.confidences is not None and not (finite := np.isfinite(boxes.confidences)).all():
        index = int(finite.argmin())
        raise InputError(f"{place(index)}: {boxes.confidences[index]} can't be a confidence")


def _layout(boxes: Boxes, container: str) -> str:
    four_sided = (np.diff(boxes.starts) == 4).all()
    layout = "rectangles" if boxes.rectangular else "quadrilaterals" if four_sided else "polygons"
    extras = ["confidence"] * (boxes.confidences is not None) + ["text"] * any(boxes.texts or ())
    if extras:
        layout += f" with {' and '.join(extras)}"
    return f"{container}, {layout}" if container else layout
