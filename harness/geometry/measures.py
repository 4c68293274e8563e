"""The height and angle of the text that an outline holds."""

import numpy as np

from harness.boxes import Boxes, Floats
from harness.geometry.outlines import edge_vectors, signed_areas

_ELONGATED = 0.2
"""The edges of a box with sides of 3 to 2 agree this well on a direction."""


def text_heights(boxes: Boxes) -> Floats:
    """A rectangle's height in pixels; for slanted or curved text, the thickness of its outline."""
    if boxes.rectangular or not len(boxes):
        return boxes.bounds[:, 3] - boxes.bounds[:, 1] + 1
    # The shorter side of the rectangle with the same area and perimeter.
    half_sum = np.add.reduceat(np.abs(edge_vectors(boxes)), boxes.starts[:-1]) / 4
    return half_sum - np.sqrt(np.maximum(half_sum**2 - np.abs(signed_areas(boxes)), 0)) + 1


def text_angles(boxes: Boxes) -> Floats:
    """Degrees from level, 0 to 90, of the direction in which most of the outline runs.

    A nearly square outline has no long side to tell, so it gets the lesser of its two angles.
    """
    if boxes.rectangular or not len(boxes):
        return np.zeros(len(boxes))
    edges, first = edge_vectors(boxes), boxes.starts[:-1]
    lengths, directions = np.abs(edges), np.angle(edges)
    # Doubling an angle makes opposite directions equal; doubling it again, perpendicular ones too.
    along = np.add.reduceat(lengths * np.exp(2j * directions), first)
    along_or_across = np.add.reduceat(lengths * np.exp(4j * directions), first)
    elongated = np.abs(along) >= _ELONGATED * np.add.reduceat(lengths, first)
    angles = np.where(elongated, np.angle(along) / 2, np.angle(along_or_across) / 4)
    return np.degrees(np.abs(angles)).round(6)
