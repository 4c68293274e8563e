"""CTW1500's newer training labels: `Annotations` > `image` > `box` > `label`, `segs`."""

from collections.abc import Sequence

from harness.formats import values
from harness.formats.collector import Collector, collect
from harness.formats.label_file import LabelFile
from harness.formats.parsed import RawBoxes, Request
from harness.formats.xml_tree import children_of_root, has_root


def recognises(file: LabelFile) -> bool:
    return has_root(file, "Annotations")


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return collect(files, request, _read_file)


def _read_file(file: LabelFile, found: Collector) -> None:
    for image in children_of_root(file, "Annotations"):
        found.at("line", image.line)
        found.image(image.attributes["file"])
        for box in image.find("box"):
            found.at("line", box.line)
            points = values.coordinates(box.text_of("segs").split(","))
            found.add_polygon(points, **values.word({"text": box.text_of("label")}))
