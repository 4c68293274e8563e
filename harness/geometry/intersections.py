"""The area that pairs of outlines share.

Shapely clips one pair at a time. For the few points that most words have, a sum over pairs of edges in NumPy
is several times faster; docs/evaluate.md has the measurement. Shapely takes the other outlines.
"""

import numpy as np

from harness.boxes import Boxes, Flags, Floats, Indices
from harness.geometry.outlines import edge_ends, is_simple, ratio, shapes, signed_areas

MAX_POINTS = 32
"""The sum's cost grows with the square of the points."""
_EDGE_PAIRS_IN_CACHE = 65_536
_ROUNDING_NOISE = 1e-9


def areas_and_intersections(
    a: Boxes, b: Boxes, in_a: Indices, in_b: Indices
) -> tuple[Floats, Floats, Floats]:
    """The areas of `a`, of `b`, and of what each `a[in_a]` shares with its `b[in_b]`."""
    plain_a, plain_b = _plain(a), _plain(b)
    areas_a, areas_b = np.abs(signed_areas(a)), np.abs(signed_areas(b))
    shared = np.empty(len(in_a))

    plain = plain_a[in_a] & plain_b[in_b]
    shared[plain] = _by_edges(a, b, in_a[plain], in_b[plain])
    if not plain.all():
        import shapely

        used_a, each_a = np.unique(in_a[~plain], return_inverse=True)
        used_b, each_b = np.unique(in_b[~plain], return_inverse=True)
        shapes_a, shapes_b = shapes(a.take(used_a)), shapes(b.take(used_b))
        areas_a[used_a], areas_b[used_b] = shapely.area(shapes_a), shapely.area(shapes_b)
        shared[~plain] = shapely.area(shapely.intersection(shapes_a[each_a], shapes_b[each_b]))

    smaller = np.minimum(areas_a[in_a], areas_b[in_b])
    shared[shared < _ROUNDING_NOISE * smaller] = 0
    return areas_a, areas_b, np.minimum(shared, smaller)


def _plain(boxes: Boxes) -> Flags:
    """The outlines that suit the sum over edges."""
    plain = np.diff(boxes.starts) <= MAX_POINTS
    plain[plain] = is_simple(boxes if plain.all() else boxes.where(plain))
    return plain


def _by_edges(a: Boxes, b: Boxes, in_a: Indices, in_b: Indices) -> Floats:
    """Pairs with the same numbers of points go together, as many at a time as fit the processor's cache."""
    edges_a, edges_b = _sloped_edges(a), _sloped_edges(b)
    kinds = np.diff(a.starts)[in_a] * (MAX_POINTS + 1) + np.diff(b.starts)[in_b]
    shared = np.empty(len(in_a))
    for kind in np.flatnonzero(np.bincount(kinds)).tolist():
        points_a, points_b = divmod(kind, MAX_POINTS + 1)
        pairs, step = np.flatnonzero(kinds == kind), _EDGE_PAIRS_IN_CACHE // (points_a * points_b)
        for first in range(0, len(pairs), step):
            some = pairs[first : first + step]
            of_a = a.starts[in_a[some]] + np.arange(points_a)[:, None]
            of_b = b.starts[in_b[some]] + np.arange(points_b)[:, None]
            shared[some] = _shared_areas(edges_a.take(of_a, axis=1), edges_b.take(of_b, axis=1))
    return shared


def _sloped_edges(boxes: Boxes) -> Floats:
    """For each edge: its left end, right end, y at the left end, slope and direction."""
    (x, y), (next_x, next_y) = boxes.vertices.T, edge_ends(boxes).T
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
