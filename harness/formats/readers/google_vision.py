"""Google Cloud Vision's text detection, from its REST interface or its Python client."""

import re
from collections.abc import Sequence
from typing import Any

from harness.formats import values
from harness.formats.collector import Collector, collect, only_page
from harness.formats.label_file import LabelFile
from harness.formats.parsed import RawBoxes, Request

_KEYS = re.compile(
    rb'"(?:textAnnotations|text_annotations|fullTextAnnotation|full_text_annotation|responses)"\s*:'
)


def recognises(file: LabelFile) -> bool:
    return bool(_KEYS.search(file.data)) and file.is_json()


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return collect(files, request, _read_file)


def _read_file(file: LabelFile, found: Collector) -> None:
    document = file.json(values.camel_case_keys)
    responses = document.get("responses", [document]) if isinstance(document, dict) else document
    for response in responses or [{}]:
        uri = response.get("context", {}).get("uri")
        if not uri:
            only_page(responses or [{}])
        found.image(uri or file)
        if response.get("error"):
            raise ValueError(f"holds an error, not a result: {response['error']!r:.100}")
        if pages := (response.get("fullTextAnnotation") or {}).get("pages"):
            _add_words(only_page(pages), found)
            continue
        for word in response.get("textAnnotations", [])[1:]:  # The first is all the text as one.
            found.add(_outline(word["boundingPoly"]), word.get("description", ""))


def _add_words(page: dict[str, Any], found: Collector) -> None:
    """Only these have confidences, and only if the request asked for them."""
    paragraphs = [paragraph for block in page.get("blocks", []) for paragraph in block["paragraphs"]]
    words = [word for paragraph in paragraphs for word in paragraph["words"]]
    scored = any(word.get("confidence") for word in words)
    for word in words:
        text = "".join(symbol["text"] for symbol in word["symbols"])
        confidence = values.number(word.get("confidence", 0), "confidence") if scored else None
        found.add(_outline(word["boundingBox"]), text, confidence)


def _outline(polygon: dict[str, Any]) -> list[float]:
    """A coordinate of 0 is left out."""
    return values.polygon([(point.get("x", 0), point.get("y", 0)) for point in polygon["vertices"]])
