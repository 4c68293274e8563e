"""Whether labels were drawn on a photo's stored pixels, or on the photo as its EXIF orientation turns it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from harness.boxes import Boxes
from harness.data.folder import CARD_FILE
from harness.data.image_files import ImageFile
from harness.errors import InputError
from harness.formats import ParsedBoxes, Size
from harness.formats.names import some

if TYPE_CHECKING:
    from harness.support.images import ImageHeader

_OVERHANG = 1.05
"""Labels often leave their image by a little."""


def upright_images(labels: ParsedBoxes, files: Mapping[str, ImageFile], *, relative: bool) -> set[str]:
    """The images to turn. `relative` labels were scaled to their images, so their fit shows nothing."""
    headers = {image_id: file.header() for image_id, file in files.items()}
    turned = {image_id: header for image_id, header in headers.items() if header and header.turned}
    answers: dict[str, bool | None] = {}
    for image_id, header in turned.items():
        answer = None if relative else _by_fit(labels.boxes[image_id], header)
        if answer is None:
            answer = _by_stated_size(labels.sizes.get(image_id), header)
        if answer is None and labels.upright:
            answer = True
        answers[image_id] = answer

    # One tool labels a whole folder, so the photos that show its way speak for the others.
    shown = set(answers.values()) - {None}
    unclear = [name for name, answer in answers.items() if answer is None and len(labels.boxes[name])]
    if unclear and len(shown) != 1:
        raise InputError(
            f"{some([str(files[name]) for name in unclear], 1)}: stored with an EXIF orientation, and the "
            f"labels don't show which way they were drawn. In the data set's {CARD_FILE}, write "
            "`upright = true` if on the photo as viewed, or `upright = false` if on its stored pixels"
        )
    usual = shown != {False}
    return {name for name, answer in answers.items() if (usual if answer is None else answer)}


def fits(words: Boxes, size: Size) -> bool:
    return all(words.vertices.max(axis=0, initial=0) / _OVERHANG <= size)


def _by_stated_size(size: Size | None, header: "ImageHeader") -> bool | None:
    return None if size is None else _only(size == header.upright_size, size == header.stored_size)


def _by_fit(words: Boxes, header: "ImageHeader") -> bool | None:
    return _only(fits(words, header.upright_size), fits(words, header.stored_size))


def _only(upright: bool, stored: bool) -> bool | None:
    return None if upright == stored else upright
