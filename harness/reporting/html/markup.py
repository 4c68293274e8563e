"""Text, links and tables as HTML. A plain string is always text: only `Html` is markup."""

from __future__ import annotations

import base64
import io
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from PIL import Image

from harness.reporting.tables import Bold, Italic, Table, as_html

_VOID = ("img", "input", "meta")
_JPEG_QUALITY = 92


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


def picture(image: Image.Image, description: str) -> Html:
    """Embedded, and encoded afresh: no metadata of the photo's file comes along."""
    content = io.BytesIO()
    image.save(content, "JPEG", quality=_JPEG_QUALITY, subsampling=0)
    encoded = base64.b64encode(content.getvalue()).decode()
    size = f'width="{image.width}" height="{image.height}"'
    return Html(f'<img src="data:image/jpeg;base64,{encoded}" alt="{as_html(description)}" {size}>')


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
    groups = [tag("th", title, colspan=str(span)) for title, span in content.groups]
    header = [tag("th", name, css=kind) for name, kind in zip(content.header, kinds, strict=True)]
    above = [title for title, span in content.groups for _ in range(span)] or [""] * len(header)
    labels = labels or [f"{group} {name}".strip() for group, name in zip(above, content.header, strict=True)]
    body = []
    for number, row in enumerate(content.rows):
        if number in content.sections:
            body.append(tag("tr", tag("th", content.sections[number], colspan=str(len(header)))))
        cells = [_cell(*cell) for cell in zip(row, labels, kinds, strict=True)]
        body.append(tag("tr", *cells, **rows[number] if rows else {}))
    head = tag("thead", tag("tr", *groups) if groups else None, tag("tr", *header))
    grid = tag("table", head, tag("tbody", *body)) if body else None
    title = tag("h3", content.title) if content.title else None
    width = "compact" if compact else _width_class(len(header))
    return tag("div", title, grid, note(*content.notes), css=f"sheet {width}")


def with_links(content: Table, column: str, href: Callable[[str], str | None]) -> Table:
    """The cells of that column lead to the address for their row's key."""
    if not content.keys or column not in content.header:
        return content
    place, rows = content.header.index(column), [list(row) for row in content.rows]
    for row, row_key in zip(rows, content.keys, strict=True):
        row[place] = link(row[place], href(row_key))
    return replace(content, rows=rows)


def _cell(text: str, column: str, kind: str | None) -> Html:
    if isinstance(text, Bold | Italic):
        text = tag("b" if isinstance(text, Bold) else "i", text)
    elif kind and not isinstance(text, Html) and " (" in text:
        # A line may break between a figure and its interval, but inside neither.
        figure, _, interval = text.partition(" (")
        text = join(tag("span", figure), " ", tag("span", f"({interval}"))
    return tag("td", text, css=kind, data_column=column)


def _width_class(count: int) -> str:
    if count <= 4:
        return "compact"
    return "wide" if count <= 8 else "very-wide"
