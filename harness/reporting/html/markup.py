"""Text, links and tables as HTML. A plain string is always text: only `Html` is markup."""

from __future__ import annotations

import base64
import io
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from PIL import Image

from harness.reporting.tables import Table, as_html

_VOID = ("img", "input", "meta")
_JPEG_QUALITY = 92
_LONG_WORD = 24
_WIDTHS = (22, 30, 40, 50, 60, 70, 80)
"""Each has a rule in the style sheet."""


class Html(str):
    """Markup that is safe to put in a page."""


def join(*parts: str | None) -> Html:
    return Html("".join(part if isinstance(part, Html) else as_html(part) for part in parts if part))


def tag(element: str, *children: str | None, css: str | None = None, **attributes: str | None) -> Html:
    """`css` is the class. In attribute names `_` stands for `-`; those that are None are left out."""
    opening = element
    for name, value in {"class": css, **attributes}.items():
        if value is not None:
            opening += f' {name.replace("_", "-")}="{as_html(value)}"'
    if element in _VOID:
        return Html(f"<{opening}>")
    return Html(f"<{opening}>{join(*children)}</{element}>")


def as_json(value: object) -> str:
    """For an attribute. Sanitisers drop one that seems to hold a tag, so angle brackets are spelled out."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    return text.replace("<", r"\u003c").replace(">", r"\u003e")


def link(content: str, href: str | None, css: str | None = None) -> Html:
    """Without an address, only the content."""
    return tag("a", content, href=href, css=css) if href else tag("span", content, css=css)


def heading(text: str) -> Html:
    return tag("h3", text, css="heading")


def lead(text: str) -> Html:
    return tag("p", text, css="lead")


def note(*texts: str) -> Html:
    return join(*(tag("p", text, css="note") for text in texts if text))


def notice(*texts: str) -> Html:
    """Lines that the reader must not miss; nothing if there are none."""
    if not texts:
        return Html()
    return tag("div", *(tag("div", text) for text in texts), css="notice", role="status")


def columns(*parts: str | None) -> Html:
    """Side by side where there is room."""
    return tag("div", *(tag("div", part) for part in parts if part), css="columns")


def swatch(colour: str) -> Html:
    return tag("i", css="swatch", style=f"background:{colour}")


def key(colours: Mapping[str, str]) -> Html:
    return tag("div", *(tag("span", swatch(colour), name) for name, colour in colours.items()), css="key")


def as_jpeg(image: Image.Image) -> bytes:
    """Encoded afresh, so no metadata of the photo's file comes along."""
    content = io.BytesIO()
    image.save(content, "JPEG", quality=_JPEG_QUALITY, subsampling=0)
    return content.getvalue()


def embedded(image: Image.Image) -> str:
    """An address that holds the image itself."""
    return f"data:image/jpeg;base64,{base64.b64encode(as_jpeg(image)).decode()}"


def picture(image: Image.Image, description: str) -> Html:
    return tag("img", src=embedded(image), alt=description, width=str(image.width), height=str(image.height))


def cards(items: Iterable[Html], css: str = "") -> Html:
    return tag("div", *items, css=f"cards {css}".strip())


def card(image: Html | None, title: str, *lines: str, href: str | None = None) -> Html:
    content = join(image, tag("b", title), *(tag("div", line) for line in lines))
    return link(content, href, css="card")


def table(
    content: Table, rows: Sequence[Mapping[str, str]] = (), compact: bool = False, labels: Sequence[str] = ()
) -> Html:
    """Cells may be `Html`, and `rows` gives each row's attributes.

    Where its columns would not fit, each row becomes a block of labelled values, unless it is `compact`.
    The `labels` are by default the headings.
    """
    kinds = ["figure" if side == "r" else None for side in content.align]
    header = [tag("th", name, css=kind) for name, kind in zip(content.header, kinds, strict=True)]
    body = []
    for number, row in enumerate(content.rows):
        cells = [_cell(*cell) for cell in zip(row, labels or content.header, kinds, strict=True)]
        body.append(tag("tr", *cells, **rows[number] if rows else {}))
    head = tag("thead", tag("tr", *header))
    grid = tag("table", head, tag("tbody", *body)) if body else None
    title = tag("h3", content.title) if content.title else None
    width = "compact" if compact else _width_class(content)
    return tag("div", title, grid, note(*content.notes), css=f"sheet {width}")


def with_links(content: Table, column: str, href: Callable[[str], str | None]) -> Table:
    """The cells of that column lead to the address for their row's key."""
    if not content.keys or column not in content.header:
        return content
    place, rows = content.header.index(column), [list(row) for row in content.rows]
    for row, row_key in zip(rows, content.keys, strict=True):
        row[place] = link(row[place], href(row_key))
    return replace(content, rows=rows)


def with_second_lines(content: Table, under: Mapping[str, str]) -> Table:
    """Narrower: each column that is a key of `under` becomes a small line below another's cells."""
    rows = [dict(zip(content.header, row, strict=True)) for row in content.rows]
    for moved, column in under.items():
        for row in rows:
            if line := row.pop(moved, ""):
                row[column] = join(row[column], " ", tag("small", line))
    kept = [place for place, name in enumerate(content.header) if name not in under]
    header, align = [content.header[place] for place in kept], "".join(content.align[place] for place in kept)
    return replace(content, header=header, rows=[list(row.values()) for row in rows], align=align)


def _cell(text: str, column: str, kind: str | None) -> Html:
    if kind and not isinstance(text, Html) and " (" in text:
        # A line may break between a figure and its interval, but inside neither.
        figure, _, interval = text.partition(" (")
        text = join(tag("span", figure), " ", tag("span", f"({interval}"))
    elif not kind and _longest_word(text) > _LONG_WORD:
        kind = "long"
    return tag("td", text, css=kind, data_column=column)


def _longest_word(text: str) -> int:
    """An interval in brackets counts as one word."""
    plain = re.sub("<[^>]*>", " ", text) if isinstance(text, Html) else text
    return max(map(len, re.findall(r"\([-+\d][^)]*\)|\S+", plain)), default=0)


def _width_class(content: Table) -> str:
    """Names the least width, in rem, at which no short word of the table has to be broken."""
    letters = [max(map(_longest_word, column)) for column in zip(content.header, *content.rows, strict=True)]
    needed = sum(0.45 * min(count, _LONG_WORD) + 1.3 for count in letters)
    return f"needs-{next((width for width in _WIDTHS if needed <= width), _WIDTHS[-1])}"
