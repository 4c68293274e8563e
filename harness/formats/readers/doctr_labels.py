"""docTR's training labels: each image's file name, with its size and `polygons`."""

from collections.abc import Sequence

from harness.formats import values
from harness.formats.collector import Collector, collect
from harness.formats.label_file import LabelFile
from harness.formats.parsed import RawBoxes, Request


def recognises(file: LabelFile) -> bool:
    return file.has_keys("polygons") and (file.has_keys("img_dimensions") or file.has_keys("img_hash"))


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return collect(files, request, _read_file)


def _read_file(file: LabelFile, found: Collector) -> None:
    for name, image in file.json().items():
        height, width = image.get("img_dimensions") or (None, None)
        found.image(name, width, height)
        polygons = image["polygons"]
        by_category = polygons if isinstance(polygons, dict) else {None: polygons}
        for category, outlines in by_category.items():
            for outline in outlines:
                found.add(values.polygon(outline), **values.word({}, category))
