"""CTW1500's first labels: a bounding box, and then 14 points as offsets from its top left corner."""

import re
from collections.abc import Sequence

import numpy as np

from harness.formats.label_file import LabelFile
from harness.formats.line_tails import with_tails
from harness.formats.lines import Lines
from harness.formats.parsed import RawBoxes, Request
from harness.formats.shapes import boxes_of

_NUMBERS = 32


def recognises(file: LabelFile) -> bool:
    """A polygon of 16 points has as many numbers, but its last 14 don't span a box of that size from 0."""
    if len(re.findall(rb"\d+", file.first_line())) < _NUMBERS:
        return False
    lines = Lines.split([file])
    if lines.numbers.min() < _NUMBERS:
        return False
    rows = lines.leading(np.full(len(lines), _NUMBERS)).reshape(len(lines), -1, 2)
    sizes, offsets = rows[:, 1] - rows[:, 0], rows[:, 2:]
    errors = np.abs(offsets.min(axis=1)) + np.abs(offsets.max(axis=1) - sizes)
    fitting = (errors <= 2 + sizes / 10).all(axis=1)
    return bool(2 * fitting.sum() > len(lines))


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    lines = Lines.split(files)
    lines.require(_NUMBERS, "a line of CTW1500")
    widths = np.full(len(lines), _NUMBERS)
    rows = lines.leading(widths).reshape(len(lines), _NUMBERS // 2, 2)
    boxes = boxes_of((rows[:, :1] + rows[:, 2:]).ravel(), widths - 4)
    return lines.raw_boxes(files, with_tails(boxes, lines, lines.tails(widths), request))
