"""Tables for terminals, Markdown, HTML, LaTeX and CSV. Cells are plain text, and stay so in each format."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import zip_longest
from typing import Any

STYLE = """
.sheet { margin: 0 0 .8rem; overflow-x: auto; }
.sheet h3 { font-size: 1.05rem; font-weight: 600; margin: 0 0 .4rem; padding: 0; }
.sheet table { border-collapse: collapse; width: 100%; font-size: .9rem; font-variant-numeric: tabular-nums; }
.sheet th, .sheet td { padding: .3rem .6rem; text-align: left; border-bottom: 1px solid #8883; }
.sheet th { font-weight: 600; border-bottom: 2px solid #8886; }
.sheet .figure { text-align: right; white-space: nowrap; }
.sheet .figure + :not(.figure) { padding-left: 1.8rem; }
.sheet tbody tr:hover { background: #8881; }
.sheet p { font-size: .85rem; opacity: .75; margin: .3rem 0 0; }
"""

# Markup characters; then emphasis, emoji codes and bare links, which need more than one character.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//|[\w+-]+:)|(?<=www)\.", re.I)
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: "{" + character + "}" for character in "[]*"}  # After `\\` they would be its options.
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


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


def as_latex(text: str) -> str:
    return printable(text).translate(_LATEX)


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        # Where the list separator is a semicolon, a cell starts after each one.
        return re.sub(r"(^|;)(?=[\s\"]*[=+\-@])", r"\1'", printable(value))

    text = io.StringIO()
    writer = csv.DictWriter(text, list({key: 0 for row in rows for key in row}), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: cell(value) for key, value in row.items()} for row in rows)
    return text.getvalue()


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    """`l` or `r` for each column."""
    notes: Sequence[str] = ()

    def without_empty_columns(self) -> "Table":
        kept = [column for column in range(len(self.header)) if any(row[column] for row in self.rows)]
        header, align, *rows = ([row[each] for each in kept] for row in (self.header, self.align, *self.rows))
        return Table(self.title, header, rows, "".join(align), self.notes)

    def text(self) -> str:
        grid = aligned([self.header, *self.rows], self.align) if self.rows else ""
        return "\n".join(filter(None, [printable(self.title), grid, *map(printable, self.notes)]))

    def markdown(self) -> str:
        rule = [":--" if side == "l" else "--:" for side in self.align]
        rows = [map(as_markdown, self.header), rule, *(map(as_markdown, row) for row in self.rows)]
        grid = "\n".join(f"| {' | '.join(row)} |" for row in rows if self.rows)
        title = self.title and f"**{as_markdown(self.title.strip())}**"
        return "\n\n".join(filter(None, [title, grid, " ".join(map(as_markdown, self.notes))]))

    def html(self) -> str:
        """Styled by `STYLE`."""

        def line(tag: str, row: Sequence[str]) -> str:
            classes = (' class="figure"' if side == "r" else "" for side in self.align)
            cells = (f"<{tag}{kind}>{as_html(cell)}</{tag}>" for kind, cell in zip(classes, row, strict=True))
            return f"<tr>{''.join(cells)}</tr>\n"

        body = "".join(line("td", row) for row in self.rows)
        grid = body and f"<table><thead>{line('th', self.header)}</thead><tbody>{body}</tbody></table>"
        title = self.title and f"<h3>{as_html(self.title)}</h3>"
        notes = "".join(f"<p>{as_html(note)}</p>" for note in self.notes)
        return f'<div class="sheet">{title}{grid}{notes}</div>'

    def latex(self) -> str:
        """Needs the package booktabs."""
        header, *rows = (" & ".join(map(as_latex, row)) + r" \\" for row in (self.header, *self.rows))
        caption = as_latex(" ".join([f"{self.title}.", *self.notes]))
        start = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
        grid = [rf"\begin{{tabular}}{{{self.align}}}", r"\toprule", header, r"\midrule", *rows]
        return "\n".join(
            [*start, *([*grid, r"\bottomrule", r"\end{tabular}"] if rows else []), r"\end{table}"]
        )
