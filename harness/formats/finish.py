"""What happens to the boxes of every format after its reader: categories, axes, scale, checks and repairs."""

from dataclasses import replace

import numpy as np

from harness.boxes import Boxes
from harness.errors import InputError
from harness.formats.categories import only_text
from harness.formats.columns import Columns
from harness.formats.options import ReadOptions, Role, option
from harness.formats.parsed import ParsedBoxes, RawBoxes, Request, too_many_boxes
from harness.formats.repairs import refuse_fractions, refuse_widths_and_heights, repaired
from harness.formats.sizes import Scale, in_pixels
from harness.support import limits


def request_for(role: Role, options: ReadOptions, truth: ParsedBoxes | None) -> Request:
    columns = Columns.parse(options.columns) if options.columns else None
    given = [options.categories] if isinstance(options.categories, str | int) else options.categories
    return Request(role, columns, [str(category) for category in given or ()], truth)


def finished(raw: RawBoxes, request: Request, options: ReadOptions, where: str) -> ParsedBoxes:
    """Detections must already have the ground truth's image names, by which sizes are found."""
    truth = request.truth
    _check_counts(raw)
    category_names = truth.category_names if truth and raw.numbered else raw.category_names
    raw = only_text(raw, request.categories, category_names, where)
    images = raw.boxes
    if request.columns and request.columns.y_first:
        images = replace(images, boxes=transposed(images.boxes))
    if options.scale is None:
        refuse_fractions(images.boxes, raw.place, request.role)
        _refuse_other_sizes(raw, truth, where)
    else:
        sources = [raw.sizes, options.images]
        if truth:
            sources = [truth.sizes, *sources, truth.images]
        images = in_pixels(images, Scale.parse(options.scale), sources, where)
    if not request.columns:
        refuse_widths_and_heights(images.boxes, raw.place, request.role)
    boxes, warnings = repaired(images.boxes, raw.place)
    if request.role == "detections":
        texts = boxes.texts if any(boxes.texts or ()) else None
        boxes = replace(boxes, texts=texts, ignore=np.zeros(len(boxes), dtype=bool))
    return ParsedBoxes(
        replace(images, boxes=boxes),
        _layout(boxes),
        [*raw.warnings, *warnings],
        paths=raw.paths,
        numbers=raw.numbers,
        category_names=raw.category_names,
        sizes=raw.sizes,
        images=options.images,
        tags=raw.tags,
    )


def transposed(boxes: Boxes) -> Boxes:
    """With x and y exchanged."""
    if boxes.rectangular:
        edges = np.hstack([boxes.vertices[0::4, ::-1], boxes.vertices[2::4, ::-1]])
        return boxes.with_outlines_of(Boxes.from_rectangles(edges))
    return replace(boxes, vertices=boxes.vertices[:, ::-1].copy())


def _check_counts(raw: RawBoxes) -> None:
    counts = np.diff(raw.boxes.starts)
    if counts.max(initial=0) > limits.MAX_BOXES_PER_IMAGE:
        raise too_many_boxes(raw.place(int(raw.boxes.starts[counts.argmax()]) + limits.MAX_BOXES_PER_IMAGE))


def _refuse_other_sizes(raw: RawBoxes, truth: ParsedBoxes | None, where: str) -> None:
    """Pixels of a resized or turned copy are not the labels' pixels."""
    for name, size in raw.sizes.items():
        labelled = truth.sizes.get(name, size) if truth else size
        if max(abs(size[0] - labelled[0]), abs(size[1] - labelled[1])) > 1:
            resized = option("detections", "scale", f"{size[0]:g}x{size[1]:g}")
            raise InputError(
                f"{where}: the image {name} is {size[0]:g} x {size[1]:g} here, and {labelled[0]:g} x "
                f"{labelled[1]:g} in the ground truth. Detect on the images that were labelled; or, if all "
                f"were resized to this size, give {resized}; or, if a size is wrong, --det-scale pixels"
            )


def _layout(boxes: Boxes) -> str:
    shape = "rectangles" if boxes.rectangular else "quadrilaterals" if boxes.quadrilateral else "polygons"
    extras = []
    if boxes.confidences is not None:
        extras.append("confidence")
    if any(boxes.texts or ()):
        extras.append("text")
    return f"{shape} with {' and '.join(extras)}" if extras else shape
