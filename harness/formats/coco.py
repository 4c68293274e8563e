"""COCO JSON: a whole data set, or the plain list that COCO calls a results file."""

from dataclasses import replace
from typing import Any

from harness.errors import InputError
from harness.formats.entries import Entries, Entry, json_entry, number, polygon
from harness.formats.parsed import ParsedBoxes, Role


def read_coco(document: Any, where: str, role: Role) -> ParsedBoxes:
    numbered = isinstance(document, list)
    if not numbered and not (isinstance(document, dict) and "annotations" in document):
        raise InputError(f"{where}: expected COCO's `images` and `annotations`, or a list of results")
    entries = Entries()
    images: dict[str, list[Entry]] = {}
    for place, image in _objects([] if numbered else document.get("images"), where, "images"):
        if (key := _key(image, "id", place)) in images:
            raise InputError(f"{place}: a second image has the id {key}")
        entries.add_image(str(image.get("file_name") or key), images.setdefault(key, []))
    for place, item in _objects(document if numbered else document["annotations"], where, "annotations"):
        if (key := _key(item, "image_id", place)) not in images:
            if not numbered:
                raise InputError(f"{place}: no image has the id {key}")
            entries.add_image(key, images.setdefault(key, []))
        ignored = _flag(item, "iscrowd") or _flag(item, "ignore") or item.get("legibility") == "illegible"
        images[key].append(json_entry(item, place, _outline(item, place), ignored=ignored))
    reading = entries.reading(where, "COCO", role)
    return replace(reading, numbers=dict(zip(images, reading.boxes.ids, strict=True)), numbered=numbered)


def _objects(items: Any, where: str, name: str) -> list[tuple[str, dict[str, Any]]]:
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(f"{where}: `{name}` must be a list of objects")
    return [(f"{where}, {name}[{index}]", item) for index, item in enumerate(items)]


def _key(item: dict[str, Any], name: str, place: str) -> str:
    if item.get(name) is None:
        raise InputError(f"{place}: `{name}` is missing")
    return str(item[name]).removesuffix(".0")


def _flag(item: dict[str, Any], name: str) -> bool:
    return str(item.get(name)).lower() in ("1", "1.0", "true")


def _outline(item: dict[str, Any], place: str) -> list[float]:
    """The segmentation if it is one polygon; for masks and shapes in several parts, the box."""
    shape = item.get("segmentation")
    if isinstance(shape, list) and shape and shape != [[]]:
        if not isinstance(shape[0], list) or len(shape[0]) == 2:
            return polygon(shape, place)
        if len(shape) == 1:
            return polygon(shape[0], place)
    box = item.get("bbox")
    if not isinstance(box, list) or len(box) != 4:
        raise InputError(f"{place}: needs `bbox` as [x, y, width, height], or one polygon in `segmentation`")
    x, y, width, height = (number(value, place, "a value of bbox") for value in box)
    return [x, y, x + width, y + height]
