"""MMOCR 1.x: `data_list` > `instances`, each with a `polygon` or a `bbox`."""

from collections.abc import Sequence

from harness.formats import values
from harness.formats.collector import Collector, collect
from harness.formats.label_file import LabelFile
from harness.formats.parsed import RawBoxes, Request


def recognises(file: LabelFile) -> bool:
    return file.has_keys("data_list")


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return collect(files, request, _read_file)


def _read_file(file: LabelFile, found: Collector) -> None:
    document = file.json()
    names = {each["id"]: each["name"] for each in document.get("metainfo", {}).get("category", [])}
    for image in document["data_list"]:
        found.image(image["img_path"], image.get("width"), image.get("height"))
        for instance in image["instances"]:
            label = instance.get("bbox_label")
            word = values.word(instance, names.get(label, label))
            if instance.get("polygon"):
                found.add_polygon(values.coordinates(instance["polygon"]), **word)
            else:
                found.add(values.four_numbers(instance["bbox"], "bbox"), **word)
