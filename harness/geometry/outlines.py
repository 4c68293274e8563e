"""Continuous geometry. Rectangles and quadrilaterals need only NumPy, so shapely is imported late."""

import numpy as np
from numpy.typing import NDArray

from harness.boxes import Boxes, Flags, Floats, Indices

Geometries = NDArray[np.object_]
"""An array of shapely geometries."""

_PAIRS_IN_CACHE = 4096
_ROUNDING_NOISE = 1e-9


def ratio(numerator: NDArray[np.number], denominator: NDArray[np.number]) -> Floats:
    """0 where the denominator is 0."""
    return numerator / np.where(denominator == 0, np.inf, denominator)


def corners(boxes: Boxes) -> Floats:
    """Of quadrilaterals: box x corner x axis."""
    return boxes.vertices.reshape(-1, 4, 2)


def signed_areas(boxes: Boxes) -> Floats:
    """Positive for outlines that run clockwise on screen."""
    return np.add.reduceat(_edges(boxes)[1], boxes.starts[:-1]) / 2


def edge_vectors(boxes: Boxes) -> NDArray[np.complex128]:
    """From each vertex to the next one round its outline, as x + iy."""
    across, down = (_edges(boxes)[0] - boxes.vertices).T
    return across + 1j * down


def centroids(boxes: Boxes) -> Floats:
    """The first vertex stands in where there is no area."""
    ends, crosses = _edges(boxes)
    first = boxes.starts[:-1]
    moments = np.add.reduceat((boxes.vertices + ends) * crosses[:, None], first)
    weights = 3 * np.add.reduceat(crosses, first)[:, None]
    return np.where(weights == 0, boxes.vertices[first], ratio(moments, weights))


def _edges(boxes: Boxes) -> tuple[Floats, Floats]:
    """For each vertex, the next one round its outline and the cross product of the two."""
    following = np.arange(1, len(boxes.vertices) + 1)
    following[boxes.starts[1:] - 1] = boxes.starts[:-1]
    begins, ends = boxes.vertices, boxes.vertices.take(following, axis=0)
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


def areas_and_intersections(
    a: Boxes, b: Boxes, in_a: Indices, in_b: Indices
) -> tuple[Floats, Floats, Floats]:
    """The areas of `a`, of `b`, and of what each `a[in_a]` shares with its `b[in_b]`."""
    if not all(boxes.quadrilateral and not self_crossing(boxes).any() for boxes in (a, b)):
        import shapely

        shapes_a, shapes_b = shapes(a), shapes(b)
        shared = shapely.intersection(shapes_a[in_a], shapes_b[in_b])
        return shapely.area(shapes_a), shapely.area(shapes_b), shapely.area(shared)
    areas_a, areas_b = np.abs(signed_areas(a)), np.abs(signed_areas(b))
    edges_a, edges_b = _sloped_edges(a), _sloped_edges(b)
    shared = np.empty(len(in_a))
    for first in range(0, len(in_a), _PAIRS_IN_CACHE):
        some = slice(first, first + _PAIRS_IN_CACHE)
        shared[some] = _shared_areas(edges_a.take(in_a[some], axis=2), edges_b.take(in_b[some], axis=2))
    smaller = np.minimum(areas_a[in_a], areas_b[in_b])
    shared[shared < _ROUNDING_NOISE * smaller] = 0
    return areas_a, areas_b, np.minimum(shared, smaller)


def _sloped_edges(boxes: Boxes) -> Floats:
    """Left end, right end, y at the left end, slope and direction; each edge x quadrilateral."""
    x, y = corners(boxes).T
    next_x, next_y = np.roll(x, -1, axis=0), np.roll(y, -1, axis=0)
    run = next_x - x
    lefts, rights = np.minimum(x, next_x), np.maximum(x, next_x)
    return np.array([lefts, rights, np.where(run > 0, y, next_y), ratio(next_y - y, run), np.sign(run)])


def _shared_areas(edges_a: Floats, edges_b: Floats) -> Floats:
    """Two simple polygons share half the signed sum, over pairs of edges, of the area between the edges.

    A polygon is a signed sum of the strips under its edges, and two strips share the lower one. Unlike
    clipping, this has no special cases, and it is exact on upright rectangles.
    """
    left_a, right_a, y_a, slope_a, sign_a = edges_a[:, :, None]
    left_b, right_b, y_b, slope_b, sign_b = edges_b[:, None]
    left = np.maximum(left_a, left_b)
    width = np.maximum(np.minimum(right_a, right_b) - left, 0)
    left_gap = (y_a - y_b) + (slope_a * (left - left_a) - slope_b * (left - left_b))
    right_gap = left_gap + (slope_a - slope_b) * width
    gaps = np.abs(left_gap) + np.abs(right_gap)
    # Edges that cross enclose two triangles, which is less than the trapezium.
    gaps += ratio(2 * np.minimum(left_gap * right_gap, 0), gaps)
    return np.abs((sign_a * sign_b * width * gaps).sum(axis=(0, 1))) / 4
