"""The competition's text files: one per image, with one box per line."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harness.formats.columns import Columns
from harness.formats.label_file import LabelFile
from harness.formats.line_columns import declared_boxes
from harness.formats.line_shapes import Shape, coordinate_counts
from harness.formats.line_tails import unquoted, with_tails
from harness.formats.lines import Lines
from harness.formats.parsed import NO_AREA, RawBoxes, Request, warning
from harness.formats.shapes import boxes_of
from harness.formats.xml_tree import is_xml


def recognises(file: LabelFile) -> bool:
    return not (file.is_json() or is_xml(file) or file.name.lower().endswith((".json", ".jsonl")))


def read(files: Sequence[LabelFile], request: Request, shape: Shape | None = None) -> RawBoxes:
    """Without a shape, the lines decide."""
    lines = Lines.split(files)
    warnings = []
    if request.role == "truth" and (points := _marked_points(lines)):
        warnings = warning(points, lines.place, NO_AREA)
        lines = lines.where(~np.isin(np.arange(len(lines)), points))
    if request.columns and not request.columns.only_points:
        return lines.raw_boxes(files, declared_boxes(lines, request.columns, request), warnings)
    widths = coordinate_counts(lines, shape, request.role)
    boxes = with_tails(boxes_of(lines.leading(widths), widths), lines, lines.tails(widths), request)
    return lines.raw_boxes(files, boxes, warnings)


def read_rectangles(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return read(files, request, "rect")


def read_quadrilaterals(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return read(files, request, "quad")


def read_polygons(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return read(files, request, "poly")


def read_xywh(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    declared = request.columns and not request.columns.only_points
    return read(files, request if declared else replace(request, columns=Columns.parse("x,y,w,h")))


def _marked_points(lines: Lines) -> list[int]:
    """The don't-care lines of one point, or of two among polygons. Total-Text has a few."""
    if not len(lines) or np.median(lines.numbers) < 6:
        return []
    too_short = [2, 4] if lines.numbers.max() > 9 else [2]
    candidates = np.flatnonzero(np.isin(lines.numbers, too_short)).tolist()
    return [index for index in candidates if set(unquoted(lines.rests[index]).strip()) == {"#"}]
