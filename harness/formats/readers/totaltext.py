"""Total-Text's own labels: `x: [[...]], y: [[...]], ornt: [u'c'], transcriptions: [u'word']`."""

import re
from collections.abc import Sequence

from harness.formats import values
from harness.formats.collector import Collector, collect
from harness.formats.label_file import LabelFile
from harness.formats.parsed import RawBoxes, Request

_START = re.compile(r"^(?=[ \t]*x:)", re.M)
_ENTRY = re.compile(
    r"x:\s*\[+(?P<x>[^\]]*)\]+,\s*y:\s*\[+(?P<y>[^\]]*)\]+,\s*"
    r"ornt:\s*\[(?P<orientation>[^\]]*)\],\s*transcriptions:\s*\[(?P<text>.*?)\]?",
    re.S,
)
_ORIENTATIONS = {"c": "curved", "h": "horizontal", "m": "multi-oriented", "v": "vertical", "#": ""}


def recognises(file: LabelFile) -> bool:
    return bool(re.match(rb"x:\s*\[", file.first_line()))


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return collect(files, request, _read_file)


def _read_file(file: LabelFile, found: Collector) -> None:
    found.image(file)
    line = 1
    for entry in _START.split(file.text()):  # Long entries are wrapped over several lines.
        found.at("line", line)
        line += entry.count("\n")
        if entry.strip():
            _add(entry.strip(), found)


def _add(entry: str, found: Collector) -> None:
    if not (parts := _ENTRY.fullmatch(entry)):
        raise ValueError(f"expected x, y, ornt and transcriptions, not {entry!r:.60}")
    xs, ys = (parts[axis].replace(",", " ").split() for axis in "xy")
    if len(xs) != len(ys) or not xs:
        raise ValueError(f"has {len(xs)} values of x and {len(ys)} of y")
    points = values.coordinates(list(zip(xs, ys, strict=True)))
    orientation, text = _string(parts["orientation"]), _string(parts["text"])
    # The data set's script goes by the orientation alone, but a few entries have none.
    ignore = orientation == "#" or (not orientation and text == "#")
    if len(points) < 6 and not ignore:
        points += points[-2:] * 2  # It still counts as a word, which nothing can match.
    attributes = {"orientation": _ORIENTATIONS.get(orientation, orientation)}
    found.add_polygon(points, text=text, ignore=ignore, attributes=attributes)


def _string(written: str) -> str:
    """From Python 2's way to print it."""
    if not (quoted := re.fullmatch(r"""u?(['"])(.*)\1""", written.strip(), re.S)):
        return written.strip()
    return quoted[2].encode("latin-1", "backslashreplace").decode("unicode_escape")
