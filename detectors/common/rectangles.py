"""Sizes, sparse pairs and groups of rectangles: rows of left, top, right, bottom, inclusive."""

from __future__ import annotations

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from harness.boxes import Floats, Indices

FAR_EDGES = np.array([0, 0, 1, 1])
"""Add this to a box of inclusive pixels to get its edges."""


def widths(boxes: NDArray) -> NDArray:
    return boxes[..., 2] - boxes[..., 0] + 1


def heights(boxes: NDArray) -> NDArray:
    return boxes[..., 3] - boxes[..., 1] + 1


def areas(boxes: NDArray) -> NDArray:
    return widths(boxes) * heights(boxes)


def centres(boxes: NDArray) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def grow(boxes: NDArray, sideways: ArrayLike, vertically: ArrayLike) -> Floats:
    """Moves each edge outwards by so many pixels."""
    margins = np.stack(np.broadcast_arrays(sideways, vertically), axis=-1).astype(np.float64)
    return np.hstack([boxes[:, :2] - margins, boxes[:, 2:] + margins])


def common_part(first: NDArray, second: NDArray) -> NDArray:
    """Row by row; a negative width or height is the gap between the two."""
    corners = np.maximum(first[..., :2], second[..., :2]), np.minimum(first[..., 2:], second[..., 2:])
    return np.concatenate(corners, axis=-1)


def intersection(first: NDArray, second: NDArray) -> NDArray:
    common = common_part(first, second)
    return widths(common).clip(0) * heights(common).clip(0)


def iou(first: NDArray, second: NDArray) -> Floats:
    common = intersection(first, second)
    return common / (areas(first) + areas(second) - common)


def touching(first: NDArray, second: NDArray) -> tuple[Indices, Indices]:
    """Every pair of rows, one from each, that overlap or touch."""
    queries, targets = (shapely.box(*(boxes + FAR_EDGES).T) for boxes in (first, second))
    rows, columns = shapely.STRtree(targets).query(queries)
    return rows, columns


def touching_pairs(boxes: NDArray) -> tuple[Indices, Indices]:
    """Every i < j that overlap or touch."""
    first, second = touching(boxes, boxes)
    return first[first < second], second[first < second]


def largest_by(owners: Indices, values: NDArray, count: int) -> Floats:
    """For each of `count` owners the largest of its values, and at least 0."""
    largest = np.zeros(count)
    np.maximum.at(largest, owners, values.astype(np.float64))
    return largest


def share_inside(boxes: NDArray, regions: NDArray) -> Floats:
    """The largest share of each box that one region covers."""
    box, region = touching(boxes, regions)
    return largest_by(box, intersection(boxes[box], regions[region]) / areas(boxes[box]), len(boxes))


def best_iou(boxes: NDArray, others: NDArray) -> Floats:
    box, other = touching(boxes, others)
    return largest_by(box, iou(boxes[box], others[other]), len(boxes))


def linked_groups(count: int, first: Indices, second: Indices) -> Indices:
    """Numbers the connected parts of a graph from 0, and gives each node its part's number."""
    graph = coo_array((np.ones(len(first), dtype=bool), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.intp)


def members(groups: Indices, count: int) -> list[Indices]:
    """The rows of each of `count` groups, in order."""
    ends = np.bincount(groups, minlength=count).cumsum()
    return np.split(np.argsort(groups, kind="stable"), ends)[:-1]


def enclose(boxes: NDArray, groups: Indices) -> Floats:
    """The box round each group; groups are numbered from 0 without gaps."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    members = boxes[order].astype(np.float64)
    return np.hstack(
        [np.minimum.reduceat(members[:, :2], starts), np.maximum.reduceat(members[:, 2:], starts)]
    )


def winners(scores: NDArray, first: Indices, second: Indices) -> Indices:
    """Greedy suppression among the pairs that conflict: the rows that stay, best first."""
    order = np.argsort(-scores, kind="stable")
    rank = np.argsort(order)
    better, worse = np.minimum(rank[first], rank[second]), np.maximum(rank[first], rank[second])
    kept = np.ones(len(scores), dtype=bool)
    while True:  # Each pass settles at least one more link of every chain.
        unbeaten = np.bincount(worse[kept[better]], minlength=len(scores)) == 0
        if np.array_equal(unbeaten, kept):
            return order[kept]
        kept = unbeaten


def distinct(boxes: NDArray, scores: NDArray, max_iou: float) -> Indices:
    """The rows left, best first, when each suppresses its worse-scored near copies."""
    # Boxes with such an overlap share their cores, and far fewer cores touch than boxes.
    inset = max(0.0, max_iou - 0.5) * 0.9
    first, second = touching_pairs(grow(boxes, -inset * widths(boxes), -inset * heights(boxes)))
    alike = iou(boxes[first], boxes[second]) > max_iou
    return winners(scores, first[alike], second[alike])
