"""docTR's `export()`: `pages` > `blocks` > `lines` > `words`, in fractions of the page."""

from collections.abc import Sequence

from harness.formats import values
from harness.formats.collector import Collector, collect, only_page
from harness.formats.label_file import LabelFile
from harness.formats.parsed import RawBoxes, Request


def recognises(file: LabelFile) -> bool:
    return file.has_keys("dimensions", "blocks")


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return collect(files, request, _read_file)


def _read_file(file: LabelFile, found: Collector) -> None:
    document = file.json()
    if not document:
        found.image(file)
        return
    page = only_page(document.get("pages", [document]))
    height, width = page["dimensions"]
    found.image(file, width, height)
    for block in page["blocks"]:
        for line in block["lines"]:
            for word in line["words"]:
                # Two corners, or four points with `assume_straight_pages=False`.
                outline = values.coordinates(word["geometry"])
                outline = outline if len(outline) == 4 else values.polygon(outline)
                found.add(outline, str(word["value"]), values.word(word)["confidence"])
