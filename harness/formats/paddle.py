"""PaddleOCR's label and result files: on each line an image's path, a tab, and a JSON list of boxes."""

import re

from harness.errors import InputError
from harness.formats.entries import Entries, Entry, json_entry, parse_json, polygon

_LINE = re.compile(r"(.*?\S)\s++(\[\s*+[{\]].*)")
_START = re.compile(rb'\s*+[^\n\r]{1,1000}?\S(?:\t\[|\s++\[\s*+(?:\]\s*$|\{\s*+"))', re.M)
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
        entries.add_image(
            parts[1], [_entry(item, place) for item in parse_json(parts[2], where, line_number)]
        )


def _entry(item: object, place: str) -> Entry:
    if not isinstance(item, dict) or "points" not in item:
        raise InputError(f"{place}: each box needs `points`")
    # PaddleOCR's own loader ignores `*` as well as `###`.
    ignored = item.get("transcription") == "*"
    points = item["points"]
    if isinstance(points, list) and len(points) == 2:
        return json_entry(item, place, polygon([*points, points[0]], place)[:4], ignored=ignored)
    return json_entry(item, place, polygon(points, place), ignored=ignored)
