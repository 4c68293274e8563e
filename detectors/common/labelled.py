"""A labelled training image, real or synthetic."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from harness.api import Image

Rectangles = NDArray[np.float32]
"""Rows of left, top, right, bottom; right and bottom are the last pixels inside."""


def no_rectangles() -> Rectangles:
    return np.empty((0, 4), np.float32)


@dataclass(frozen=True, eq=False)
class LabelledImage:
    id: str
    source: str
    image: Image
    words: Rectangles
    letters: Rectangles = field(default_factory=no_rectangles)
    """Empty where the source has no letter labels."""
    lines: Rectangles = field(default_factory=no_rectangles)
    """Level lines of text whose words are not labelled: text, but no guide to gaps or exact edges."""
    unsure: Rectangles = field(default_factory=no_rectangles)
    """To be taken neither as text nor as background."""
    complete: bool = True
    """Whether all that lies outside the boxes is background."""
    fold: int | None = None
    """The validation fold that holds this photo out; None if every model may train on it."""

    @property
    def labelled(self) -> Rectangles:
        """Every box that is not background."""
        return np.concatenate([self.words, self.lines, self.unsure])
