"""What users can declare about labels and results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike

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
    """The coordinates of the image's far corner, if they are not pixels: `1`, `1000` or `640x480`."""
    categories: Sequence[str] = ()
    """The categories that are text, by name or number."""
    images: ImageSizes | None = None
    """Asked only for relative coordinates, and only if the labels state no size."""


DEFAULT_OPTIONS = ReadOptions()
