"""PaddleOCR's label and result files: on each line an image's path, a tab, and a JSON list of boxes."""

import re
from collections.abc import Sequence

from harness.formats import values
from harness.formats.collector import Collector, collect
from harness.formats.label_file import LabelFile, parse_json
from harness.formats.parsed import RawBoxes, Request

_LINE = re.compile(r'(.*?\S)\s++("?\[\s*+[{\[\]].*)')
_START = re.compile(rb'\s*+[^\n\r]{0,1000}?\S(?:\t"?\[|\s++\[\s*+(?:\]\s*$|\{\s*+"))', re.M)
_NUMBERS_FIRST = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:[-+.0-9]++[,;\s]++){4}")


def recognises(file: LabelFile) -> bool:
    if b"[" not in file.data or file.name.lower().endswith((".json", ".jsonl")):
        return False
    return bool(_START.match(file.data)) and not _NUMBERS_FIRST.match(file.data)


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return collect(files, request, _read_file)


def _read_file(file: LabelFile, found: Collector) -> None:
    for number, line in enumerate(file.text().split("\n"), 1):
        if not line.strip():
            continue
        found.at("line", number)
        if not (parts := _LINE.fullmatch(line.strip().removeprefix("\ufeff"))):
            raise ValueError("expected an image's path, a tab, and a JSON list of boxes")
        path, boxes = parts.groups()
        if boxes.startswith('"'):  # As pandas and spreadsheets write it.
            path, boxes = path.strip('"'), boxes[1:-1].replace('""', '"')
        found.image(path)
        for item in parse_json(boxes, str(file), number):
            if isinstance(item, list):  # A bare outline, with no text.
                found.add(values.polygon(item))
                continue
            word = values.word(item)
            word["ignore"] |= word["text"] == "*"  # As in PaddleOCR's own loader.
            found.add_polygon(values.coordinates(item["points"]), **word)
