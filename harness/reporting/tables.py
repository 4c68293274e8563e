"""Tables, and their forms for terminals, Markdown and CSV. Cells are plain text, and stay so in each."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from itertools import zip_longest
from typing import Any

ABSENT = "-"
"""The cell of a figure that there is none of."""

# Markup characters; then emphasis, emoji codes and bare links, which need more than one character.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|[\w+-]+:)|(?<=www)\.", re.I)


def printable(text: str) -> str:
    """On one line, with control characters spelled out."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def out_of(count: int, expected: int) -> str:
    """`231 of 233`, or `233` when none is lacking."""
    return f"{count:,} of {expected:,}" if count < expected else f"{count:,}"


def aligned(rows: Sequence[Sequence[str]], align: str = "l") -> str:
    """Columns for a terminal; those past `align` go to the right. Rich takes too long to import."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip_longest(*cells, fillvalue="")]
    layout = [f"{'<' if side == 'l' else '>'}{width}" for side, width in zip_longest(align, widths)]
    return "\n".join("  ".join(map(format, row, layout)).rstrip() for row in cells)


def as_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def as_html(text: str) -> str:
    return escape(printable(text))


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        # Where the list separator is a semicolon, a cell starts after each one.
        return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", printable(value))

    text = io.StringIO()
    columns = list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: cell(value) for key, value in row.items()} for row in rows)
    return text.getvalue()


class Bold(str):
    """A cell to be set in bold."""


class Italic(str):
    """A cell to be set in italics."""


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    """`l` for each column of text, and `r` for each column of figures."""
    notes: Sequence[str] = ()
    keys: Sequence[str] = ()
    """The id of each row's run or image, for links."""
    groups: Sequence[tuple[str, int]] = ()
    """Titles above the header, each with the number of columns that it spans."""
    sections: Mapping[int, str] = field(default_factory=dict)
    """Headings, by the row that each stands before."""

    def without_empty_columns(self) -> "Table":
        kept = [column for column in range(len(self.header)) if any(row[column] for row in self.rows)]
        return self.with_columns(kept)

    def with_columns(self, kept: Sequence[int]) -> "Table":
        return replace(
            self,
            header=[self.header[column] for column in kept],
            rows=[[row[column] for column in kept] for row in self.rows],
            align="".join(self.align[column] for column in kept),
        )

    def text(self) -> str:
        lines = [self.title]
        if self.rows:
            rows = [list(map(_text_cell, row)) for row in self._rows_with_headings()]
            lines += self._text_grid(rows)
        lines += self.notes
        if any(isinstance(cell, Bold | Italic) for row in self.rows for cell in row):
            lines.append("Here * stands for bold and ~ for italics.")
        return "\n".join(printable(line) for line in lines if line)

    def markdown(self) -> str:
        blocks = [f"**{as_markdown(self.title.strip())}**"] if self.title else []
        if self.rows:
            header = [as_markdown(cell) for cell in self._flat_header()]
            rule = [":--" if side == "l" else "--:" for side in self.align]
            rows = [list(map(_markdown_cell, row)) for row in self._rows_with_headings()]
            blocks.append("\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows]))
        if self.notes:
            blocks.append(" ".join(map(as_markdown, self.notes)))
        return "\n\n".join(blocks)

    def _text_grid(self, rows: Sequence[Sequence[str]]) -> list[str]:
        if not self.groups:
            return aligned([self.header, *rows], self.align).split("\n")
        blocks, align, start = [], "", 0
        for title, span in self.groups:
            part = [row[start : start + span] for row in (self.header, *rows)]
            blocks.append([title, *aligned(part, self.align[start : start + span]).split("\n")])
            align += self.align[start]
            start += span
        return aligned(list(zip(*blocks, strict=True)), align).split("\n")

    def _flat_header(self) -> list[str]:
        """No cell spans columns in Markdown, so a group's title goes in its first column."""
        header, column = list(self.header), 0
        for title, span in self.groups:
            if title:
                header[column] = f"{title}: {header[column]}"
            column += span
        return header

    def _rows_with_headings(self) -> list[Sequence[str]]:
        rows: list[Sequence[str]] = []
        for number, row in enumerate(self.rows):
            if number in self.sections:
                rows.append([f"{self.sections[number]}:", *[""] * (len(row) - 1)])
            rows.append(row)
        return rows


def _text_cell(cell: str) -> str:
    if isinstance(cell, Bold):
        return f"*{cell}"
    return f"~{cell}" if isinstance(cell, Italic) else cell


def _markdown_cell(cell: str) -> str:
    if isinstance(cell, Bold):
        return f"**{as_markdown(cell)}**"
    return f"*{as_markdown(cell)}*" if isinstance(cell, Italic) else as_markdown(cell)
