"""Splits all the lines of a set of text files into their leading numbers and the rest, in one pass."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from harness.boxes import Flags, Floats, Indices, offsets
from harness.errors import InputError
from harness.formats.parsed import too_many_boxes
from harness.support import limits

NUMBER = r"[-+]?+(?:(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+|(?i:nan|inf(?:inity)?+))"
# The first alternative is there for speed alone.
_COMMA_LINE = re.compile(rf"^((?:[0-9]++,|[ \t\xa0]*+{NUMBER}[ \t\xa0]*+(?:,|$))*+)(.*)", re.M)
_OTHER_SEPARATORS = [
    (
        re.compile(rf'((?:\s*+(?:"{NUMBER}"|{NUMBER})[^\S{separator}]*+(?:{separator}|$))*+)(.*)'),
        re.compile(separator),
    )
    for separator in (",", ";", "\t", r"\|")
] + [(re.compile(rf"\s*+((?:{NUMBER}(?:\s++|$))*+)(.*)"), re.compile(r"\s+"))]
_BLOCK = 20_000
_COMMA = _OTHER_SEPARATORS[0][1]


@dataclass(frozen=True)
class Places:
    """Where each line is. Apart from their text, which can then be freed."""

    rows: Indices
    """The position of each among all lines, blank ones included."""
    file_starts: Indices
    describe_file: Callable[[int], str]

    def __call__(self, index: int) -> str:
        file = int(np.searchsorted(self.file_starts, self.rows[index], side="right")) - 1
        return f"{self.describe_file(file)}, line {self.rows[index] - self.file_starts[file] + 1}"

    def per_file(self) -> Indices:
        return np.diff(np.searchsorted(self.rows, self.file_starts))


@dataclass(frozen=True)
class Lines:
    """The lines that aren't blank."""

    heads: list[str]
    """The numbers that each begins with, between commas."""
    rests: list[str]
    numbers: Indices
    """How many numbers each begins with."""
    originals: dict[int, tuple[str, re.Pattern[str]]]
    """The text and separator of those that had to be rewritten, by `place.rows`."""
    place: Places

    @classmethod
    def split(cls, files: Sequence[bytes], describe_file: Callable[[int], str]) -> "Lines":
        files = [data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").rstrip(b"\n") for data in files]
        lengths = [data.count(b"\n") + 1 for data in files]
        if max(lengths) > 2 * limits.MAX_BOXES_PER_IMAGE:  # Leaves room for a blank line after each box.
            raise too_many_boxes(describe_file(lengths.index(max(lengths))))
        if sum(lengths) > limits.MAX_LINES:
            where = describe_file(int(np.searchsorted(np.cumsum(lengths), limits.MAX_LINES, side="right")))
            raise InputError(f"{where}: over the limit of {limits.MAX_LINES:,} lines in a set of files")
        # Bytes that aren't UTF-8 are replaced, as the competition's scripts do.
        pieces = _COMMA_LINE.split(b"\n".join(files).decode(errors="replace").replace("\ufeff", ""))
        heads, rests = pieces[1::3], pieces[2::3]
        del pieces
        numbers = np.array([head.count(",", 0, -1) + 1 if head else 0 for head in heads], np.intp)
        filled = np.ones(len(heads), dtype=bool)
        originals = {}
        for row in np.flatnonzero(numbers < 4).tolist():
            line = heads[row] + rests[row]
            if not line.strip(' \t\xa0\x1a,;"'):
                filled[row] = False
                continue
            for pattern, separator in _OTHER_SEPARATORS:
                if not separator.search(line):
                    continue
                head, rest = pattern.findall(line)[0]
                if len(fields := re.findall(NUMBER, head)) > numbers[row]:
                    heads[row], rests[row], numbers[row] = ",".join(fields), rest, len(fields)
                    originals[row] = line.lstrip(), separator
        if not filled.all():
            keep = filled.tolist()
            heads, rests = list(compress(heads, keep)), list(compress(rests, keep))
        places = Places(np.flatnonzero(filled), np.cumsum([0, *lengths]), describe_file)
        return cls(heads, rests, numbers[filled], originals, places)

    def __len__(self) -> int:
        return len(self.heads)

    @cached_property
    def has_words(self) -> Flags:
        """Which lines go on after their numbers."""
        return np.array([bool(rest.strip(", \t")) for rest in self.rests], dtype=bool)

    def values(self) -> tuple[Floats, Indices]:
        """Every leading number, and where each line's first is."""
        blocks = [_parsed(self.heads[first : first + _BLOCK]) for first in range(0, len(self), _BLOCK)]
        return np.concatenate([np.empty(0), *blocks]), offsets(self.numbers)[:-1]

    def after(self, index: int, fields: int) -> str:
        """A line as it was written, from this many fields on."""
        plain = self.heads[index] + self.rests[index], _COMMA
        line, separator = self.originals.get(int(self.place.rows[index]), plain)
        return "".join(separator.split(line, maxsplit=fields)[fields:]) if fields else line


def _parsed(heads: Sequence[str]) -> Floats:
    joined = ",".join([head.removesuffix(",") for head in heads]).replace("\xa0", " ")
    whole = not any(mark in joined for mark in ".eEnN")  # Integers parse several times faster.
    return np.fromstring(joined, np.int64 if whole else np.float64, sep=",")
