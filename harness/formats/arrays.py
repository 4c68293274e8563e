"""Boxes as programs hold them: lists, arrays, tensors, and dictionaries of those."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from harness.boxes import Boxes, BoxesByImage, Floats
from harness.errors import InputError, unknown_name
from harness.formats import values
from harness.formats.categories import ALL
from harness.formats.columns import ATTRIBUTES, POINTS, Columns
from harness.formats.finish import finished, request_for
from harness.formats.options import DEFAULT_OPTIONS, ReadOptions, Role
from harness.formats.parsed import ParsedBoxes, RawBoxes
from harness.formats.shapes import boxes_of

BOX_FORMATS = {"xyxy": None, "xywh": Columns.parse("x,y,w,h"), "cxcywh": Columns.parse("cx,cy,w,h")}
_OUTLINES = ("polygons", "polys", "boxes", "bboxes")
_TEXTS = ("texts", "transcriptions")
_CONFIDENCES = ("confidences", "scores")
_IGNORED = ("ignore", "ignored", "ignore_tags", "dont_care", "iscrowd")
_CATEGORIES = ("categories", "labels", "classes")
_PADDING = (0, -1)


class _Padded(NamedTuple):
    boxes: Boxes
    padding: int
    """How many rows at the end are all 0 or all -1."""

    def without_padding(self, is_batch: bool) -> Boxes:
        """Outside a batch of equal lengths, a single row of 0 fills nothing up: it is the first pixel."""
        is_first_pixel = not is_batch and len(self.boxes) == 1 and not self.boxes.vertices.any()
        if is_first_pixel or not self.padding:
            return self.boxes
        return self.boxes.between(0, len(self.boxes) - self.padding)


def by_name(images: Any, role: Role, ids: Sequence[object] | None = None) -> dict[str, Any]:
    """A mapping from names to images' boxes, or a sequence of them, which `ids` or its positions name."""
    if isinstance(images, Boxes) or not hasattr(images, "__iter__"):
        raise InputError(f"{role}: expected a list or a mapping with one entry per image")
    if isinstance(images, Mapping):
        if _entry(images, _OUTLINES) is not None:
            raise InputError(
                f"{role}: expected one entry per image; put a single image's dictionary in a list"
            )
        ids, images = list(images), images.values()
    entries = list(images)
    names = [str(name) for name in (range(len(entries)) if ids is None else _plain(ids))]
    if len(names) != len(entries):
        raise InputError(
            f"{role}: {len(entries)} images, but {len(names)} were expected; give [] for no boxes"
        )
    if len(set(names)) != len(names):
        raise InputError(f"{role}: {len(entries)} images, but {len(set(names))} distinct ids")
    return dict(zip(names, entries, strict=True))


def read_arrays(
    images: Mapping[str, Any],
    role: Role,
    options: ReadOptions = DEFAULT_OPTIONS,
    truth: ParsedBoxes | None = None,
) -> ParsedBoxes:
    """Checks and repairs the boxes as the file readers do, and copies them. `truth` may know the sizes."""
    if (box_format := options.format or "xyxy") not in BOX_FORMATS:
        raise unknown_name("box format", box_format, BOX_FORMATS)
    request = request_for(role, options, truth)
    declared = request.columns if request.columns and not request.columns.only_points else None
    padded = {}
    for name, entry in images.items():
        try:
            padded[name] = _padded(entry, declared, BOX_FORMATS[box_format], bool(request.categories))
        except (TypeError, ValueError) as error:
            raise InputError(f"{role} of image {name}: {error}") from None
    is_batch = len({len(each.boxes) for each in padded.values()}) == 1
    whole = joined({name: each.without_padding(is_batch) for name, each in padded.items()})

    def place(index: int) -> str:
        image = whole.images[index]
        return f"{role} of image {whole.ids[image]}, box {index - whole.starts[image]}"

    if not request.categories and not (declared and "category" in declared.names):
        request = replace(request, categories=[ALL])  # An attribute of that name is only for slices.
    if request.columns is None and BOX_FORMATS[box_format]:
        request = replace(request, columns=BOX_FORMATS[box_format])
    # One batch may hold none of a class that is chosen by its number.
    labels = {*whole.boxes.attributes.get("category", ()), *request.categories}
    raw = RawBoxes(whole, place, category_names={label: label for label in labels if label.isdigit()})
    return replace(finished(raw, request, options, role), layout="arrays")


def joined(images: Mapping[str, Boxes]) -> BoxesByImage:
    """Refuses to drop confidences, which decide `iou`'s matches, because one image lacks them."""
    has = {boxes.confidences is not None: name for name, boxes in images.items() if len(boxes)}
    if len(has) > 1:
        raise InputError(f"image {has[True]} has confidences and image {has[False]} has none")
    return BoxesByImage.of(images)


def as_boxes(entry: Any) -> Boxes:
    """One image's boxes. A ValueError or TypeError says what is wrong with them."""
    return _padded(entry, None, None, with_categories=False).without_padding(is_batch=False)


def _padded(
    entry: Any, columns: Columns | None, rectangles: Columns | None, with_categories: bool
) -> _Padded:
    """`columns` describes every row, and `rectangles` only rows of four coordinates."""
    if isinstance(entry, Boxes):
        return _Padded(entry, 0)
    fields = entry if isinstance(entry, Mapping) else {"boxes": [] if entry is None else entry}
    if (outlines := _entry(fields, _OUTLINES)) is None:
        raise ValueError(f"expected the key 'boxes' or 'polygons', and found {list(fields)}")
    boxes, padding = (
        (outlines, 0) if isinstance(outlines, Boxes) else _from_rows(outlines, columns, rectangles)
    )
    count = len(boxes)
    if (texts := _column(fields, _TEXTS, count)) is not None:
        boxes = replace(boxes, texts=["" if text is None else str(text) for text in texts])
    if (confidences := _column(fields, _CONFIDENCES, count)) is not None:
        boxes = replace(boxes, confidences=np.array(confidences, dtype=np.float64).reshape(count))
    if (ignored := _column(fields, _IGNORED, count)) is not None:
        boxes = replace(boxes, ignore=boxes.ignore | np.array(ignored, dtype=bool).reshape(count))
    custom = fields.get("attributes")
    attributes = (
        {name: _column(custom, [name], count) for name in custom} if isinstance(custom, Mapping) else {}
    )
    if with_categories:
        attributes["category"] = _column(fields, _CATEGORIES, count) or attributes.get("category")
    if named := {name: list(map(_label, column)) for name, column in attributes.items() if column}:
        boxes = replace(boxes, attributes={**boxes.attributes, **named})
    return _Padded(boxes, padding)


def _from_rows(given: Any, columns: Columns | None, rectangles: Columns | None) -> tuple[Boxes, int]:
    """Also gives the number of rows at the end that are padding."""
    given = given if isinstance(given, np.ndarray) and given.dtype != object else _plain(given)
    if not isinstance(given, np.ndarray | list):
        raise ValueError(f"expected rows of numbers, not {given!r:.60}")
    if not len(given):
        return Boxes.from_rectangles([]), 0
    texts = None
    if isinstance(given, list) and all(map(values.is_word_tuple, given)):
        return _from_word_tuples(given), 0
    if isinstance(given, list) and all(
        isinstance(row, list) and any(isinstance(v, str) for v in row) for row in given
    ):
        given, texts, columns = _without_texts(given, columns)
    try:
        rows = np.array(given, dtype=np.float64)
    except (TypeError, ValueError):
        boxes = _of_several_lengths(given)
        return replace(boxes, texts=texts), _padding_rows(boxes.outlines())
    is_nested = rows.ndim > 2 and rows.shape[-1] == 2
    if is_nested:
        rows = rows.reshape(len(rows), -1)
    if rows.ndim != 2 or rows.shape[1] < 4:
        raise ValueError(
            f"expected N x 4 rectangles or N x K x 2 polygons, not the shape {rows.shape}; "
            "a single image's boxes go in a list of their own"
        )
    if columns is None and rows.shape[1] in (6, 7) and not is_nested:
        raise ValueError(
            "rows of 6 or 7 numbers are ambiguous: drop a class column, or declare it, as in "
            'det_columns="x1,y1,x2,y2,confidence,class"; give triangles as N x 3 x 2'
        )
    if columns is None:
        columns = rectangles if rectangles and rows.shape[1] < 6 else Columns((POINTS,))
    boxes, coordinates = _by_columns(rows, columns)
    return replace(boxes, texts=texts or boxes.texts), _padding_rows(coordinates)


def _by_columns(rows: Floats, columns: Columns) -> tuple[Boxes, Floats]:
    """Also gives the columns that hold the shapes. One column to spare is the confidence."""
    names = list(columns.names)
    if POINTS in names:
        first = names.index(POINTS)
        names[first : first + 1] = [POINTS] * max(4, (rows.shape[1] - len(names) + 1) // 2 * 2)
    if len(names) + 1 == rows.shape[1] and "confidence" not in names:
        names.append("confidence")
    if len(names) != rows.shape[1]:
        raise ValueError(f"rows of {rows.shape[1]} numbers don't fit the columns {columns}")
    coordinates = rows[:, [name in columns.geometry for name in names]]
    outlines = columns.outlines(coordinates)
    column = dict(zip(names, rows.T, strict=True))
    boxes = replace(
        boxes_of(outlines.ravel(), np.full(len(rows), outlines.shape[1])),
        confidences=column.get("confidence"),
        texts=list(map(_label, column["text"].tolist())) if "text" in column else None,
        ignore=column.get("ignore", np.zeros(len(rows))) != 0,
        attributes={name: list(map(_label, column[name].tolist())) for name in ATTRIBUTES if name in column},
    )
    return boxes, coordinates


def _without_texts(
    rows: list[Any], columns: Columns | None
) -> tuple[list[Any], list[str] | None, Columns | None]:
    """Takes the one string out of each row, so that `"2024"` is not made a number."""
    strings = [[value for value in row if isinstance(value, str)] for row in rows]
    if any(len(each) > 1 for each in strings):  # As from a CSV reader.
        return rows, None, columns
    numbers = [[value for value in row if not isinstance(value, str)] for row in rows]
    if columns:
        columns = replace(columns, names=tuple(name for name in columns.names if name != "text"))
    return numbers, [each[0] for each in strings], columns


def _from_word_tuples(rows: Sequence[Any]) -> Boxes:
    outlines, words = zip(*map(values.word_of_tuple, rows), strict=True)
    boxes = boxes_of(np.concatenate(outlines), np.array(list(map(len, outlines))))
    confidences = [word["confidence"] for word in words if word["confidence"] is not None]
    if 0 < len(confidences) < len(words):
        raise ValueError("some boxes have a confidence and others have none")
    return replace(
        boxes,
        texts=[word["text"] for word in words],
        confidences=np.array(confidences) if confidences else None,
    )


def _of_several_lengths(rows: Any) -> Boxes:
    with suppress(TypeError, ValueError):
        outlines = [np.array(row, dtype=np.float64) for row in rows]
        if all(each.size >= 6 and each.size % 2 == 0 and each.shape[1:] in ((), (2,)) for each in outlines):
            return Boxes.from_polygons(outlines)
    raise ValueError(
        "expected rows of numbers, and rows of several lengths must each be three or more x, y pairs; "
        'give confidences in a last column, or as {"boxes": ..., "scores": ...}'
    )


def _padding_rows(coordinates: Floats | Sequence[Floats]) -> int:
    """A batch fills each image up with rows of 0 or of -1."""
    count = 0
    for row in coordinates[::-1]:
        if row.flat[0] not in _PADDING or np.ptp(row):
            break
        count += 1
    return count


def _label(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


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
    column = _plain(_entry(fields, keys))
    if column is not None and not (isinstance(column, list) and len(column) == count):
        raise ValueError(f"{count} boxes need a list of {count} {keys[0]}, not {column!r:.60}")
    return column
