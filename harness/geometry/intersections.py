"""The area that pairs of outlines share.

Shapely clips one pair at a time. A sum over pairs of edges in NumPy is several times faster; docs/evaluate.md
has the measurement. Shapely takes only the outlines that go round some area twice, or both ways.
"""

from typing import Literal

import numpy as np

from harness.boxes import Boxes, Flags, Floats, Indices, ranges
from harness.geometry.outlines import edge_ends, ratio, self_crossing, shapes, signed_areas, slices_of

_EDGE_PAIRS_IN_CACHE = 16_384
_QUADRILATERAL_PAIRS_IN_CACHE = 4096
_EDGES_PER_BATCH = 200_000
_ROUNDING_NOISE = 1e-9


def areas_and_intersections(
    a: Boxes, b: Boxes, in_a: Indices, in_b: Indices
) -> tuple[Floats, Floats, Floats]:
    """The areas of `a`, of `b`, and of what each `a[in_a]` shares with its `b[in_b]`."""
    areas_a, areas_b = np.abs(signed_areas(a)), np.abs(signed_areas(b))
    shared = np.empty(len(in_a))
    plain, shared_by_plain = _by_edges(a, b, in_a, in_b)
    shared[plain] = shared_by_plain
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


def _by_edges(a: Boxes, b: Boxes, in_a: Indices, in_b: Indices) -> tuple[Flags, Floats]:
    """The pairs that suit the sum over edges, and what those share."""
    if a.quadrilateral and b.quadrilateral:
        plain = ~self_crossing(a)[in_a] & ~self_crossing(b)[in_b]
        return plain, _of_quadrilaterals(a, b, in_a[plain], in_b[plain])
    columns = np.unique(np.concatenate([a.vertices[:, 0], b.vertices[:, 0]]))
    edges_a, edges_b = _Edges(a, columns), _Edges(b, columns)
    plain = edges_a.winds_once()[in_a] & edges_b.winds_once()[in_b]
    return plain, edges_a.shared_with(edges_b, in_a[plain], in_b[plain])


def _of_quadrilaterals(a: Boxes, b: Boxes, in_a: Indices, in_b: Indices) -> Floats:
    """Of all 16 pairs of edges, which is quicker than finding those that matter."""
    edges_a, edges_b = _sloped_edges(a), _sloped_edges(b)
    shared, step = np.empty(len(in_a)), _QUADRILATERAL_PAIRS_IN_CACHE
    for first in range(0, len(in_a), step):
        some = slice(first, first + step)
        of_a = edges_a.take(4 * in_a[some] + np.arange(4)[:, None], axis=1)
        of_b = edges_b.take(4 * in_b[some] + np.arange(4)[:, None], axis=1)
        shared[some] = np.abs(_areas_between(of_a[:, :, None], of_b[:, None]).sum(axis=(0, 1))) / 2
    return shared


class _Edges:
    """Each outline's edges from left to right, to find the pairs that lie above one another."""

    def __init__(self, boxes: Boxes, columns: Floats) -> None:
        """`columns` is every x in use, in order. Their ranks compare exactly."""
        self.areas = np.abs(signed_areas(boxes))
        table = _sloped_edges(boxes)
        owners = np.repeat(np.arange(len(boxes)), np.diff(boxes.starts))
        lefts, rights = columns.searchsorted(table[:2])
        self.stride = len(columns)
        keys = owners * self.stride + lefts
        sloped = np.flatnonzero(lefts < rights)
        order = sloped[np.argsort(keys[sloped], kind="stable")]
        self.table, self.keys = table.take(order, axis=1), keys[order]
        self.lefts, self.rights, self.owners = lefts[order], rights[order], owners[order]
        self.starts = self.owners.searchsorted(np.arange(len(boxes) + 1))

    def winds_once(self) -> Flags:
        """Only such an outline shares just its area with itself. It may touch itself, as traced ones do."""
        edges = np.arange(len(self.keys))
        stops = self.keys.searchsorted(self.owners * self.stride + self.rights)
        with_later = self._sums(edges, self, edges + 1, stops)
        with_itself = np.abs(np.bincount(self.owners, with_later, len(self.areas)))
        return np.abs(with_itself - self.areas) <= _ROUNDING_NOISE * self.areas

    def shared_with(self, other: "_Edges", own: Indices, others: Indices) -> Floats:
        """Of two edges, one begins within the other's span; on a tie, the other outline's does."""
        total = self._spanning(own, other, others, "left") + other._spanning(others, self, own, "right")
        return np.abs(total) / 2

    def _spanning(
        self, own: Indices, other: "_Edges", others: Indices, tie: Literal["left", "right"]
    ) -> Floats:
        sizes = np.diff(self.starts)[own]
        totals = np.zeros(len(own))
        for some in slices_of(sizes, _EDGES_PER_BATCH):
            edges = ranges(self.starts[own[some]], sizes[some])
            pairs = np.repeat(np.arange(len(sizes[some])), sizes[some])
            origins = others[some][pairs] * self.stride
            firsts = other.keys.searchsorted(origins + self.lefts[edges], tie)
            stops = other.keys.searchsorted(origins + self.rights[edges])
            totals[some] = np.bincount(pairs, self._sums(edges, other, firsts, stops), len(sizes[some]))
        return totals

    def _sums(self, edges: Indices, other: "_Edges", firsts: Indices, stops: Indices) -> Floats:
        """For each edge, of the areas between it and a range of the other's edges."""
        counts = stops - firsts
        sums = np.zeros(len(edges))
        for some in slices_of(counts, _EDGE_PAIRS_IN_CACHE):
            each = np.repeat(np.arange(len(counts[some])), counts[some])
            partners = other.table.take(ranges(firsts[some], counts[some]), axis=1)
            areas = _areas_between(self.table.take(edges[some][each], axis=1), partners)
            sums[some] = np.bincount(each, areas, len(counts[some]))
        return sums


def _sloped_edges(boxes: Boxes) -> Floats:
    """For each edge: its left end, right end, y at the left end, slope and direction."""
    (x, y), (next_x, next_y) = boxes.vertices.T, edge_ends(boxes).T
    run = next_x - x
    lefts, rights = np.minimum(x, next_x), np.maximum(x, next_x)
    return np.array([lefts, rights, np.where(run > 0, y, next_y), ratio(next_y - y, run), np.sign(run)])


def _areas_between(edges_a: Floats, edges_b: Floats) -> Floats:
    """The signed area between two edges. Two polygons share half its sum over all pairs of their edges.

    A polygon is a signed sum of the strips under its edges, and two strips share the lower one. Unlike
    clipping, this has no special cases, and it is exact on upright rectangles.
    """
    left_a, right_a, y_a, slope_a, sign_a = edges_a
    left_b, right_b, y_b, slope_b, sign_b = edges_b
    left = np.maximum(left_a, left_b)
    width = np.maximum(np.minimum(right_a, right_b) - left, 0)
    left_gap = (y_a - y_b) + (slope_a * (left - left_a) - slope_b * (left - left_b))
    right_gap = left_gap + (slope_a - slope_b) * width
    gaps = np.abs(left_gap) + np.abs(right_gap)
    # Edges that cross enclose two triangles, which is less than the trapezium.
    gaps += ratio(2 * np.minimum(left_gap * right_gap, 0), gaps)
    return sign_a * sign_b * width * gaps / 2
