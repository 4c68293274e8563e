"""Notices photos that were resized after they were labelled."""

import math
from collections.abc import Mapping

from harness.data.image_files import ImageFile
from harness.data.orientation import fits
from harness.errors import InputError
from harness.formats import ParsedBoxes


def refuse_resized(labels: ParsedBoxes, files: Mapping[str, ImageFile]) -> None:
    """Some converters state a wrong size beside right boxes, so the boxes must bear the stated size out."""
    for image_id, stated in labels.sizes.items():
        header = files[image_id].header() if image_id in files else None
        if header is None:
            continue
        words = labels.boxes[image_id]
        (stated_short, stated_long), (short, long) = sorted(stated), sorted(header.stored_size)
        same_size = _near(short, stated_short) and _near(long, stated_long)
        if same_size or not len(words) or not fits(words, stated):
            continue
        same_shape = _near(short * stated_long, long * stated_short)
        if same_shape or not (fits(words, header.stored_size) or fits(words, header.upright_size)):
            width, height = header.upright_size
            size = f"{stated[0]:g}x{stated[1]:g}"
            raise InputError(
                f"{files[image_id]} is {width}x{height} pixels, but was labelled at {size}: "
                "use the images that were labelled, or scale the labels and the sizes that they state"
            )


def _near(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=0.02)
