"""The view of one image: zoom and pan, layers, and a table tied to the boxes. `assets/viewer.js` runs it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PIL import Image

from harness.boxes import Floats
from harness.reporting.html import markup
from harness.reporting.html.markup import Html, join, tag
from harness.reporting.tables import Table, printable

PhotoAddress = Callable[[Image.Image], str]
"""Gives the address from which a page gets a photo, in full or reduced."""

_HELP = "Scroll to zoom, drag to pan, double-click to reset. Point at a box or a row for its details."


@dataclass(frozen=True)
class ShownBox:
    id: str
    """Boxes with one id, in different panes, are chosen together."""
    outline: Floats
    layer: str
    colour: str
    cells: Sequence[str]
    """Its row of the table."""
    details: Sequence[str]
    partner: str | None = None


@dataclass(frozen=True)
class BoxList:
    """The labelled words, or the detections: a layer of its own, with a table."""

    name: str
    header: Sequence[str]
    align: str
    shapes: Sequence[ShownBox]
    dashed: bool = False


@dataclass(frozen=True)
class Pane:
    title: str
    groups: Sequence[BoxList]


def viewer(photo: Image.Image, name: str, panes: Sequence[Pane], address_of: PhotoAddress) -> Html:
    """All panes show the same photo, at one zoom."""
    return tag(
        "div",
        tag("div", tag("img", src=address_of(photo), alt=name), hidden=""),
        _switches(panes),
        tag("div", *(_pane(pane, photo, name) for pane in panes), css="panes"),
        markup.note(_HELP),
        css="viewer single" if len(panes) == 1 else "viewer",
        data_viewer=markup.as_json({"size": photo.size, "panes": list(map(_shapes, panes))}),
    )


def _switches(panes: Sequence[Pane]) -> Html:
    groups = [group for pane in panes for group in pane.groups]
    samples = {group.name: tag("i", css="line dashed" if group.dashed else "line") for group in groups}
    samples |= {shape.layer: markup.swatch(shape.colour) for group in groups for shape in group.shapes}
    switches = [
        tag("label", tag("input", type="checkbox", checked="", value=layer), sample, layer)
        for layer, sample in samples.items()
    ]
    buttons = [
        tag("button", label, type="button", value=action)
        for action, label in {"in": "Zoom in", "out": "Zoom out", "reset": "Whole image"}.items()
    ]
    return tag("div", *switches, tag("span", *buttons, css="zoom"), css="key")


def _pane(pane: Pane, photo: Image.Image, name: str) -> Html:
    shape = f"aspect-ratio:{photo.width}/{photo.height}"
    plot = tag("div", css="plot", style=shape, role="img", aria_label=name)
    stage = tag("div", plot, tag("div", css="tip", hidden=""), tag("div", css="chosen"), css="stage")
    tables = tag("div", *map(_table, pane.groups), css="boxes")
    return tag("div", tag("h3", pane.title) if pane.title else None, stage, tables, css="pane")


def _table(group: BoxList) -> Html:
    rows = [[join(markup.swatch(shape.colour), shape.cells[0]), *shape.cells[1:]] for shape in group.shapes]
    content = Table(f"{group.name.capitalize()} ({len(rows):,})", group.header, rows, group.align)
    attributes = [{"data_box": shape.id, "tabindex": "0"} for shape in group.shapes]
    return markup.table(content.without_empty_columns(), attributes, compact=True)


def _shapes(pane: Pane) -> list[dict[str, Any]]:
    return [
        {
            "id": shape.id,
            "group": group.name,
            "dashed": group.dashed,
            "layer": shape.layer,
            "colour": shape.colour,
            "points": shape.outline.round(1).tolist(),
            "details": list(map(printable, shape.details)),
            "partner": shape.partner,
        }
        for group in pane.groups
        for shape in group.shapes
    ]
