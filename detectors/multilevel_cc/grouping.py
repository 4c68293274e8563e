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
    """The parts of the graph that hold enough evidence, best first, and each box's part or -1."""
    clusters = linkage_clusters(boxes, settings)
    part_of_cluster = graph_parts(merge(boxes, scores, clusters, settings), settings)
    parts = part_of_cluster[clusters]
    lines = merge(boxes, scores, parts, settings)
    evidence = np.bincount(parts, scores**2)
    enough_nodes = np.bincount(part_of_cluster) >= settings.min_nodes
    sure = rectangles.largest_by(parts, scores, len(lines)) >= settings.min_best_score
    kept = np.flatnonzero(enough_nodes & sure & (evidence >= settings.min_evidence))
    kept = kept[_best_lines(lines[kept], evidence[kept])]
    places = np.full(len(lines), -1)
    places[kept] = np.arange(len(kept))
    return Groups(lines[kept], evidence[kept] / (1 + evidence[kept]), places[parts])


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


def merge(boxes: Floats, scores: NDArray, groups: Indices, settings: MultilevelSettings) -> Floats:
    """The box round each group. Level lines get their mean top and bottom, which no stray box can inflate."""
    merged = rectangles.enclose(boxes, groups)
    if settings.level_lines:
        for edge in (1, 3):
            merged[:, edge] = np.bincount(groups, scores * boxes[:, edge]) / np.bincount(groups, scores)
    return merged


def _best_lines(lines: Floats, evidence: NDArray) -> Indices:
    first, second = rectangles.touching_pairs(lines)
    worse = np.where(evidence[first] < evidence[second], first, second)
    common = rectangles.intersection(lines[first], lines[second])
    repeated = common > REPEATED * rectangles.areas(lines[worse])
    return rectangles.winners(evidence, first[repeated], second[repeated])
