"""PaddleOCR's label and result files: on each line an image's path, a tab, and a JSON list of boxes."""

import re

from harness.errors import InputError
from harness.formats.entries import Entries, Entry, json_entry, parse_json, polygon

_LINE = re.compile(r'(.*?\S)\s++("?\[\s*+[{\[\]].*)')
_START = re.compile(rb'\s*+[^\n\r]{0,1000}?\S(?:\t"?\[|\s++\[\s*+(?:\]\s*$|\{\s*+"))', re.M)
_NUMBERS_FIRST = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:[-+.0-9]++[,;\s]++){4}")


def looks_like_paddle(data: bytes) -> bool:
    return b"[" in data and bool(_START.match(data)) and not _NUMBERS_FIRST.match(data)


def read_paddle(data: bytes, where: str, entries: Entries) -> None:
    for line_number, raw in enumerate(data.splitlines(), 1):
        if not (line := raw.decode("utf-8-sig", errors="replace").strip()):
            continue
        place = f"{where}, line {line_number}"
        if not (parts := _LINE.fullmatch(line)):
            raise InputError(f"{place}: expected an image's path, a tab, and a JSON list of boxes")
        path, boxes = parts.groups()
        if boxes.startswith('"'):  # As pandas and spreadsheets write it.
            path, boxes = path.strip('"'), boxes[1:-1].replace('""', '"')
        entries.add_image(path, [_entry(item, place) for item in parse_json(boxes, where, line_number)])


def _entry(item: object, place: str) -> Entry:
    if isinstance(item, list):  # A bare outline, with no text.
        return Entry(place, polygon(item, place))
    if not isinstance(item, dict) or "points" not in item:
        raise InputError(f"{place}: each box needs `points`")
    # PaddleOCR's own loader ignores `*` as well as `###`.
    return json_entry(item, place, polygon(item["points"], place), ignored=item.get("transcription") == "*")
