"""The words of Amazon Textract, or of Rekognition's `DetectText`, in fractions of the image."""

from collections.abc import Sequence
from typing import Any

from harness.formats import values
from harness.formats.collector import Collector, collect, only_page
from harness.formats.label_file import LabelFile
from harness.formats.parsed import RawBoxes, Request


def recognises(file: LabelFile) -> bool:
    return file.has_keys("Blocks") or file.has_keys("TextDetections")


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return collect(files, request, _read_file)


def _read_file(file: LabelFile, found: Collector) -> None:
    found.image(file)
    document = file.json()
    responses = document if isinstance(document, list) else [document]
    blocks = [block for response in responses for block in _blocks(response)]
    only_page(list({block.get("Page", 1) for block in blocks}) or [1])
    kinds = [block.get("Type") or block["BlockType"] for block in blocks]
    if "LINE" in kinds and "WORD" not in kinds:
        raise ValueError("has lines but no words; save the whole response")
    for block, kind in zip(blocks, kinds, strict=True):
        if kind == "WORD":
            text = block.get("Text", block.get("DetectedText", ""))
            percent = values.number(block["Confidence"], "Confidence")
            found.add(_outline(block["Geometry"]), text, percent / 100)


def _blocks(response: dict[str, Any]) -> Any:
    if "TextDetections" in response:
        return response["TextDetections"]
    return response["Blocks"] if response else []


def _outline(geometry: dict[str, Any]) -> Sequence[float]:
    if points := geometry.get("Polygon"):
        return values.polygon([(point["X"], point["Y"]) for point in points])
    left, top, width, height = values.numbers(geometry["BoundingBox"], "Left", "Top", "Width", "Height")
    return left, top, left + width, top + height
