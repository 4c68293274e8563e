"""The words in Tesseract's TSV: one file per image."""

import re
from collections.abc import Sequence

from harness.formats import values
from harness.formats.collector import Collector, collect
from harness.formats.label_file import LabelFile
from harness.formats.parsed import RawBoxes, Request

_PAGE, _WORD = 1, 5


def recognises(file: LabelFile) -> bool:
    return bool(re.match(rb"level[\t,]page_num", file.first_line()))


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return collect(files, request, _read_file)


def _read_file(file: LabelFile, found: Collector) -> None:
    found.image(file)
    lines = file.text().split("\n")
    header = None
    for number, line in enumerate(lines, 1):
        found.at("line", number)
        if not line.strip():
            continue
        if header is None:
            header = line.strip().split("\t")
            if "conf" not in header:
                raise ValueError("expected Tesseract's header, with tabs between its names")
            continue
        row = dict(zip(header, line.split("\t"), strict=False))
        level, page, left, top, width, height = values.numbers(
            row, "level", "page_num", "left", "top", "width", "height"
        )
        if page != 1:
            raise ValueError("holds several pages; save one file per image, named after it")
        if level == _PAGE:
            found.size(width, height)
        elif level == _WORD and row.get("text", "").strip():  # A blank word is a picture or a rule.
            edges = left, top, left + width - 1, top + height - 1
            found.add(edges, row["text"], values.number(row.get("conf"), "conf") / 100)
