"""Refuses boxes that can't be meant, and mends those whose meaning is clear, with a warning."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from harness.boxes import DONT_CARE, Boxes, Flags, Floats
from harness.errors import InputError
from harness.geometry.outlines import self_crossing
from harness.support import limits

Place = Callable[[int], str]
"""Names the file and line of a box, by its index. Called only for messages."""
_TELLING_BOXES = 20


def repaired(boxes: Boxes, place: Place) -> tuple[Boxes, list[str]]:
    _check_numbers(boxes, place)
    if boxes.rectangular:
        _refuse_sizes(boxes, place)
        boxes, mended = _with_ordered_corners(boxes)
        what = "corners were swapped and have been ordered"
        if 2 * len(mended) > len(boxes):
            what += " (a rectangle is left, top, right, bottom, not x, y, width, height)"
    else:
        boxes, mended = _with_untangled_outlines(boxes)
        what = "the outline crossed itself and has been untangled"
    warnings = _warning(mended, place, what)
    texts = boxes.texts or ()
    if spellings := {text for text in set(texts) if text != DONT_CARE == text.strip()}:
        padded = [index for index, text in enumerate(texts) if text in spellings]
        what = "### with blanks round it is read as don't-care; the competition's scripts take it for a word"
        warnings += _warning(padded, place, what)
        boxes = replace(boxes, texts=[DONT_CARE if text in spellings else text for text in texts])
    return boxes, warnings


def refuse_fractions(values: Floats, place: Place) -> None:
    if values.max(initial=0) <= 1 and ((values > 0) & (values < 1)).any():
        raise InputError(f"{place(0)}: the coordinates are all fractions of 1; they must be in pixels")


def _refuse_sizes(boxes: Boxes, place: Place) -> None:
    """Swapped corners still lie near each other, whereas a height is mostly far less than a `y`."""
    first, second = boxes.vertices[0::4], boxes.vertices[2::4]
    suspects = first[(second > 0).all(axis=1) & (2 * second[:, 1] < first[:, 1])]
    if 2 * len(suspects) > len(boxes) and len(np.unique(suspects, axis=0)) >= _TELLING_BOXES:
        raise InputError(
            f"{place(0)} and on: these look like x, y, width, height, and a rectangle is left, top, right, "
            'bottom. For text files give --det-format or --gt-format xywh; in Python, box_format="xywh"'
        )


def _warning(which: Sequence[int], place: Place, what: str) -> list[str]:
    more = f" and {len(which) - 3:,} more" if len(which) > 3 else ""
    return [f"{'; '.join(map(place, which[:3]))}{more}: {what}"] if which else []


def _check_numbers(boxes: Boxes, place: Place) -> None:
    corners = np.diff(boxes.starts)
    if (wrong := (corners < 3) | (corners > limits.MAX_VERTICES)).any():
        index = int(wrong.argmax())
        allowed = f"3 to {limits.MAX_VERTICES:,} points"
        raise InputError(f"{place(index)}: a polygon has {allowed}, not {corners[index]:,}")
    values = boxes.vertices.ravel()
    if not (sane := np.abs(values) <= limits.MAX_COORDINATE).all():
        position = int(sane.argmin())
        index = int(np.searchsorted(boxes.starts, position // 2, side="right")) - 1
        raise InputError(f"{place(index)}: {values[position]:g} can't be a coordinate")
    refuse_fractions(values, place)
    if boxes.confidences is not None and not (finite := np.isfinite(boxes.confidences)).all():
        index = int(finite.argmin())
        raise InputError(f"{place(index)}: {boxes.confidences[index]} can't be a confidence")


def _with_ordered_corners(boxes: Boxes) -> tuple[Boxes, list[int]]:
    swapped = np.flatnonzero((boxes.vertices[0::4] > boxes.vertices[2::4]).any(axis=1)).tolist()
    return Boxes.from_rectangles(boxes.bounds, boxes.confidences, boxes.texts) if swapped else boxes, swapped


def _with_untangled_outlines(boxes: Boxes) -> tuple[Boxes, list[int]]:
    """The one rule: wherever two edges cross, reverse the points between them."""
    vertices = boxes.vertices.copy()
    if boxes.quadrilateral:
        rings = vertices.reshape(-1, 4, 2)
        crossing = np.flatnonzero(self_crossing(boxes))
        first_and_third = _cross(*rings[crossing].transpose(1, 0, 2))
        order = np.where(first_and_third[:, None], [0, 2, 1, 3], [0, 1, 3, 2])
        rings[crossing] = rings[crossing[:, None], order]
        return replace(boxes, vertices=vertices), crossing.tolist()

    import shapely

    owners = np.repeat(np.arange(len(boxes)), np.diff(boxes.starts))
    suspects = np.flatnonzero(~shapely.is_simple(shapely.linearrings(vertices, indices=owners))).tolist()
    mended = [i for i in suspects if _untangle(vertices[boxes.starts[i] : boxes.starts[i + 1]])]
    return replace(boxes, vertices=vertices), mended


def _untangle(outline: Floats) -> bool:
    """In place. False if it only touched itself."""
    ring = np.vstack([outline, outline[:1]])
    # Each reversal shortens the outline, so this ends; the bound is against rounding.
    for _ in range(len(ring)):
        before = ring.copy()
        for edge in range(len(ring) - 3):
            crossed = _cross(ring[edge], ring[edge + 1], ring[edge + 2 : -1], ring[edge + 3 :])
            if crossed.any():
                between = slice(edge + 1, edge + 3 + int(np.flatnonzero(crossed)[-1]))
                ring[between] = ring[between][::-1]
        if np.array_equal(before, ring):
            break
    changed = not np.array_equal(outline, ring[:-1])
    outline[:] = ring[:-1]
    return changed


def _cross(a: Floats, b: Floats, c: Floats, d: Floats) -> Flags:
    return (_side(a, b, c) * _side(a, b, d) < 0) & (_side(c, d, a) * _side(c, d, b) < 0)


def _side(start: Floats, end: Floats, point: Floats) -> Floats:
    along, to = end - start, point - start
    return along[..., 0] * to[..., 1] - along[..., 1] * to[..., 0]
