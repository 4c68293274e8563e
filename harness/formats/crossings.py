"""Untangles self-crossing outlines: wherever two edges cross, the points between them are reversed."""

from dataclasses import replace

import numpy as np

from harness.boxes import Boxes, Flags, Floats, Indices, offsets, ranges
from harness.errors import InputError
from harness.formats.parsed import Place
from harness.geometry.outlines import self_crossing, slices_of
from harness.support import limits

_BATCH_VERTICES = 50_000
_BATCH_PAIRS = 100_000


def untangled(boxes: Boxes, place: Place) -> tuple[Boxes, list[int]]:
    """Also gives the boxes that changed. An outline that only touches itself is left as it is."""
    vertices = boxes.vertices.copy()
    if boxes.quadrilateral:
        rings = vertices.reshape(-1, 4, 2)
        crossing = np.flatnonzero(self_crossing(boxes))
        first_and_third = _cross(*rings[crossing].transpose(1, 0, 2))
        order = np.where(first_and_third[:, None], [0, 2, 1, 3], [0, 1, 3, 2])
        rings[crossing] = rings[crossing[:, None], order]
        return replace(boxes, vertices=vertices), crossing.tolist()
    mended = []
    for some in slices_of(np.diff(boxes.starts), _BATCH_VERTICES):
        mended += _untangle(vertices, boxes.starts, np.arange(some.start, some.stop), place)
    return replace(boxes, vertices=vertices), mended


def _untangle(vertices: Floats, starts: Indices, outlines: Indices, place: Place) -> list[int]:
    """In place. Each round goes on to every outline's next crossed edge, and mends its last crossing."""
    mended: set[int] = set()
    next_edges = np.zeros(len(outlines), dtype=np.intp)
    # Each reversal shortens the outline, so this ends; the bound is against rounding.
    for _ in range(10 * limits.MAX_CROSSINGS):
        if not len(outlines):
            break
        sizes = starts[outlines + 1] - starts[outlines]
        owner, edge, other = _crossed_edges(vertices[ranges(starts[outlines], sizes)], sizes)
        if (counts := np.bincount(owner, minlength=1)).max() > limits.MAX_CROSSINGS:
            raise InputError(
                f"{place(outlines[counts.argmax()])}: the outline crosses itself over "
                f"{limits.MAX_CROSSINGS:,} times; list its points in their order round it"
            )
        order = np.lexsort([-other, (edge - next_edges[owner]) % sizes[owner], owner])
        chosen = order[np.unique(owner[order], return_index=True)[1]]
        outlines, edge, other = outlines[owner[chosen]], edge[chosen], other[chosen]
        between = ranges(starts[outlines] + edge + 1, other - edge)
        mirror = np.repeat(2 * starts[outlines] + edge + 1 + other, other - edge)
        vertices[between] = vertices[mirror - between]
        next_edges = edge + 1
        mended.update(outlines.tolist())
    return sorted(mended)


def _crossed_edges(begins: Floats, sizes: Indices) -> tuple[Indices, Indices, Indices]:
    """For each crossing: its outline, and the earlier and the later of its edges within that outline."""
    firsts = offsets(sizes)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    following = np.arange(1, len(begins) + 1)
    following[firsts[1:] - 1] = firsts[:-1]
    ends = begins[following]
    # With the outlines laid side by side, an edge can cross only those that begin within its span of x.
    shift = owners * (np.ptp(begins[:, 0]) + 1)
    lefts = np.minimum(begins[:, 0], ends[:, 0]) + shift
    rights = np.maximum(begins[:, 0], ends[:, 0]) + shift
    order = np.argsort(lefts, kind="stable")
    after = np.arange(1, len(order) + 1)
    partners = (lefts[order].searchsorted(rights[order]) - after).clip(0)
    tops, bottoms = np.minimum(begins[:, 1], ends[:, 1]), np.maximum(begins[:, 1], ends[:, 1])
    pairs = [np.empty((2, 0), dtype=np.intp)]
    for some in slices_of(partners, _BATCH_PAIRS):
        a = np.repeat(order[some], partners[some])
        b = order[ranges(after[some], partners[some])]
        near = (tops[a] < bottoms[b]) & (tops[b] < bottoms[a])
        a, b = a[near], b[near]
        pairs.append(np.array([a, b])[:, _cross(begins[a], ends[a], begins[b], ends[b])])
    earlier, later = np.sort(np.hstack(pairs), axis=0)
    owner = owners[earlier]
    return owner, earlier - firsts[owner], later - firsts[owner]


def _cross(a: Floats, b: Floats, c: Floats, d: Floats) -> Flags:
    return (_side(a, b, c) * _side(a, b, d) < 0) & (_side(c, d, a) * _side(c, d, b) < 0)


def _side(start: Floats, end: Floats, point: Floats) -> Floats:
    along, to = end - start, point - start
    return along[..., 0] * to[..., 1] - along[..., 1] * to[..., 0]
