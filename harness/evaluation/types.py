"""The forms in which programs hand over boxes. docs/python.md describes each."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Protocol, TypeAlias

from numpy.typing import ArrayLike

from harness.boxes import Boxes


class Tensor(Protocol):
    """Of any framework, on any device."""

    def tolist(self) -> object: ...


ImageBoxes: TypeAlias = Boxes | ArrayLike | Tensor | Mapping[str, object] | None
"""One image: rows of numbers, outlines, or a dictionary of `boxes` and columns such as `texts`."""
ManyImages: TypeAlias = Mapping[str, ImageBoxes] | Mapping[int, ImageBoxes] | Iterable[ImageBoxes] | Tensor
"""Boxes by image name, or one entry per image."""
Files: TypeAlias = str | PathLike[str]
