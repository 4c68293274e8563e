"""LabelMe and X-AnyLabeling: one file per image, with its `shapes`."""

import math
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from harness.formats import values
from harness.formats.categories import is_chosen
from harness.formats.collector import Collector, collect
from harness.formats.label_file import LabelFile
from harness.formats.parsed import RawBoxes, Request
from harness.formats.shapes import ellipse

_SHAPES = ("rectangle", "polygon", "circle", "rotation", "oriented_rectangle", "quadrilateral")
_CATEGORY = re.compile(rb'"label"\s*:\s*"(?:text|word)"|"description"\s*:\s*"[^"]')


def recognises(file: LabelFile) -> bool:
    return file.has_keys("shapes", "imagePath")


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    """A label is the word's text. In a set with descriptions, or with the label `text`, it is a category."""
    labels_are_categories = bool(request.categories) or any(_CATEGORY.search(file.data) for file in files)
    return collect(files, request, partial(_read_file, labels_are_categories=labels_are_categories))


def _read_file(file: LabelFile, found: Collector, labels_are_categories: bool) -> None:
    document = file.json()
    # LabelMe names the file after the image, and `imagePath` is not kept up when both are renamed.
    found.image(file, document.get("imageWidth"), document.get("imageHeight"))
    found.tag(name for name, is_set in (document.get("flags") or {}).items() if is_set)
    for shape in document["shapes"]:
        label, description = str(shape["label"]), shape.get("description")
        item = {**shape, "attributes": {**(shape.get("flags") or {}), **(shape.get("attributes") or {})}}
        if labels_are_categories:
            word = values.word({"text": description, **item}, label)
        else:
            word = values.word({"text": label, **item})
        if shape.get("shape_type") in _SHAPES or is_chosen(found.request.categories, label):
            found.add(_outline(shape), **word)


def _outline(shape: dict[str, Any]) -> Sequence[float]:
    kind = shape.get("shape_type") or "polygon"
    if kind not in _SHAPES:
        raise ValueError(f"a {kind} can't be read as text; draw a rectangle or a polygon")
    points = values.coordinates(shape["points"])
    if kind == "rectangle":  # Two opposite corners, in the order drawn; or all four.
        xs, ys = points[0::2], points[1::2]
        return min(xs), min(ys), max(xs), max(ys)
    if kind == "circle":
        radius = math.dist(points[:2], points[2:])
        return ellipse(points[:2], (radius, radius))
    return values.polygon(points)
