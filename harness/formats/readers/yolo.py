"""YOLO: a class, then `cx cy w h` or the points of a turned box or polygon, then perhaps a confidence."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harness.boxes import offsets
from harness.formats.columns import Columns
from harness.formats.label_file import LabelFile
from harness.formats.lines import NUMBER, Lines
from harness.formats.options import option
from harness.formats.parsed import RawBoxes, Request
from harness.formats.shapes import boxes_of

_LINE = re.compile(rf"\d+(?:\.0)?(?:\s+{NUMBER}){{4,}}".encode())
_LARGEST = 1.5
"""A turned box may reach past the image's edge."""


def recognises(file: LabelFile) -> bool:
    if not _LINE.fullmatch(line := file.first_line()):
        return False
    values = np.array([float(field) for field in line.split()[1:]])
    return bool((np.abs(values) <= _LARGEST).all() and (values[:4] % 1).any())


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    lines = Lines.split(files)
    lines.require(5, "a line of YOLO")
    scored = lines.numbers % 2 == 0
    if scored.any() and (request.role == "truth" or not scored.all()):
        example = (
            f"{option(request.role, 'columns', 'class,cx,cy,w,h,_')} and {option(request.role, 'scale', '1')}"
        )
        raise lines.error(int(scored.argmax()), f"has a number to spare. Say what it is, as in {example}")
    widths = lines.numbers - scored - 1
    values = np.delete(lines.leading(widths + 1), offsets(widths + 1)[:-1])
    if (in_pixels := np.abs(values) > 2 * _LARGEST).any():
        index = int(offsets(widths).searchsorted(in_pixels.argmax(), side="right")) - 1
        raise lines.error(index, "has a coordinate far over 1, and YOLO's are fractions of the image's size")
    of_rectangle = np.repeat(widths == 4, widths)
    values[of_rectangle] = Columns.parse("cx,cy,w,h").outlines(values[of_rectangle].reshape(-1, 4)).ravel()
    boxes = replace(
        boxes_of(values, widths),
        texts=[""] * len(lines),
        confidences=lines.column(lines.numbers - 1) if scored.any() else None,
        attributes={"category": [f"{number:g}" for number in lines.column(0).tolist()]},
    )
    return lines.raw_boxes(files, boxes)
