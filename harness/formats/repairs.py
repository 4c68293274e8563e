"""Refuses boxes that can't be meant, and mends those whose meaning is clear, with a warning."""

from dataclasses import replace

import numpy as np

from harness.boxes import DONT_CARE, Boxes
from harness.errors import InputError
from harness.formats.crossings import untangled
from harness.formats.options import Role, option
from harness.formats.parsed import Place, warning
from harness.support import limits

_TELLING_BOXES = {"truth": 2, "detections": 20}
"""Fewer detections are left to `check_coordinates`, which can't see a fault that both sides share."""


def repaired(boxes: Boxes, place: Place) -> tuple[Boxes, list[str]]:
    _check_numbers(boxes, place)
    if boxes.rectangular:
        mended = np.flatnonzero((boxes.vertices[0::4] > boxes.vertices[2::4]).any(axis=1)).tolist()
        if mended:
            boxes = boxes.with_outlines_of(Boxes.from_rectangles(boxes.bounds))
        what = "corners were swapped and have been ordered"
        if 2 * len(mended) > len(boxes):
            what += " (a rectangle is left, top, right, bottom, not x, y, width, height)"
    else:
        boxes, mended = untangled(boxes, place)
        what = "the outline crossed itself and has been untangled"
    warnings = warning(mended, place, what)
    texts = boxes.texts or ()
    if spellings := {text for text in set(texts) if text != DONT_CARE == text.strip()}:
        padded = np.array([text in spellings for text in texts])
        what = "### with blanks round it is read as don't-care; the competition's scripts take it for a word"
        warnings += warning(np.flatnonzero(padded).tolist(), place, what)
        boxes = replace(boxes, ignore=boxes.ignore | padded)
    return boxes, warnings


def refuse_fractions(boxes: Boxes, place: Place, role: Role) -> None:
    values = boxes.vertices
    if values.max(initial=0) <= 1.5 and ((values > 0) & (values < 1)).any():
        raise InputError(
            f"{place(0)}: the coordinates are all fractions of 1; they must be in pixels, "
            f"unless you give {option(role, 'scale', '1')}"
        )


def refuse_widths_and_heights(boxes: Boxes, place: Place, role: Role) -> None:
    """Swapped corners still lie near each other, whereas a height is mostly far less than a `y`."""
    if not boxes.rectangular:
        return
    first, second = boxes.vertices[0::4], boxes.vertices[2::4]
    suspects = first[(second > 0).all(axis=1) & (second[:, 1] < first[:, 1] / 2)]
    if 2 * len(suspects) > len(boxes) and len(np.unique(suspects, axis=0)) >= _TELLING_BOXES[role]:
        raise InputError(
            f"{place(0)} and on: these look like x, y, width, height, and a rectangle is left, top, right, "
            f"bottom. Give {option(role, 'columns', 'x,y,w,h')}"
        )


def _check_numbers(boxes: Boxes, place: Place) -> None:
    corners = np.diff(boxes.starts)
    if (wrong := (corners < 3) | (corners > limits.MAX_VERTICES)).any():
        index = int(wrong.argmax())
        allowed = f"3 to {limits.MAX_VERTICES:,} points"
        raise InputError(f"{place(index)}: a polygon has {allowed}, not {corners[index]:,}")
    values = boxes.vertices.ravel()
    if not (sane := (values >= -limits.MAX_COORDINATE) & (values <= limits.MAX_COORDINATE)).all():
        position = int(sane.argmin())
        index = int(np.searchsorted(boxes.starts, position // 2, side="right")) - 1
        raise InputError(f"{place(index)}: {values[position]:g} can't be a coordinate")
    if boxes.confidences is not None and not (finite := np.isfinite(boxes.confidences)).all():
        index = int(finite.argmin())
        raise InputError(f"{place(index)}: {boxes.confidences[index]} can't be a confidence")
