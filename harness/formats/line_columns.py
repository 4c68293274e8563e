"""Reads lines by the columns that the user declared."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from harness.boxes import Boxes
from harness.formats.columns import ATTRIBUTES, POINTS, Columns
from harness.formats.line_tails import texts_of, unquoted, with_tails
from harness.formats.lines import COMMA, NUMBER, Lines
from harness.formats.parsed import Request
from harness.formats.shapes import boxes_of
from harness.formats.values import flag, number

_NUMBER = re.compile(rf'\s*"?{NUMBER}"?\s*')
_SEPARATORS = [COMMA, *map(re.compile, (";", "\t", r"\|", r"\s+"))]


def declared_boxes(lines: Lines, columns: Columns, request: Request) -> Boxes:
    """If no text is declared, what follows the declared columns is read as it is without them."""
    rows = []
    for index in range(len(lines)):
        try:
            rows.append(_fields(lines.after(index, 0), columns))
        except ValueError as error:
            raise lines.error(index, f"doesn't fit the columns {columns}: {error}") from None
    outlines = [row.outline for row in rows]
    values = np.array([value for outline in outlines for value in outline], dtype=np.float64)
    if POINTS in columns.names:
        boxes = boxes_of(values, np.array(list(map(len, outlines)), dtype=np.intp))
    else:
        table = columns.outlines(values.reshape(len(rows), len(columns.geometry)))
        boxes = boxes_of(table.ravel(), np.full(len(rows), table.shape[1]))

    def column(name: str) -> list[str]:
        return [row.others[name] for row in rows]

    if "text" in columns.names:
        boxes = replace(boxes, texts=texts_of(column("text")))
    elif "confidence" in columns.names:
        boxes = replace(boxes, texts=texts_of([row.tail for row in rows]))
    else:
        boxes = with_tails(boxes, lines, [row.tail for row in rows], request)
    if "confidence" in columns.names and request.role == "detections":
        boxes = replace(boxes, confidences=np.array([row.confidence for row in rows]))
    attributes = {
        name: [unquoted(value).strip() for value in column(name)]
        for name in ATTRIBUTES
        if name in columns.names
    }
    ignore = boxes.ignore | np.array([row.ignore for row in rows], dtype=bool)
    return replace(boxes, ignore=ignore, attributes={**boxes.attributes, **attributes})


class _Row:
    def __init__(self, fields: Sequence[tuple[str, str]], columns: Columns, tail: str) -> None:
        self.others = dict(fields)
        self.tail = tail
        self.outline = [number(unquoted(value), name) for name, value in fields if name in columns.geometry]
        self.confidence = number(unquoted(self.others.get("confidence", "0")), "the confidence")
        marked = self.others.get("orientation", "").strip() == "#"  # As in Total-Text.
        self.ignore = marked or flag(unquoted(self.others.get("ignore", "0")), "the flag")


def _fields(line: str, columns: Columns) -> _Row:
    separator = next((each for each in _SEPARATORS if _has_box(each.split(line))), COMMA)
    if separator is _SEPARATORS[-1]:
        line = line.strip()
    pieces = re.split(f"({separator.pattern})", line)
    fields = pieces[::2]
    names = _with_points_counted(columns.names, fields)
    if len(fields) < len(names):
        raise ValueError(f"it has {len(fields)} fields, and needs {len(names)}")
    if "text" not in names:
        return _Row(list(zip(names, fields, strict=False)), columns, "".join(pieces[2 * len(names) :]))
    # A text may hold separators, so it takes whatever fields are to spare.
    first, spare = names.index("text"), len(fields) - len(names)
    fields[first : first + spare + 1] = ["".join(pieces[2 * first : 2 * (first + spare) + 1])]
    return _Row(list(zip(names, fields, strict=True)), columns, "")


def _with_points_counted(names: Sequence[str], fields: Sequence[str]) -> list[str]:
    """With POINTS once for each of the line's coordinates."""
    if POINTS not in names:
        return list(names)
    first = names.index(POINTS)
    later = names[first + 1 :]
    run = next(
        (count for count, field in enumerate(fields[first:]) if not _is_number(field)), len(fields) - first
    )
    count = min(run, len(fields) - first - len(later))
    if later and later[0] == "confidence":
        count = min(count, run - 1)
    if (count := count // 2 * 2) < 4:
        raise ValueError("it has too few coordinates")
    return [*names[:first], *[POINTS] * count, *later]


def _has_box(fields: Sequence[str]) -> bool:
    return len(list(islice(filter(_is_number, fields), 4))) == 4


def _is_number(field: str) -> bool:
    return bool(_NUMBER.fullmatch(field))
