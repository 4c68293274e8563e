"""Single-linkage clustering, then the graph of extended boxes (section III-C)."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles
from detectors.common.rectangles import heights
from detectors.components.table import Groups
from detectors.multilevel_cc.settings import MultilevelSettings
from harness.boxes import Floats, Indices

SAME_LINE = 0.6
"""The share of their joint height that two boxes of one line have in common."""
REPEATED = 0.6
"""The share of a line that lies in a better one, above which it is a second reading of that line."""


def group(boxes: Floats, scores: NDArray, settings: MultilevelSettings) -> Groups:
    clusters = linkage_clusters(boxes, settings)
    merge = _average_rows if settings.level_lines else _enclose
    parts = graph_parts(merge(boxes, scores, clusters), settings)
    members = parts[clusters]
    merged, evidence = merge(boxes, scores, members), np.bincount(members, scores**2)
    kept = np.flatnonzero(np.bincount(parts) >= settings.min_nodes)
    if settings.level_lines:
        kept = kept[_best_lines(merged[kept], evidence[kept])[: settings.max_lines]]
    return Groups(merged[kept], evidence[kept] / (1 + evidence[kept]))


def linkage_clusters(boxes: Floats, settings: MultilevelSettings) -> Indices:
    """Cutting a single-linkage dendrogram leaves the connected parts of the pairs nearer than the cut."""
    centres, reach = rectangles.centres(boxes), settings.linkage * heights(boxes)
    first, second = rectangles.touching_pairs(rectangles.grow(np.tile(centres, 2), reach / 2, reach / 2))
    near = np.hypot(*(centres[first] - centres[second]).T) < np.minimum(reach[first], reach[second])
    return _joined(boxes, first[near], second[near], settings)


def graph_parts(boxes: Floats, settings: MultilevelSettings) -> Indices:
    sizes = heights(boxes)
    extended = rectangles.grow(boxes, settings.extension * sizes, 0)
    first, second = rectangles.touching_pairs(extended)
    overlaps = rectangles.intersection(extended[first], extended[second])
    edges = overlaps > settings.min_overlap * sizes[first] * sizes[second]
    return _joined(boxes, first[edges], second[edges], settings)


def _joined(boxes: Floats, first: Indices, second: Indices, settings: MultilevelSettings) -> Indices:
    if settings.level_lines:
        level = _common_height(boxes[first], boxes[second]) > SAME_LINE
        first, second = first[level], second[level]
    return rectangles.linked_groups(len(boxes), first, second)


def _common_height(first: Floats, second: Floats) -> Floats:
    common = heights(rectangles.common_part(first, second))
    return common / (heights(first) + heights(second) - common)


def _enclose(boxes: Floats, scores: NDArray, groups: Indices) -> Floats:
    return rectangles.enclose(boxes, groups)


def _average_rows(boxes: Floats, scores: NDArray, groups: Indices) -> Floats:
    """As wide as all its members, with their mean top and bottom, so that a stray one cannot inflate it."""
    merged = rectangles.enclose(boxes, groups)
    for edge in (1, 3):
        merged[:, edge] = np.bincount(groups, scores * boxes[:, edge]) / np.bincount(groups, scores)
    return merged


def _best_lines(lines: Floats, evidence: NDArray) -> Indices:
    first, second = rectangles.touching_pairs(lines)
    worse = np.where(evidence[first] < evidence[second], first, second)
    repeated = rectangles.intersection(lines[first], lines[second]) > REPEATED * rectangles.areas(
        lines[worse]
    )
    return rectangles.winners(evidence, first[repeated], second[repeated])
