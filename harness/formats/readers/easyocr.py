"""What EasyOCR's `readtext` or PaddleOCR 2's `ocr` returned, saved as JSON or printed: one file per image."""

import ast
import re
from collections.abc import Sequence
from typing import Any

from harness.formats import values
from harness.formats.collector import Collector, collect
from harness.formats.label_file import LabelFile
from harness.formats.parsed import RawBoxes, Request

_WORD = re.compile(rb"""[\d)]\s*\]\s*\]\s*,\s*[\[(]?\s*("[^"]*"(?!\s*:)|'|"text"\s*:)""")
"""The end of a word's points, and the start of its text."""
_PRINTED = re.compile(rb"""\]\], \(?'|^\(""", re.M)
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")


def recognises(file: LabelFile) -> bool:
    return file.first_line().startswith((b"[", b"(", b"{")) and bool(_WORD.search(file.data))


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return collect(files, request, _read_file)


def _read_file(file: LabelFile, found: Collector) -> None:
    documents = _documents(file)
    if len(documents) == 1 and isinstance(documents[0], dict) and "boxes" not in documents[0]:
        by_image: list[tuple[str | LabelFile, Any]] = list(documents[0].items())
    else:
        by_image = [(file, documents)]
    for image, results in by_image:
        found.image(image)
        _add(results, found)


def _documents(file: LabelFile) -> list[Any]:
    if (
        file.name.lower().endswith((".json", ".jsonl"))
        or file.has_keys("boxes")
        or not _PRINTED.search(file.data)
    ):
        return file.json_values()
    try:
        lines = _NUMPY_SCALAR.sub(r"\1", file.text()).splitlines()
        return [ast.literal_eval(line.strip()) for line in lines if line.strip()]
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        raise ValueError("expected EasyOCR's results as JSON, or as its command prints them") from None


def _add(results: Any, found: Collector) -> None:
    """They may be wrapped in further lists."""
    if isinstance(results, dict):
        word = values.word({"confidence": results.get("confident"), **results})
        found.add(values.polygon(results["boxes"]), **word)
    elif values.is_word_tuple(results):
        points, word = values.word_of_tuple(results)
        found.add(points, **word)
    elif isinstance(results, list | tuple):
        for each in results:
            _add(each, found)
    elif results is not None:
        raise ValueError(f"expected points, a text and a confidence, not {results!r:.60}")
