"""COCO-Text and TextOCR: COCO's layout, with `imgs` and `anns` as dictionaries."""

from collections.abc import Sequence
from typing import Any

from harness.formats.collector import Collector
from harness.formats.label_file import LabelFile
from harness.formats.parsed import RawBoxes, Request
from harness.formats.readers import coco


def recognises(file: LabelFile) -> bool:
    return file.has_keys("imgs", "anns")


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return coco.Document("imgs", "anns", _add_annotation).read(files, request)


def _add_annotation(item: dict[str, Any], found: Collector) -> bool:
    item["segmentation"] = item.get("points") or item.get("mask") or item.get("polygon")
    if "points" in item and item.get("utf8_string") == ".":  # TextOCR's mark.
        item["legibility"] = "illegible"
    if "class" in item:
        item["handwritten"] = item["class"] == "handwritten"
    return coco.add_annotation(item, found)
