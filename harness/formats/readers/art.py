"""ArT and LSVT, labels and results: each image's name, with a list of objects that have `points`."""

import re
from collections.abc import Sequence

from harness.formats import values
from harness.formats.collector import Collector, collect
from harness.formats.label_file import LabelFile
from harness.formats.parsed import RawBoxes, Request

_START = re.compile(rb'[^{\[]{0,99}\{\s*"[^"]*"\s*:\s*\[\s*[{\]]')


def recognises(file: LabelFile) -> bool:
    return bool(_START.match(file.data)) and file.has_keys("points")


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return collect(files, request, _read_file)


def _read_file(file: LabelFile, found: Collector) -> None:
    for name, words in file.json().items():
        found.image(name)
        for word in words:
            found.add_polygon(values.coordinates(word["points"]), **values.word(word))
