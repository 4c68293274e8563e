"""What a reader is asked and what it returns, and the checked boxes that callers get."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from harness.boxes import BoxesByImage
from harness.errors import InputError
from harness.formats.columns import Columns
from harness.formats.options import ImageSizes, Role, Size
from harness.support import limits

NO_AREA = "a don't-care word of one or two points covers nothing, and has been left out"

Place = Callable[[int], str]
"""Names the file and line of a box, by its index. Called only for messages."""


@dataclass(frozen=True)
class ParsedBoxes:
    """One side, in pixels, checked and repaired."""

    boxes: BoxesByImage
    layout: str
    """In words, for the summary: `rectangles with text`."""
    warnings: Sequence[str] = ()
    paths: Sequence[str] = ()
    """Each image's path, in the formats that give one."""
    numbers: Mapping[str, str] = field(default_factory=dict)
    """The image that each COCO `image_id` stands for."""
    category_names: Mapping[str, str] = field(default_factory=dict)
    """The category that each COCO `category_id` stands for."""
    misnamed: bool = False
    """The files are named as the other side's are: `res_*` for ground truth, or `gt_*` for detections."""
    sizes: Mapping[str, Size] = field(default_factory=dict)
    """Of the images whose size the files state."""
    images: ImageSizes | None = None
    """The images that were named in the options, or that lie beside the labels."""
    upright: bool = False
    """The tool that writes this format always turns a photo as its EXIF orientation says."""
    not_utf8: Sequence[str] = ()
    """The files that are not UTF-8. Their boxes are right, but their texts are not."""
    tags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Of the images that have any."""


@dataclass(frozen=True)
class Request:
    """What a reader may need to know besides its files."""

    role: Role
    columns: Columns | None = None
    categories: Sequence[str] = ()
    truth: ParsedBoxes | None = None
    """The ground truth that these detections will be scored against."""


@dataclass(frozen=True)
class RawBoxes:
    """Boxes as the files give them: of every category, perhaps not in pixels, and unchecked."""

    boxes: BoxesByImage
    place: Place
    warnings: Sequence[str] = ()
    paths: Sequence[str] = ()
    numbers: Mapping[str, str] = field(default_factory=dict)
    numbered: bool = False
    """The ids are COCO `image_id`s, not names."""
    category_names: Mapping[str, str] = field(default_factory=dict)
    sizes: Mapping[str, Size] = field(default_factory=dict)
    tags: Mapping[str, Sequence[str]] = field(default_factory=dict)


def too_many_boxes(where: str) -> InputError:
    return InputError(f"{where}: over the limit of {limits.MAX_BOXES_PER_IMAGE:,} boxes per image")


def warning(which: Sequence[int], place: Place, what: str) -> list[str]:
    """One message for all these boxes; none if there are none."""
    more = f" and {len(which) - 3:,} more" if len(which) > 3 else ""
    return [f"{'; '.join(map(place, which[:3]))}{more}: {what}"] if which else []
