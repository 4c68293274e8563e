"""Finds and repairs outlines that cross themselves."""

import numpy as np
from numpy.typing import NDArray

from harness.boxes import Boxes, Floats, Indices


def crossing_outlines(boxes: Boxes) -> Indices:
    """The outlines in which two edges cross; edges that only touch don't count."""
    corners = np.diff(boxes.starts)
    crossing = np.zeros(len(boxes), dtype=bool)
    for size in np.flatnonzero(np.bincount(corners)):
        which = np.flatnonzero(corners == size)
        rings = boxes.vertices[np.arange(size)[:, None] + boxes.starts[which]]
        ends = np.roll(rings, -1, axis=0)
        for gap in range(2, size // 2 + 1):
            others = np.roll(rings, -gap, axis=0), np.roll(ends, -gap, axis=0)
            crossing[which] |= _cross(rings, ends, *others).any(axis=0)
    return np.flatnonzero(crossing)


def untangled(outline: Floats) -> Floats:
    """Wherever two edges cross, reverse the points between them. Each step shortens the outline."""
    ring = np.vstack([outline, outline[:1]])
    # The bound matters only if rounding makes nearly parallel edges seem to cross for ever.
    for _ in range(len(ring)):
        before = ring.copy()
        for edge in range(len(ring) - 3):
            crossed = _cross(ring[edge], ring[edge + 1], ring[edge + 2 : -1], ring[edge + 3 :])
            if crossed.any():
                between = slice(edge + 1, edge + 3 + int(np.flatnonzero(crossed)[-1]))
                ring[between] = ring[between][::-1]
        if np.array_equal(before, ring):
            break
    return ring[:-1]


def _cross(a: Floats, b: Floats, c: Floats, d: Floats) -> NDArray[np.bool_]:
    return (_side(a, b, c) * _side(a, b, d) < 0) & (_side(c, d, a) * _side(c, d, b) < 0)


def _side(start: Floats, end: Floats, point: Floats) -> Floats:
    along, to = end - start, point - start
    return along[..., 0] * to[..., 1] - along[..., 1] * to[..., 0]
