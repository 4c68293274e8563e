"""The usual other ways to read one side's numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from harness.boxes import Boxes, Floats
from harness.formats.columns import Columns
from harness.formats.mismatch.sample import Sample, exchanged
from harness.formats.options import ImageSizes, Role, option
from harness.formats.sizes import image_sizes
from harness.support import limits

_FAR_CORNERS = (1000, 100)
_RECTANGLES = ("x1,y1,x2,y2", "x,y,w,h", "cx,cy,w,h")
_OTHER_RECTANGLES = ("x,y,w,h", "cx,cy,w,h", "y,x,h,w", "x1,x2,y1,y2")


@dataclass(frozen=True)
class Alternative:
    role: Role
    description: str
    """Follows `if the detections` or `if the words`."""
    advice: str
    bounds: Sequence[Floats] = ()
    """Of that side's boxes. Several candidates, where ordering corners has hidden which number came first."""


def other_orders(sample: Sample, images: ImageSizes | None) -> Iterator[Alternative]:
    """Of the columns, or of the axes; and the usual scales, if the images' sizes are known."""
    advice = (
        f"Give {option('detections', 'columns', 'y,x...')}; or --gt-columns y,x... if it is the ground truth "
        "that has y first; or x,y... if y has been read first"
    )
    yield Alternative("detections", "have y before x", advice, [exchanged(sample.detections.boxes.bounds)])
    yield from _usual_scales(sample, images)
    yield from _other_columns(sample.detections.boxes, "detections")
    yield from _other_columns(sample.truth.boxes, "truth")


def with_angles(sample: Sample) -> Iterator[Alternative]:
    """Rectangles with one more number may be turned, if the other side's outlines are."""
    words, found = sample.truth.boxes, sample.detections.boxes
    if words.rectangular and found.rectangular:
        return
    role: Role = "truth" if words.rectangular else "detections"
    boxes = words if words.rectangular else found
    if boxes.rectangular and (angles := _last_numbers(boxes)) is not None:
        units = ["degrees", "radians"] if np.abs(angles).max() > np.pi else ["radians"]
        for rectangle, unit in product(_RECTANGLES, units):
            yield _with_columns(f"{rectangle},{unit}", _as_written(boxes, angles), role)


def scaled(description: str, scale: str, y_first: bool, bounds: Sequence[Floats] = ()) -> Alternative:
    options = option("detections", "scale", scale)
    if y_first:
        description += ", with y before x"
        options = f"{option('detections', 'columns', 'y,x...')} and {options}"
    return Alternative("detections", description, f"Give {options}", bounds)


def _usual_scales(sample: Sample, images: ImageSizes | None) -> Iterator[Alternative]:
    detections = sample.detections
    corners = [corner for corner in _FAR_CORNERS if detections.boxes.bounds.max() <= 1.05 * corner]
    if not corners or len(sizes := image_sizes(detections.ids, [images])) < len(detections):
        return
    per_box = np.tile(np.array([sizes[name] for name in detections.ids]), 2)[detections.images]
    for corner, y_first in product(corners, (False, True)):
        bounds = exchanged(detections.boxes.bounds) if y_first else detections.boxes.bounds
        description = f"run from 0 to {corner} across each image"
        yield scaled(description, str(corner), y_first, [bounds * per_box / corner])


def _other_columns(boxes: Boxes, role: Role) -> Iterator[Alternative]:
    last = _last_numbers(boxes)
    if not boxes.rectangular:
        if last is not None and boxes.quadrilateral:
            rows = np.column_stack([boxes.vertices.reshape(-1, 8), last])
            yield _with_columns("class,x,y...", [rows], role)
        return
    for rectangle in _OTHER_RECTANGLES:
        yield _with_columns(rectangle, _as_written(boxes), role)
    # Corners that were taken for a width and a height, as in a COCO file with the wrong kind of `bbox`.
    corners = np.hstack([boxes.bounds[:, :2], boxes.bounds[:, 2:] - boxes.bounds[:, :2]])
    yield _with_columns("x1,y1,x2,y2", [corners], role)
    if last is not None:
        for rectangle in _RECTANGLES:
            yield _with_columns(f"class,{rectangle}", _as_written(boxes, last), role)


def _with_columns(declared: str, candidates: Sequence[Floats], role: Role) -> Alternative:
    columns = Columns.parse(declared)
    first = columns.names.index(columns.geometry[0])
    bounds = []
    for rows in candidates:
        points = columns.outlines(rows[:, first:]).reshape(len(rows), -1, 2)
        bounds.append(np.hstack([points.min(axis=1), points.max(axis=1)]))
    return Alternative(role, f"are read as {declared}", f"Give {option(role, 'columns', declared)}", bounds)


def _as_written(boxes: Boxes, *more_columns: Floats) -> list[Floats]:
    """The rows that these rectangles may have been before their corners were ordered."""
    orders = product([(0, 2), (2, 0)], [(1, 3), (3, 1)])
    return [np.column_stack([boxes.bounds[:, [x[0], y[0], x[1], y[1]]], *more_columns]) for x, y in orders]


def _last_numbers(boxes: Boxes) -> Floats | None:
    """The number after each box, whether it was taken for a confidence or for a text."""
    try:
        numbers = (
            np.array(boxes.texts or [""], dtype=np.float64)
            if boxes.confidences is None
            else boxes.confidences
        )
    except ValueError:
        return None
    return numbers if (np.abs(numbers) <= limits.MAX_COORDINATE).all() else None
