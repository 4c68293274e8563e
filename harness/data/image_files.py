"""The image files of a data set."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from harness.data.folder import image_names
from harness.errors import InputError
from harness.formats import ParsedBoxes, Size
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


class SizesFromFiles(Mapping[str, Size]):
    """The images' sizes, for a reader of relative coordinates. No file is read until it asks."""

    def __init__(self, find_sources: Callable[[], Sequence[Source]], *, upright: bool) -> None:
        self.asked = False
        self._find_sources = find_sources
        self._upright = upright

    def __getitem__(self, name: str) -> Size:
        return self._sizes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._sizes)

    def __len__(self) -> int:
        return len(self._sizes)

    @cached_property
    def _sizes(self) -> dict[str, Size]:
        self.asked = True
        sizes: dict[str, Size] = {}
        for file in list_images(self._find_sources()):
            if header := file.header():
                sizes[file.name] = header.upright_size if self._upright else header.stored_size
        return sizes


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
