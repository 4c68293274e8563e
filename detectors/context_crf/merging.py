"""Merges the lines of the six maps, which often show the same text, or the holes in it."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from detectors.common import rectangles
from detectors.components.table import Components, Groups
from detectors.context_crf.grouping import NESTED, ratio
from harness.boxes import Floats, Indices

LETTER_WIDTH = 0.9
"""In heights: a wider component counts as several letters."""
SURE_MARGIN = 2.0
SAME_LINE = 0.6
"""Two lines are one if they share so much of their height, and their letters' heights have this ratio."""


def letter_evidence(text: Components) -> Floats:
    """Each component's SVM margin, at most `SURE_MARGIN`, times the number of letters that it holds."""
    margins = (logit(text.scores) / 2).clip(0, SURE_MARGIN)
    return margins * np.maximum(1, text.widths / text.heights / LETTER_WIDTH)


def merge_lines(scored: Components, lines: Groups) -> Groups:
    """The best lines go first. A later one adds the letters that they lack, or goes if it nests with one."""
    assert lines.members is not None
    rows = np.flatnonzero(lines.members >= 0)
    rows = rows[np.argsort(lines.members[rows], kind="stable")]
    rows_by_line = np.split(rows, np.cumsum(np.bincount(lines.members[rows]))[:-1])

    boxes, heights = lines.boxes.copy(), np.zeros(len(lines.boxes))
    kept: list[int] = []
    for line in np.argsort(-lines.scores, kind="stable").tolist():
        heights[line] = np.median(rectangles.heights(scored.boxes[rows_by_line[line]]))
        same = _same_line(boxes[kept], boxes[line]) & (ratio(heights[kept], heights[line]) > SAME_LINE)
        if same.any():
            better = kept[same.argmax()]
            added = _uncovered(scored.boxes, rows_by_line[line], rows_by_line[better])
            rows_by_line[better] = np.concatenate([rows_by_line[better], added])
            parts = np.vstack([boxes[better], rectangles.common_part(scored.boxes[added], boxes[line])])
            boxes[better] = *parts[:, :2].min(0), *parts[:, 2:].max(0)
        elif not _nested(boxes[kept], boxes[line]).any():
            kept.append(line)

    members = np.full(len(scored), -1)
    for number, line in enumerate(kept):
        members[rows_by_line[line]] = number
    return Groups(boxes[kept], lines.scores[kept], members)


def _same_line(others: Floats, box: Floats) -> NDArray[np.bool_]:
    common = rectangles.common_part(others, box)
    taller = np.maximum(rectangles.heights(others), rectangles.heights(box))
    return (rectangles.heights(common) > SAME_LINE * taller) & (rectangles.widths(common) > 0)


def _nested(others: Floats, box: Floats) -> NDArray[np.bool_]:
    smaller = np.minimum(rectangles.areas(others), rectangles.areas(box))
    return rectangles.intersection(others, box) > NESTED * smaller


def _uncovered(boxes: NDArray, rows: Indices, held: Indices) -> Indices:
    """The rows that have less than half their width covered by the held ones."""
    covered = rectangles.widths(rectangles.common_part(boxes[rows, None], boxes[held])).clip(0).sum(1)
    return rows[covered < rectangles.widths(boxes[rows]) / 2]
