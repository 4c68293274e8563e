"""The image files of a data set."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from harness.data.folder import image_names
from harness.errors import InputError
from harness.formats import ParsedBoxes, Size
from harness.formats.files import Source
from harness.formats.names import ids_of_images, pair_images, pair_names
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


class SizesFromFiles:
    """Gives a reader of relative coordinates the size of each image that it names."""

    def __init__(self, find_sources: Callable[[], Sequence[Source]], *, upright: bool) -> None:
        self.asked = False
        self._find_sources = find_sources
        self._upright = upright

    def __call__(self, image_id: str) -> Size | None:
        self.asked = True
        name = image_id if image_id in self._files else pair_names([image_id], self._files).get(image_id)
        header = self._files[name].header() if name else None
        if header is None:
            return None
        return header.upright_size if self._upright else header.stored_size

    @cached_property
    def _files(self) -> dict[str, ImageFile]:
        files = list_images(self._find_sources())
        return dict(zip(ids_of_images(file.name for file in files), files, strict=True))


def list_images(sources: Sequence[Source]) -> list[ImageFile]:
    return [ImageFile(source, name) for source in sources for name in image_names(source.names())]


def labelled_files(labels: ParsedBoxes, files: Sequence[ImageFile]) -> dict[str, ImageFile]:
    """The file of each labelled image that has one."""
    sources = list(dict.fromkeys(file.source for file in files))
    if len(sources) == 1:
        by_name = {file.name: file for file in files}
    else:
        by_name = {f"{file.source.path.stem}/{file.name}": file for file in files}
    names = pair_images(labels.boxes.ids, list(by_name), labels.paths, " and ".join(map(str, sources)))
    return {image_id: by_name[name] for image_id, name in names.items()}
