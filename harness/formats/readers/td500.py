"""MSRA-TD500 and HUST-TR400: `index difficult x y width height radians`, turned about the centre."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harness.formats.columns import Columns
from harness.formats.label_file import LabelFile
from harness.formats.lines import Lines
from harness.formats.parsed import RawBoxes, Request
from harness.formats.shapes import boxes_of

_NUMBERS = 7
_FIRST_LINE = re.compile(rb"[01]\s+[01](?:\s+-?\d+){2}(?:\s+[1-9]\d*){2}\s+-?[0-6]\.\d{3,}")


def recognises(file: LabelFile) -> bool:
    return file.name.lower().endswith(".gt") or bool(_FIRST_LINE.fullmatch(file.first_line()))


def read(files: Sequence[LabelFile], _request: Request) -> RawBoxes:
    lines = Lines.split(files)
    lines.require(_NUMBERS, "a line of MSRA-TD500")
    rows = lines.leading(np.full(len(lines), _NUMBERS)).reshape(-1, _NUMBERS)
    if (other := (lines.numbers > _NUMBERS) | ~np.isin(rows[:, 1], (0, 1))).any():
        raise lines.error(int(other.argmax()), "is not an index, a 0 or 1, x, y, width, height and an angle")
    corners = Columns.parse("x,y,w,h,radians").outlines(rows[:, 2:])
    boxes = boxes_of(corners.ravel(), np.full(len(lines), 8))
    return lines.raw_boxes(files, replace(boxes, texts=[""] * len(lines), ignore=rows[:, 1] == 1))
