"""HierText: the words within each image's paragraphs and lines."""

from collections.abc import Sequence

from harness.formats import values
from harness.formats.collector import Collector, collect
from harness.formats.label_file import LabelFile
from harness.formats.parsed import RawBoxes, Request


def recognises(file: LabelFile) -> bool:
    return file.has_keys("paragraphs", "image_id")


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return collect(files, request, _read_file)


def _read_file(file: LabelFile, found: Collector) -> None:
    for document in file.json_values():
        images = document if isinstance(document, list) else document.get("annotations", [document])
        for image in images:
            found.image(str(image["image_id"]), image.get("image_width"), image.get("image_height"))
            for paragraph in image["paragraphs"]:
                for line in paragraph["lines"]:
                    for word in line["words"]:
                        found.add_polygon(values.coordinates(word["vertices"]), **values.word(word))
