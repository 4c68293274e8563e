"""Notices photos that were resized or turned after they were labelled."""

import math
from collections.abc import Mapping, Sequence

from harness.boxes import Boxes
from harness.data.image_files import ImageFile
from harness.data.orientation import fits
from harness.errors import InputError
from harness.formats import ParsedBoxes, Size


def refuse_resized(labels: ParsedBoxes, files: Mapping[str, ImageFile]) -> None:
    for image_id, stated in labels.sizes.items():
        header = files[image_id].header() if image_id in files else None
        if header and _was_resized(labels.boxes[image_id], stated, [header.stored_size, header.upright_size]):
            width, height = header.upright_size
            size = f"{stated[0]:g}x{stated[1]:g}"
            raise InputError(
                f"{files[image_id]} is {width}x{height} pixels, but was labelled at {size}: "
                "use the images that were labelled, or scale the labels and the sizes that they state"
            )


def _was_resized(words: Boxes, stated: Size, actual: Sequence[Size]) -> bool:
    # Some converters state a wrong size beside right boxes, so the boxes must bear it out.
    if not len(words) or not fits(words, stated):
        return False
    factors = [(stated[0] / width, stated[1] / height) for width, height in actual]
    if any(_near(across, 1) and _near(down, 1) for across, down in factors):
        return False
    same_shape = any(_near(across, down) for across, down in factors)
    return same_shape or not any(fits(words, size) for size in actual)


def _near(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=0.02)
