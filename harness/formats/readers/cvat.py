"""CVAT's XML for images: `annotations` > `image` > `box`, `polygon`, `ellipse`, `mask` or `tag`."""

from collections.abc import Sequence

from harness.formats import values
from harness.formats.categories import is_chosen
from harness.formats.collector import Collector, collect
from harness.formats.label_file import LabelFile
from harness.formats.masks import mask_outline
from harness.formats.parsed import RawBoxes, Request
from harness.formats.shapes import ellipse, rectangle
from harness.formats.xml_tree import Element, children_of_root, has_root

_SHAPES = ("box", "polygon", "ellipse", "mask")


def recognises(file: LabelFile) -> bool:
    return has_root(file, "annotations")


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return collect(files, request, _read_file)


def _read_file(file: LabelFile, found: Collector) -> None:
    for image in children_of_root(file, "annotations"):
        found.at("line", image.line)
        if image.tag == "track":
            raise ValueError("this is CVAT's format for video; export the task as `CVAT for images`")
        if image.tag != "image":
            continue
        found.image(image.attributes["name"], image.attributes.get("width"), image.attributes.get("height"))
        for shape in image.children:
            found.at("line", shape.line)
            label = shape.attributes["label"]
            if shape.tag == "tag":
                found.tag([label])
            elif shape.tag in _SHAPES:
                custom = {each.attributes["name"]: each.text for each in shape.find("attribute")}
                found.add(_outline(shape), **values.word({"attributes": custom}, label))
            elif is_chosen(found.request.categories, label):
                raise ValueError(
                    f"a <{shape.tag}> has no area; if {label} is not text, name what is with --category"
                )


def _outline(shape: Element) -> Sequence[float]:
    given = shape.attributes
    degrees = values.number(given.get("rotation", 0), "rotation")
    if shape.tag == "box":
        return rectangle(values.numbers(given, "xtl", "ytl", "xbr", "ybr"), degrees)
    if shape.tag == "ellipse":
        return ellipse(values.numbers(given, "cx", "cy"), values.numbers(given, "rx", "ry"), degrees)
    if shape.tag == "mask":
        runs = [int(run) for run in given["rle"].split(",")]
        outline = mask_outline(runs, int(given["width"]), int(given["height"]))
        return list((outline + values.numbers(given, "left", "top")).ravel())
    return values.polygon([point.split(",") for point in given["points"].split(";")])
