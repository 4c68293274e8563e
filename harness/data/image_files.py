"""The image files of a data set."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from harness.errors import InputError
from harness.formats import ParsedBoxes
from harness.formats.files import Source
from harness.formats.names import pair_images
from harness.support.limits import MAX_IMAGE_BYTES

if TYPE_CHECKING:
    from harness.support.images import ImageHeader


class ImageFile(NamedTuple):
    source: Source
    name: str

    def __str__(self) -> str:
        return self.source.describe(self.name)

    def read_bytes(self) -> bytes:
        return self.source.read([self.name], MAX_IMAGE_BYTES)[0]

    def header(self) -> "ImageHeader | None":
        """None for a damaged image, which fails alone when it is decoded."""
        from harness.support.images import read_header  # Scoring files needs no Pillow.

        try:
            return read_header(self.read_bytes() if self.source.zipped else str(self))
        except InputError:
            return None


def labelled_files(labels: ParsedBoxes, files: Sequence[ImageFile]) -> dict[str, ImageFile]:
    """The file of each labelled image that has one."""
    sources = list(dict.fromkeys(file.source for file in files))
    if len(sources) == 1:
        by_name = {file.name: file for file in files}
    else:
        by_name = {f"{file.source.path.stem}/{file.name}": file for file in files}
    names = pair_images(labels.boxes.ids, list(by_name), labels.paths, " and ".join(map(str, sources)))
    return {image_id: by_name[name] for image_id, name in names.items()}
