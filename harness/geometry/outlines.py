"""Continuous geometry. Rectangles and quadrilaterals need only NumPy, so shapely is imported late."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from harness.boxes import Boxes, Flags, Floats, Indices, offsets

Geometries = NDArray[np.object_]
"""An array of shapely geometries."""


def ratio(numerator: NDArray[np.number], denominator: NDArray[np.number]) -> Floats:
    """0 where the denominator is 0."""
    return numerator / np.where(denominator == 0, np.inf, denominator)


def slices_of(sizes: Indices, total: int) -> list[slice]:
    """Of consecutive items whose sizes add up to about this total, to bound the memory for each."""
    starts = offsets(sizes)
    cuts = sorted({0, *starts.searchsorted(np.arange(0, starts[-1], total)).tolist(), len(sizes)})
    return [slice(first, stop) for first, stop in pairwise(cuts)]


def corners(boxes: Boxes) -> Floats:
    """Of quadrilaterals: box x corner x axis."""
    return boxes.vertices.reshape(-1, 4, 2)


def signed_areas(boxes: Boxes) -> Floats:
    """Positive for outlines that run clockwise on screen."""
    return np.add.reduceat(_edges(boxes)[1], boxes.starts[:-1]) / 2


def edge_vectors(boxes: Boxes) -> NDArray[np.complex128]:
    """From each vertex to the next one round its outline, as x + iy."""
    across, down = (edge_ends(boxes) - boxes.vertices).T
    return across + 1j * down


def centroids(boxes: Boxes) -> Floats:
    """The first vertex stands in where there is no area."""
    ends, crosses = _edges(boxes)
    first = boxes.starts[:-1]
    moments = np.add.reduceat((boxes.vertices + ends) * crosses[:, None], first)
    weights = 3 * np.add.reduceat(crosses, first)[:, None]
    return np.where(weights == 0, boxes.vertices[first], ratio(moments, weights))


def edge_ends(boxes: Boxes) -> Floats:
    """For each vertex, the next one round its outline."""
    following = np.arange(1, len(boxes.vertices) + 1)
    following[boxes.starts[1:] - 1] = boxes.starts[:-1]
    return boxes.vertices.take(following, axis=0)


def _edges(boxes: Boxes) -> tuple[Floats, Floats]:
    """For each vertex, the next one and the cross product of the two."""
    begins, ends = boxes.vertices, edge_ends(boxes)
    return ends, begins[:, 0] * ends[:, 1] - begins[:, 1] * ends[:, 0]


def shapes(boxes: Boxes) -> Geometries:
    import shapely

    owners = np.repeat(np.arange(len(boxes)), np.diff(boxes.starts))
    polygons = shapely.polygons(shapely.linearrings(boxes.vertices, indices=owners))
    invalid = ~shapely.is_valid(polygons)
    polygons[invalid] = shapely.make_valid(polygons[invalid], method="structure", keep_collapsed=False)
    return polygons


def self_crossing(boxes: Boxes) -> Flags:
    """Of quadrilaterals: those that turn left twice and right twice."""
    x, y = corners(boxes).T
    across, down = np.roll(x, -1, axis=0) - x, np.roll(y, -1, axis=0) - y
    turns = across * np.roll(down, -1, axis=0) - down * np.roll(across, -1, axis=0)
    return ((turns > 0).sum(axis=0) == 2) & ((turns < 0).sum(axis=0) == 2)


def holds(quadrilaterals: Floats, points: Floats) -> Flags:
    """Ray crossing, pair by pair: a rectangle holds its left and top edges, not its right and bottom."""
    (xs, ys), (x, y) = quadrilaterals.T, points.T
    inside = np.zeros(len(points), dtype=bool)
    for i in range(4):
        level = (ys[i] <= y) != (ys[i - 1] <= y)
        inside ^= level & (x < ratio((xs[i - 1] - xs[i]) * (y - ys[i]), ys[i - 1] - ys[i]) + xs[i])
    return inside


def rectangle_areas(bounds: Floats, pad: int) -> Floats:
    """`pad` is 1 to count pixels, both ends included, and 0 to measure lengths."""
    left, top, right, bottom = bounds.T
    return np.maximum(right - left + pad, 0) * np.maximum(bottom - top + pad, 0)


def common_bounds(first: Floats, second: Floats) -> Floats:
    return np.vstack([np.maximum(first.T[:2], second.T[:2]), np.minimum(first.T[2:], second.T[2:])]).T
