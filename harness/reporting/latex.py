"""Tables as LaTeX that fits the page, with no package but booktabs.

Figures keep their natural width, and the columns of text wrap in what is left. Widths are estimated in ems
for the narrowest usual page, that of the `article` class.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from harness.reporting.tables import ABSENT, Bold, Italic, Table, printable

_ESCAPES = str.maketrans(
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
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=[`!?])(?=`)")
"""Between the characters that TeX would join into another, as in a command's `--option`."""
_GAP = 0.4
"""The least space between two columns."""
_WIDEST_LETTER = 1.0
_LEAST_WRAPPED = 9.0
"""Text is hard to read in a narrower column."""


class _Size(NamedTuple):
    command: str
    page_width: float
    """In this size's ems."""
    page_lines: int


_SIZES = (_Size(r"\small", 37.3, 38), _Size(r"\footnotesize", 40.5, 44), _Size(r"\scriptsize", 43.3, 52))


def as_latex(text: str) -> str:
    return _LIGATURE.sub("{}", printable(text).translate(_ESCAPES))


def latex_table(table: Table) -> str:
    """One float, or several if the table would overrun a page."""
    return "\n\n".join(map(_floats, _side_by_side(table)))


def _side_by_side(table: Table) -> list[Table]:
    """A table with too many groups of columns, halved until it fits. Each part repeats the first group."""
    natural = _natural_widths(table)
    if (
        len(table.groups) < 3
        or min(_wrapped_widths(table, natural, _SIZES[-1]).values(), default=math.inf) >= _LEAST_WRAPPED
    ):
        return [table]
    names, *groups = table.groups
    parts, start = [], names[1]
    for half in groups[: len(groups) // 2], groups[len(groups) // 2 :]:
        end = start + sum(span for _, span in half)
        part = table.with_columns([*range(names[1]), *range(start, end)])
        parts += _side_by_side(_without_blank_rows(replace(part, groups=[names, *half])))
        start = end
    return parts


def _without_blank_rows(table: Table) -> Table:
    rows: list[Sequence[str]] = []
    sections = {}
    for number, row in enumerate(table.rows):
        if number in table.sections:
            sections[len(rows)] = table.sections[number]
        if any(cell != ABSENT for cell in row[1:]):
            rows.append(row)
    return replace(table, rows=rows, sections=sections)


def _floats(table: Table) -> str:
    natural = _natural_widths(table)
    size = next((size for size in _SIZES if _fits(table, natural, size)), _SIZES[-1])
    wrapped = _wrapped_widths(table, natural, size)
    pages = list(_pages(table, wrapped, size))
    floats = []
    for rows in pages:
        title = table.title if rows is pages[0] else f"{table.title} (continued)"
        lines = [r"\begin{table*}", rf"\caption{{{as_latex(title)}.}}", rf"\smallskip{size.command}"]
        if rows:
            lines += _tabular(table, rows, wrapped, size)
        if table.notes and rows is pages[-1]:
            notes = " ".join(_breakable(note, size.page_width) for note in table.notes)
            lines.append(rf"\par\smallskip{{\raggedright {notes}\par}}")
        floats.append("\n".join([*lines, r"\end{table*}"]))
    return "\n\n".join(floats)


def _width(text: str) -> float:
    """A little over what Computer Modern takes."""
    narrow = len(re.findall(r"[ .,:()\-il]", text))
    wide = len(re.findall(r"[A-Zmw%=+#&@<>]", text))
    plain = 0.33 * narrow + 0.85 * wide + 0.51 * (len(text) - narrow - wide)
    return plain * 1.15 if isinstance(text, Bold) else plain


def _natural_widths(table: Table) -> list[float]:
    """A header is stacked word by word where that makes its column narrower."""
    return [
        max(map(_width, [*title.split(), *(row[column] for row in table.rows)]), default=0)
        for column, title in enumerate(table.header)
    ]


def _fits(table: Table, natural: Sequence[float], size: _Size) -> bool:
    wrapped = _wrapped_widths(table, natural, size)
    return all(width >= _LEAST_WRAPPED for width in wrapped.values())


def _wrapped_widths(table: Table, natural: Sequence[float], size: _Size) -> dict[int, float]:
    """The columns of text that must wrap, each with its width. The narrower ones are served first."""
    texts = [column for column, side in enumerate(table.align) if side == "l"]
    figures = sum(width for column, width in enumerate(natural) if column not in texts)
    room = size.page_width - figures - _GAP * (len(natural) - 1)
    texts.sort(key=lambda column: natural[column])
    while texts and natural[texts[0]] <= room / len(texts):
        room -= natural[texts.pop(0)]
    return {column: max(room / len(texts), 2 * _WIDEST_LETTER) for column in texts}


def _pages(table: Table, wrapped: dict[int, float], size: _Size) -> Iterator[list[int]]:
    """The numbers of the rows on each page."""
    notes = math.ceil(_width(" ".join(table.notes)) / size.page_width)
    rows: list[int] = []
    used = notes
    for number, row in enumerate(table.rows):
        # A ragged line is about two thirds full.
        lines = max((_width(row[column]) / width for column, width in wrapped.items()), default=1)
        height = math.ceil(1.5 * lines) if lines > 1 else 1
        if rows and used + height > size.page_lines:
            yield rows
            rows, used = [], notes
        rows.append(number)
        used += height
    yield rows


def _tabular(table: Table, rows: Sequence[int], wrapped: dict[int, float], size: _Size) -> list[str]:
    columns = "".join(
        rf"p{{{wrapped[column] / size.page_width:.3f}\textwidth}}" if column in wrapped else side
        for column, side in enumerate(table.align)
    )
    lines = [
        rf"\setlength{{\tabcolsep}}{{{_GAP / 2}em}}",
        rf"\begin{{tabular*}}{{\textwidth}}{{@{{\extracolsep{{\fill}}}}{columns}@{{}}}}",
        r"\toprule",
        *_group_lines(table),
        _row([_header_cell(table, column, wrapped) for column in range(len(table.header))]),
    ]
    for number in rows:
        if number == rows[0] or number in table.sections:
            lines.append(r"\midrule")
        if number in table.sections:
            heading = rf"\textit{{{as_latex(table.sections[number])}}}"
            lines.append(_row([rf"\multicolumn{{{len(table.header)}}}{{@{{}}l}}{{{heading}}}"]))
        lines.append(
            _row([_cell(cell, wrapped.get(column)) for column, cell in enumerate(table.rows[number])])
        )
    return [*lines, r"\bottomrule", r"\end{tabular*}"]


def _group_lines(table: Table) -> list[str]:
    natural = _natural_widths(table)
    cells, rules, start = [], [], 0
    for title, span in table.groups:
        width = sum(natural[start : start + span]) + _GAP * (span - 1)
        if title:
            box = rf"\parbox[b]{{{width:.1f}em}}{{\centering {_breakable(title, width)}\strut}}"
            cells.append(rf"\multicolumn{{{span}}}{{c@{{}}}}{{{box}}}")
            rules.append(rf"\cmidrule(l{{{_GAP}em}}){{{start + 1}-{start + span}}}")
        else:
            cells += [""] * span
        start += span
    return [_row(cells), "".join(rules)] if cells else []


def _header_cell(table: Table, column: int, wrapped: dict[int, float]) -> str:
    title = table.header[column]
    width = _natural_widths(table)[column]
    if column in wrapped or _width(title) <= width:
        return _cell(title, wrapped.get(column))
    lines: list[str] = []
    for word in title.split():
        if lines and _width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    stacked = r"\\".join(map(as_latex, lines))
    return rf"\shortstack[{table.align[column]}]{{{stacked}}}"


def _cell(text: str, wrapped_width: float | None) -> str:
    content = _breakable(text, wrapped_width) if wrapped_width else as_latex(text)
    if isinstance(text, Bold):
        content = rf"\textbf{{{content}}}"
    if isinstance(text, Italic):
        content = rf"\textit{{{content}}}"
    return rf"\raggedright {content}" if wrapped_width else content


def _breakable(text: str, width: float) -> str:
    """A word too wide for its line may break after punctuation, or anywhere if that is not enough."""
    words = []
    for word in printable(text).split(" "):
        pieces = []
        for piece in re.split(r"(?<=[_:/=])(?=.)", word) if _width(word) > width else [word]:
            pieces += list(piece) if _width(piece) > width else [piece]
        words.append(r"\allowbreak{}".join(map(as_latex, pieces)))
    return " ".join(words)


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \tabularnewline"
