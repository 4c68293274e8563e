"""The XML of SVT, ICDAR 2003 and DetEval: `tagset` > `image` > `imageName`, `taggedRectangle` > `tag`."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from harness.formats import values
from harness.formats.collector import Collector, collect
from harness.formats.label_file import LabelFile
from harness.formats.options import option
from harness.formats.parsed import RawBoxes, Request
from harness.formats.shapes import rectangle
from harness.formats.xml_tree import Element, children_of_root, has_root

Rotation = Literal["refuse", "drop", "turn"]


def recognises(file: LabelFile) -> bool:
    return has_root(file, "tagset")


def read(files: Sequence[LabelFile], request: Request, rotation: Rotation = "refuse") -> RawBoxes:
    return collect(files, request, partial(_read_file, rotation=rotation))


def read_upright(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return read(files, request, "drop")


def read_turned(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return read(files, request, "turn")


def _read_file(file: LabelFile, found: Collector, rotation: Rotation) -> None:
    for image in children_of_root(file, "tagset"):
        found.at("line", image.line)
        groups = [image, *image.children]
        boxes = [box for group in groups for box in group.find("taggedRectangle")]
        if image.tag != "image":
            if boxes or image.tag == "taggedRectangle":
                raise ValueError("<taggedRectangle> outside <image>")
            continue
        if not (name := image.text_of("imageName")):
            raise ValueError("<image> has no <imageName>")
        found.image(name)
        for resolution in image.find("resolution") + image.find("Resolution"):
            found.size(resolution.attributes.get("x"), resolution.attributes.get("y"))
        for box in boxes:
            found.at("line", box.line)
            found.add(_outline(box, rotation, found.request), box.text_of("tag"))


def _outline(box: Element, rotation: Rotation, request: Request) -> Sequence[float]:
    x, y, width, height = values.numbers(box.attributes, "x", "y", "width", "height")
    angle = 0 if rotation == "drop" else values.number(box.attributes.get("rotation", 0), "rotation")
    if angle and rotation == "refuse":
        raise ValueError(
            f"has a rotation of {angle:g}, and this format defines neither its unit nor its pivot. For "
            f"degrees clockwise about the centre, give {option(request.role, 'format', 'tagset_turned')}; "
            "to drop it, as DetEval does, give tagset_upright"
        )
    return rectangle((x, y, _last_pixel(x, width), _last_pixel(y, height)), angle)


def _last_pixel(first: float, size: float) -> float:
    """An empty box stays one pixel wide, where `first + size - 1` would swap its corners."""
    return first if 0 <= size < 1 else first + size - 1
