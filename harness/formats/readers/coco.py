"""COCO JSON: a whole data set, or the plain list that COCO calls a results file."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import replace
from sys import intern
from typing import Any

from harness.boxes import DONT_CARE
from harness.errors import InputError
from harness.formats import values
from harness.formats.collector import Collector, collect
from harness.formats.label_file import LabelFile
from harness.formats.masks import coco_run_lengths, mask_outline, outline_of_parts
from harness.formats.parsed import RawBoxes, Request
from harness.formats.shapes import bezier, rectangle

AddAnnotation = Callable[[dict[str, Any], Collector], bool]
"""Gives False if it left the annotation out."""
_TAKEN = object()
_SHAPE_KEYS = {"bbox", "segmentation", "polys", "bezier_pts"}
_ABCNET_ALPHABET = "".join(map(chr, range(32, 127))) + "□"
"""ABCNet's labels number these characters; the last is any other, and the next number pads."""


def recognises(file: LabelFile) -> bool:
    return file.has_keys("image_id") or file.has_keys("images", "annotations")


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return Document("images", "annotations", add_annotation).read(files, request)


class Document:
    """Takes each annotation as soon as it is parsed, so that a large file is never held as objects."""

    def __init__(self, images_key: str, annotations_key: str, add: AddAnnotation) -> None:
        self.images_key, self.annotations_key, self.add = images_key, annotations_key, add
        self.positions: dict[str, int] = {}
        self.category_names: dict[str, str] = {}
        self.numbered = False

    def read(self, files: Sequence[LabelFile], request: Request) -> RawBoxes:
        raw = collect(files, request, self._read_file)
        numbers = dict(zip(self.positions, raw.boxes.ids, strict=True))
        return replace(raw, numbers=numbers, numbered=self.numbered, category_names=self.category_names)

    def _read_file(self, file: LabelFile, found: Collector) -> None:
        image_ids: list[str] = []
        count = 0

        def take(item: dict[str, Any]) -> object:
            nonlocal count
            is_image = "file_name" in item and not item.keys() & _SHAPE_KEYS
            if "image_id" not in item or is_image:
                return item
            count += 1
            found.at("annotation", count)
            if self.add(item, found):
                image_ids.append(_key(item["image_id"]))
            return _TAKEN

        document = file.json(take)
        found.open(file)
        self.numbered = isinstance(document, list)
        annotations = document if self.numbered else document[self.annotations_key]
        for position, item in enumerate(_listed(annotations), 1):
            if item is not _TAKEN:
                found.at("annotation", position)
                raise KeyError("image_id")
        if self.numbered:
            self._add_images([{"id": key} for key in dict.fromkeys(image_ids)], found)
        else:
            self.category_names = {
                _key(each["id"]): str(each.get("name", each["id"]))
                for each in document.get("categories") or ()
            }
            self._add_images(_listed(document[self.images_key]), found)
        for index, key in enumerate(image_ids):
            if key not in self.positions:
                raise InputError(f"{found.place_of(index)}: no image has the id {key}")
        found.owners = array("q", map(self.positions.__getitem__, image_ids))

    def _add_images(self, images: Sequence[Any], found: Collector) -> None:
        for position, image in enumerate(images):
            found.at("image", position + 1)
            if (key := _key(image["id"])) in self.positions:
                raise ValueError(f"a second image has the id {key}")
            self.positions[key] = position
            found.image(str(image.get("file_name") or key), image.get("width"), image.get("height"))
            if isinstance(extra := image.get("extra"), dict):  # Roboflow's.
                found.tag(extra.get("user_tags", ()))
            if "set" in image:
                found.tag([image["set"]])


def add_annotation(item: dict[str, Any], found: Collector) -> bool:
    category = item.get("category_id")
    shape, custom = item.get("segmentation"), item.get("attributes")
    custom = custom if isinstance(custom, dict) else {}
    if isinstance(shape, dict) and "occluded" in custom:
        item = {**item, "iscrowd": 0}  # CVAT sets it on every mask.
    word = values.word(item, None if category is None else _key(category))
    if points := _polygon(shape) or _polygon(item.get("polys")):
        return found.add_polygon(points, **word)
    if item.get("bezier_pts"):
        word["text"] = word["text"] or _abcnet_text(item.get("rec"))
        word["ignore"] |= word["text"] == DONT_CARE
        return found.add_polygon(bezier(values.coordinates(item["bezier_pts"])), **word)
    degrees = values.number(custom.get("rotation") or item.get("rotation") or 0, "rotation")
    found.add(rectangle(_bounding_box(item.get("bbox"), found.request), degrees), **word)
    return True


def _polygon(shape: Any) -> list[float]:
    """From points, a list of parts or a mask. Empty if there is nothing in it."""
    if not shape or shape == [[]]:
        return []
    if isinstance(shape, dict):
        height, width = shape["size"]
        runs = coco_run_lengths(shape["counts"])
        # They go column by column, so the mask is read on its side.
        return list(mask_outline(runs, height, width)[:, ::-1].ravel()) if any(runs[1::2]) else []
    if not isinstance(shape[0], list) or len(shape[0]) == 2:
        return values.coordinates(shape)
    if len(shape) == 1:
        return values.coordinates(shape[0])
    parts = [part for part in map(values.coordinates, shape) if len(part) >= 6]
    return list(outline_of_parts(parts).ravel()) if parts else []


def _bounding_box(box: Any, request: Request) -> Sequence[float]:
    if request.columns and not request.columns.only_points:
        return request.columns.outline([values.number(value, "a value of bbox") for value in box])
    x, y, width, height = values.four_numbers(box, "bbox")
    return x, y, x + width, y + height


def _abcnet_text(codes: Any) -> str:
    """Empty if they number another alphabet."""
    padding = len(_ABCNET_ALPHABET)
    if not codes or not all(0 <= code <= padding for code in codes):
        return ""
    return "".join(_ABCNET_ALPHABET[code] for code in codes if code != padding)


def _listed(items: Any) -> list[Any]:
    return list(items.values()) if isinstance(items, dict) else list(items)


def _key(value: object) -> str:
    return intern(str(value).removesuffix(".0"))
