"""Splits all the lines of a set of text files into their leading numbers and the rest, in one pass."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from harness.boxes import Boxes, BoxesByImage, Flags, Floats, Indices, offsets
from harness.errors import InputError
from harness.formats.label_file import LabelFile
from harness.formats.names import id_of_label_file, refuse_repeats
from harness.formats.parsed import RawBoxes, too_many_boxes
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
COMMA = _OTHER_SEPARATORS[0][1]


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
    def split(cls, files: Sequence[LabelFile]) -> "Lines":
        source, names = files[0].source, [file.name for file in files]

        def describe_file(index: int) -> str:
            return source.describe(names[index])

        texts = [file.text().rstrip("\n") for file in files]
        lengths = [text.count("\n") + 1 for text in texts]
        if max(lengths) > 2 * limits.MAX_BOXES_PER_IMAGE:  # Leaves room for a blank line after each box.
            raise too_many_boxes(describe_file(lengths.index(max(lengths))))
        if sum(lengths) > limits.MAX_LINES:
            where = describe_file(int(np.searchsorted(np.cumsum(lengths), limits.MAX_LINES, side="right")))
            raise InputError(f"{where}: over the limit of {limits.MAX_LINES:,} lines in a set of files")
        pieces = _COMMA_LINE.split("\n".join(texts).replace("\ufeff", ""))
        heads, rests = pieces[1::3], pieces[2::3]
        del pieces, texts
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
        places = Places(np.arange(len(heads)), np.cumsum([0, *lengths]), describe_file)
        lines = cls(heads, rests, numbers, originals, places)
        return lines if filled.all() else lines.where(filled)

    def __len__(self) -> int:
        return len(self.heads)

    def where(self, keep: Flags) -> "Lines":
        chosen = keep.tolist()
        return Lines(
            list(compress(self.heads, chosen)),
            list(compress(self.rests, chosen)),
            self.numbers[keep],
            self.originals,
            replace(self.place, rows=self.place.rows[keep]),
        )

    @cached_property
    def has_words(self) -> Flags:
        """Which lines go on after their numbers."""
        return np.array([bool(rest.strip(", \t")) for rest in self.rests], dtype=bool)

    @cached_property
    def values(self) -> tuple[Floats, Indices]:
        """Every leading number, and where each line's first is."""
        blocks = [_parsed(self.heads[first : first + _BLOCK]) for first in range(0, len(self), _BLOCK)]
        return np.concatenate([np.empty(0), *blocks]), offsets(self.numbers)[:-1]

    def leading(self, widths: Indices) -> Floats:
        """The first so many numbers of each line, end to end."""
        values, _ = self.values
        runs = np.column_stack([widths, self.numbers - widths]).ravel()
        return values[np.repeat(np.tile([True, False], len(self)), runs)]

    def column(self, positions: int | Indices) -> Floats:
        """One of the leading numbers of each line."""
        values, firsts = self.values
        return values[firsts + positions]

    def after(self, index: int, fields: int) -> str:
        """A line as it was written, from this many fields on."""
        line, separator = self.heads[index] + self.rests[index], COMMA
        if self.originals:
            line, separator = self.originals.get(int(self.place.rows[index]), (line, separator))
        return "".join(separator.split(line, maxsplit=fields)[fields:]) if fields else line

    def tails(self, widths: Indices) -> list[str]:
        """What follows this many fields of each line."""
        tails, fields = list(self.rests), widths.tolist()
        for index in np.flatnonzero(self.numbers > widths).tolist():
            tails[index] = self.after(index, fields[index])
        return tails

    def separator(self, index: int) -> re.Pattern[str]:
        if not self.originals:
            return COMMA
        return self.originals.get(int(self.place.rows[index]), ("", COMMA))[1]

    def require(self, count: int, shape: str) -> None:
        """That every line begins with at least this many numbers."""
        short = self.numbers < count
        if not short.any():
            return
        index = int(short.argmax())
        line, found = self.after(index, 0), int(self.numbers[index])
        if "\0" in line:
            raise InputError(f"{self.place(index)}: not UTF-8 text (UTF-16?); save the file as UTF-8")
        if found == 0 and not re.search(r"(?<!\w)\d", line):
            cause = "is not a box; remove any title, header or comment"
        elif re.match(r'(?:[^"]*[;\t"])?[-\d.\s]*\d[,\s]\d+(?:\.\d+)?[;\t"]', line[:200]):
            cause = "has a number with a comma or a space in it; write numbers as 1260.5"
        else:
            noun = "number" if found == 1 else "numbers"
            cause = f"begins with {found} {noun}, and {shape} needs {count}"
        raise self.error(index, cause)

    def raw_boxes(self, files: Sequence[LabelFile], boxes: Boxes, warnings: Sequence[str] = ()) -> RawBoxes:
        """With one box per line, and one image per file."""
        names = [file.name for file in files]
        ids = list(map(id_of_label_file, names))
        refuse_repeats(ids, names, str(files[0].source), "files")
        return RawBoxes(BoxesByImage(ids, boxes, offsets(self.place.per_file())), self.place, warnings)

    def error(self, index: int, cause: str) -> InputError:
        line = self.after(index, 0)
        excerpt = line if len(line) <= 60 else f"{line[:57]}..."
        return InputError(f"{self.place(index)}: {excerpt!r} {cause}")


def _parsed(heads: Sequence[str]) -> Floats:
    joined = ",".join([head.removesuffix(",") for head in heads]).replace("\xa0", " ")
    whole = not any(mark in joined for mark in ".eEnN")  # Integers parse several times faster.
    return np.fromstring(joined, np.int64 if whole else np.float64, sep=",")
