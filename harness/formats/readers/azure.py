"""The words of Azure's Image Analysis 4.0, Read 3.x and Document Intelligence."""

import re
from collections.abc import Sequence

from harness.formats import values
from harness.formats.collector import Collector, collect, only_page
from harness.formats.label_file import LabelFile
from harness.formats.parsed import RawBoxes, Request

_KEYS = re.compile(rb'"(?:analyzeResult|analyze_result|readResults?|read_results?|boundingPolygon)"\s*:')


def recognises(file: LabelFile) -> bool:
    return file.is_json() and (bool(_KEYS.search(file.data)) or file.has_keys("pages", "unit"))


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return collect(files, request, _read_file)


def _read_file(file: LabelFile, found: Collector) -> None:
    document = file.json(values.camel_case_keys)
    if isinstance(document, list):  # Vision Studio shows only the blocks.
        document = {"blocks": document}
    if document.get("status", "succeeded").lower() != "succeeded" or document.get("error"):
        raise ValueError("holds no result: the analysis had failed or was not finished")
    result = document.get("analyzeResult") or document.get("readResult") or document
    if "blocks" in result:
        page = document.get("metadata", {})
        lines = [line for block in result["blocks"] for line in block["lines"]]
    else:
        page = only_page(result["readResults"] if "readResults" in result else result["pages"])
        lines = [page] if "words" in page else page.get("lines", [])
    if page.get("unit", "pixel") != "pixel":
        raise ValueError(f"is measured by the {page['unit']}, as a PDF is; send the image itself")
    found.image(file, page.get("width"), page.get("height"))
    for line in lines:
        for word in line["words"]:
            points = word.get("boundingPolygon") or word.get("boundingBox") or word["polygon"]
            if isinstance(points[0], dict):
                points = [(point["x"], point["y"]) for point in points]
            found.add(values.polygon(points), **values.word({"text": word.get("content"), **word}))
