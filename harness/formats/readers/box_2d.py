"""A vision-language model's answer, one file per image: a JSON list of boxes, perhaps in a Markdown block.

Gemini's `box_2d` is top, left, bottom, right, from 0 to 1000. Qwen's `bbox_2d` is left, top, right, bottom.
"""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from harness.formats import values
from harness.formats.collector import Collector, collect
from harness.formats.columns import Columns
from harness.formats.label_file import LabelFile, parse_json
from harness.formats.names import IMAGE_SUFFIXES
from harness.formats.parsed import RawBoxes, Request

_FENCED = re.compile(r"```(?:json)?(.*?)(?:```|\Z)", re.S)


def recognises(file: LabelFile) -> bool:
    return b'"box_2d"' in file.data


def recognises_x_first(file: LabelFile) -> bool:
    return b'"bbox_2d"' in file.data


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    columns = request.columns or Columns.parse("y1,x1,y2,x2")
    return collect(files, request, partial(_read_file, key="box_2d", columns=columns))


def read_x_first(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    columns = request.columns or Columns.parse("x1,y1,x2,y2")
    return collect(files, request, partial(_read_file, key="bbox_2d", columns=columns))


def _read_file(file: LabelFile, found: Collector, key: str, columns: Columns) -> None:
    text = file.text()
    if not file.is_json() and (block := _FENCED.search(text)):
        document = parse_json(block[1], str(file), text.count("\n", 0, block.start()) + 1)
    else:
        document = file.json() if text.strip() else []
    named = (
        isinstance(document, dict)
        and document
        and all(name.lower().endswith(IMAGE_SUFFIXES) for name in document)
    )
    for image, answer in document.items() if named else [(file, document)]:
        found.image(image)
        for item in _items(answer, key):
            outline = columns.outline(values.four_numbers(item[key], key))
            word = values.word(item)
            word["text"] = word["text"] or str(item.get("label") or "")
            found.add(outline, **word)


def _items(answer: Any, key: str) -> Any:
    """A response schema often wraps the list in an object."""
    if not isinstance(answer, dict):
        return answer or []
    if key in answer:
        return [answer]
    lists = [value for value in answer.values() if isinstance(value, list)]
    if answer and len(lists) != 1:
        raise ValueError(f"expected one list of objects with `{key}`")
    return lists[0] if lists else []
