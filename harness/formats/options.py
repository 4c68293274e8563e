"""What users can declare about labels and results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Literal

Role = Literal["truth", "detections"]
Size = tuple[float, float]
"""Width and height, in pixels."""
SizeOf = Callable[[str], Size | None]
"""The size of the image with this id, if it is known."""
ImageSizes = str | PathLike[str] | Mapping[str, Size] | SizeOf
"""A folder or zip of the images, or their sizes by id."""


@dataclass(frozen=True)
class ReadOptions:
    """How to read one side. With the defaults, the files decide."""

    format: str | None = None
    """One of `FORMATS`; for arrays, `xyxy`, `xywh` or `cxcywh`."""
    columns: str | Sequence[str] | None = None
    """What each field of a line or row is, such as `class,y1,x1,y2,x2,confidence`."""
    scale: str | float | None = None
    """Where the image's far corner is (`1`, `1000`, `640x480`), how it was resized (`0.5x`), or `pixels`."""
    categories: Sequence[str] = ()
    """The categories that are text, by name or number; or `all`."""
    images: ImageSizes | None = None
    """Asked only for relative coordinates, and only if the labels state no size."""


DEFAULT_OPTIONS = ReadOptions()


def option(role: Role, name: str, value: str) -> str:
    """For a message: the option of one side, as the command line and as Python spell it."""
    side = "gt" if role == "truth" else "det"
    return f'--{side}-{name} {value} (in Python, {side}_{name}="{value}")'
