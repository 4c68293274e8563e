"""Boxes as programs hold them: lists, arrays, tensors, and dictionaries of those."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from harness.boxes import DONT_CARE, Boxes, BoxesByImage, Floats, offsets
from harness.errors import InputError, unknown_name
from harness.formats.options import DEFAULT_OPTIONS, ReadOptions
from harness.formats.parsed import ParsedBoxes, Role, too_many_boxes
from harness.formats.repairs import repaired
from harness.support import limits

BOX_FORMATS = ("xyxy", "xywh", "cxcywh")
_OUTLINES = ("polygons", "polys", "boxes", "bboxes")
_TEXTS = ("texts", "transcriptions")
_CONFIDENCES = ("confidences", "scores")
_IGNORED = ("ignore", "ignored", "ignore_tags", "dont_care", "iscrowd")


def by_name(images: Any, role: Role, ids: Sequence[object] | None = None) -> dict[str, Any]:
    """A mapping from names to images' boxes, or a sequence of them, which `ids` or its positions name."""
    if isinstance(images, Boxes) or not hasattr(images, "__iter__"):
        raise InputError(f"{role}: expected a list or a mapping with one entry an image")
    if isinstance(images, Mapping):
        if _entry(images, _OUTLINES) is not None:
            raise InputError(
                f"{role}: expected one entry an image; put a single image's dictionary in a list"
            )
        ids, images = list(images), images.values()
    entries = list(map(_unpadded, images) if getattr(images, "ndim", 0) > 2 else images)
    names = [str(name) for name in (range(len(entries)) if ids is None else _plain(ids))]
    if len(names) != len(entries):
        raise InputError(
            f"{role}: {len(entries)} images, but {len(names)} were expected; give [] for no boxes"
        )
    if len(set(names)) != len(names):
        raise InputError(f"{role}: {len(entries)} images, but {len(set(names))} distinct ids")
    return dict(zip(names, entries, strict=True))


def _unpadded(image: Any) -> Any:
    """A batch in one array fills each image up with rows of 0 or of -1."""
    rows = _plain(image)
    while rows and set(np.ravel(rows[-1])) in ({0}, {-1}):
        rows.pop()
    return rows


def read_arrays(
    images: Mapping[str, Any],
    role: Role,
    options: ReadOptions | str = DEFAULT_OPTIONS,
    truth: ParsedBoxes | None = None,
) -> ParsedBoxes:
    """Checks and repairs the boxes as the file readers do, and copies them."""
    box_format = options if isinstance(options, str) else options.format or "xyxy"
    if box_format not in BOX_FORMATS:
        raise unknown_name("box format", box_format, BOX_FORMATS)
    parts = {}
    for name, entry in images.items():
        try:
            parts[name] = as_boxes(entry, box_format)
        except (TypeError, ValueError) as error:
            raise InputError(f"{role} of image {name}: {error}") from None
        if len(parts[name]) > limits.MAX_BOXES_PER_IMAGE:
            raise too_many_boxes(f"{role} of image {name}")
    whole = joined(parts)

    def place(index: int) -> str:
        image = whole.images[index]
        return f"{role} of image {whole.ids[image]}, box {index - whole.starts[image]}"

    boxes, warnings = repaired(whole.boxes, place)
    return ParsedBoxes(replace(whole, boxes=boxes), "arrays", warnings)


def joined(images: Mapping[str, Boxes]) -> BoxesByImage:
    """Refuses to drop confidences, which decide `iou`'s matches, because one image lacks them."""
    has = {boxes.confidences is not None: name for name, boxes in images.items() if len(boxes)}
    if len(has) > 1:
        raise InputError(f"image {has[True]} has confidences and image {has[False]} has none")
    return BoxesByImage.of(images)


def as_boxes(entry: Any, box_format: str = "xyxy") -> Boxes:
    """One image's boxes; a ValueError or TypeError says what is wrong with them."""
    if isinstance(entry, Mapping):
        if (outlines := _entry(entry, _OUTLINES)) is None:
            raise ValueError(f"expected the key 'boxes' or 'polygons', and found {list(entry)}")
        boxes = as_boxes(outlines, box_format)
        texts, confidences, ignored = (
            _column(entry, keys, len(boxes)) for keys in (_TEXTS, _CONFIDENCES, _IGNORED)
        )
        if confidences is not None:
            boxes = replace(boxes, confidences=np.array(confidences, dtype=np.float64).reshape(len(boxes)))
        if texts is None and ignored is None:
            return boxes
        labels = zip(texts or boxes.texts or [""] * len(boxes), ignored or [False] * len(boxes), strict=True)
        return replace(boxes, texts=[DONT_CARE if ignore else str(text or "") for text, ignore in labels])
    if isinstance(entry, Boxes):
        for name, column in ("texts", entry.texts), ("confidences", entry.confidences):
            if column is not None and len(column) != len(entry):
                raise ValueError(f"{len(entry)} boxes, but {len(column)} {name}")
        return entry
    return _from_rows([] if entry is None else entry, box_format)


def _from_rows(given: Any, box_format: str) -> Boxes:
    given = given if isinstance(given, np.ndarray) else _plain(given)
    try:
        rows = np.array(given, dtype=np.float64)
    except (TypeError, ValueError):
        return _of_several_lengths(_plain(given))
    if rows.shape[:1] == (0,):
        return Boxes.from_rectangles([])
    if rows.ndim > 2 and rows.shape[-1] == 2:
        rows = rows.reshape(len(rows), -1)
    if rows.ndim != 2 or rows.shape[1] < 4:
        raise ValueError(
            f"expected N x 4 rectangles or N x K x 2 polygons, not the shape {rows.shape}; "
            "a single image's boxes go in a list of their own"
        )
    width = rows.shape[1] // 2 * 2
    confidences = rows[:, -1] if width < rows.shape[1] else None
    if width == 4:
        return Boxes.from_rectangles(_corners(rows[:, :2], rows[:, 2:4], box_format), confidences)
    if width == 6 and np.ndim(_plain(given[0])) == 1:
        raise ValueError(
            "rows of 6 or 7 numbers are ambiguous: drop a class column; give triangles as N x 3 x 2"
        )
    starts = offsets(np.full(len(rows), width // 2))
    return Boxes(rows[:, :width].reshape(-1, 2), starts, False, None, confidences)


def _of_several_lengths(rows: Any) -> Boxes:
    with suppress(TypeError, ValueError):
        outlines = [np.array(row, dtype=np.float64) for row in rows]
        if all(each.size >= 6 and each.size % 2 == 0 and each.shape[1:] in ((), (2,)) for each in outlines):
            return Boxes.from_polygons(outlines)
    raise ValueError(
        "expected rows of numbers, and rows of several lengths must each be three or more x, y pairs; "
        'give confidences in a last column, or as {"boxes": ..., "scores": ...}'
    )


def _corners(first: Floats, second: Floats, box_format: str) -> Floats:
    if box_format == "cxcywh":
        return np.hstack([first - second / 2, first + second / 2])
    return np.hstack([first, first + second if box_format == "xywh" else second])


def _plain(value: Any) -> Any:
    """`tolist` reads a tensor of any type, on any device, with or without a gradient."""
    if isinstance(value, list | tuple | Iterator) or (
        isinstance(value, np.ndarray) and value.dtype == object
    ):
        return [item if isinstance(item, int | float) else _plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _entry(fields: Mapping[str, Any], keys: Sequence[str]) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def _column(fields: Mapping[str, Any], keys: Sequence[str], count: int) -> list[Any] | None:
    values = _plain(_entry(fields, keys))
    if values is not None and not (isinstance(values, list) and len(values) == count):
        raise ValueError(f"{count} boxes need a list of {count} {keys[0]}, not {values!r:.60}")
    return values
