"""Coordinates that run along a line of text, so that a turned or curved line can be read as a level one.

A point is a complex number: x + iy in the photo, and along + i across in a frame.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

from harness.boxes import Floats

Points = NDArray[np.complex128]

POINTS_PER_SIDE = 7
"""Of a curved outline."""


@dataclass(frozen=True)
class Frame:
    """Its axis is a straight line or a circular arc. It keeps the photo's scale along that axis."""

    origin: complex = 0
    direction: complex = 1
    """Of length 1: the way that the text runs at the origin."""
    curvature: float = 0.0
    """Positive for an arch, whose centre lies below the text."""

    def to_photo(self, along: NDArray, across: NDArray) -> Points:
        """The arguments broadcast."""
        turn = self.curvature * along
        chord = along * np.sinc(turn / (2 * np.pi)) * np.exp(0.5j * turn)
        return self.origin + self.direction * chord + across * (1j * self.direction_at(along))

    def direction_at(self, along: NDArray) -> Points:
        return self.direction * np.exp(1j * self.curvature * along)

    def from_photo(self, points: Points) -> Points:
        unturned = (points - self.origin) / self.direction
        if not self.curvature:
            return unturned
        from_centre = 1 + 1j * self.curvature * unturned
        return (np.angle(from_centre) + 1j * (1 - np.abs(from_centre))) / self.curvature

    def outline(self, box: Floats, points_per_side: int) -> Floats:
        """Rows of x and y in the photo, clockwise from the box's top left corner."""
        left, top, right, bottom = box
        along = np.linspace(left, right, points_per_side)
        points = np.concatenate([self.to_photo(along, top), self.to_photo(along[::-1], bottom)])
        return np.column_stack([points.real, points.imag])


LEVEL = Frame()
"""The photo's own coordinates."""


@dataclass(frozen=True, eq=False)
class TextBox:
    """A line or a word."""

    frame: Frame
    box: Floats
    """Left, top, right and bottom in that frame, between pixel edges."""
    score: float

    @property
    def width(self) -> float:
        return self.box[2] - self.box[0]

    @property
    def height(self) -> float:
        return self.box[3] - self.box[1]

    @cached_property
    def polygon(self) -> shapely.Geometry:
        outline = self.frame.outline(self.box, POINTS_PER_SIDE if self.frame.curvature else 2)
        return shapely.make_valid(shapely.Polygon(outline))  # A tight curve may cross itself.
