"""Outlines from the other ways to give a shape. An outline is a flat list of x, y pairs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from harness.boxes import Boxes, Floats, Indices, offsets, ranges

_CORNERS_OF_RECTANGLE = [0, 1, 2, 1, 2, 3, 0, 3]
_ELLIPSE_POINTS = 32
_ALONG_CURVE = np.linspace(0, 1, 20)[:, None]
_BERNSTEIN = np.array([1, 3, 3, 1]) * _ALONG_CURVE ** np.arange(4) * (1 - _ALONG_CURVE) ** np.arange(4)[::-1]


def boxes_of(values: Floats, widths: Indices) -> Boxes:
    """Box `i` has the next `widths[i]` values: left, top, right and bottom if 4, and else x, y pairs."""
    rectangles = widths == 4
    if rectangles.all():
        return Boxes.from_rectangles(values)
    if rectangles.any():
        firsts = offsets(widths)[:-1]
        widths = np.where(rectangles, 8, widths)
        positions = ranges(firsts, widths)
        positions[np.repeat(rectangles, widths)] = (firsts[rectangles, None] + _CORNERS_OF_RECTANGLE).ravel()
        values = values[positions]
    return Boxes(values.reshape(-1, 2), offsets(widths // 2), False)


def turned(points: Floats, pivots: ArrayLike, radians: ArrayLike) -> Floats:
    """Clockwise on screen. The points are shape x point x axis, with a pivot and an angle per shape."""
    centres, angles = np.reshape(pivots, (-1, 1, 2)), np.reshape(radians, (-1, 1))
    x, y = np.moveaxis(points - centres, -1, 0)
    with np.errstate(invalid="ignore"):  # What is not finite is refused later, with its line.
        cos, sin = np.cos(angles), np.sin(angles)
        return centres + np.stack([x * cos - y * sin, x * sin + y * cos], axis=-1)


def turned_rectangles(rectangles: Floats, radians: ArrayLike) -> Floats:
    """Rows of left, top, right and bottom, each turned about its centre: rows of four x, y pairs."""
    corners = rectangles[:, _CORNERS_OF_RECTANGLE].reshape(-1, 4, 2)
    return turned(corners, corners.mean(axis=1), radians).reshape(-1, 8)


def rectangle(edges: Sequence[float], degrees: float = 0) -> Sequence[float]:
    """Left, top, right and bottom as they are; or the corners, if it is turned about its centre."""
    if not degrees % 360:
        return edges
    return list(turned_rectangles(np.array([edges], dtype=np.float64), np.radians(degrees))[0])


def ellipse(centre: Sequence[float], radii: Sequence[float], degrees: float = 0) -> Sequence[float]:
    angles = np.linspace(0, 2 * np.pi, _ELLIPSE_POINTS, endpoint=False)
    points = np.column_stack([np.cos(angles), np.sin(angles)]) * radii + centre
    return list(turned(points[None], centre, np.radians(degrees)).ravel())


def bezier(control_points: Sequence[float]) -> Sequence[float]:
    """Two cubic curves: the top from left to right, and the bottom back again."""
    if len(control_points) != 16:
        raise ValueError(f"two cubic curves have 16 coordinates, not {len(control_points)}")
    return list((_BERNSTEIN @ np.reshape(control_points, (2, 4, 2))).ravel())
