"""The kinds of chart, as Plotly figures. Their titles and keys are HTML, which wraps on a narrow screen."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from harness.reporting.html.markup import Html, as_json, key, note, tag
from harness.reporting.tables import printable

Spec = dict[str, Any]

BLUE, ORANGE, GREY = "#0072B2", "#E69F00", "#999999"
PALETTE = (BLUE, ORANGE, "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#8E6CEF", "#A6761D")
"""Okabe and Ito's colours, which colour-blind readers can tell apart, and two more."""
_ROW_PIXELS = 40
_MOST_TICKS = 6


@dataclass(frozen=True)
class Series:
    """A line, or with `names` a set of points."""

    label: str
    x: Sequence[float]
    y: Sequence[float]
    colour: str
    dashed: bool = False
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Estimate:
    """A figure with its interval, in points."""

    label: str
    value: float
    low: float
    high: float
    published: float | None = None
    colour: str = BLUE


def lines(title: str, series: Sequence[Series], x: Spec, y: Spec, *notes: str) -> Html:
    traces = []
    for each in series:
        trace: Spec = {"x": _rounded(each.x), "y": _rounded(each.y), "cliponaxis": False}
        if each.names:
            trace |= {"mode": "markers", "marker": {"color": each.colour, "size": 10, "opacity": 0.9}}
            trace["text"] = list(map(_text, each.names))
        else:
            trace |= {
                "mode": "lines",
                "line": {"color": each.colour, "dash": "dash" if each.dashed else None},
            }
            trace["text"] = _text(each.label)
        traces.append(trace | {"hovertemplate": "%{text}<br>%{x:.3~f}, %{y:.2f}<extra></extra>"})
    colours = {each.label: each.colour for each in series if not each.dashed}
    return _chart(title, traces, {"xaxis": x, "yaxis": y}, 320, colours, notes)


def estimates(title: str, rows: Sequence[Estimate], axis_title: str, *notes: str, zero: bool = False) -> Html:
    """One row for each. Labels stand above their rows, where a narrow screen has room for them."""
    places = list(range(len(rows)))
    measured = {
        "x": _rounded([row.value for row in rows]),
        "y": places,
        "error_x": {
            "array": _rounded([row.high - row.value for row in rows]),
            "arrayminus": _rounded([row.value - row.low for row in rows]),
            "color": GREY,
            "width": 0,
        },
        "marker": {"color": [row.colour for row in rows], "size": 10},
        "text": [f"{_text(row.label)}<br>{row.value:.2f} ({row.low:.2f} to {row.high:.2f})" for row in rows],
        "hoverinfo": "text",
        "mode": "markers",
    }
    published = {
        "x": [row.published for row in rows],
        "y": places,
        "marker": {"color": ORANGE, "size": 10, "symbol": "diamond"},
        "hovertemplate": "published: %{x:.2f}<extra></extra>",
        "mode": "markers",
    }
    above = {"xref": "paper", "x": 0, "xanchor": "left", "yshift": 15, "showarrow": False}
    layout = {
        "xaxis": axis(axis_title) | ({"zeroline": True, "rangemode": "tozero"} if zero else {}),
        "yaxis": {"range": [len(rows) - 0.6, -0.8], "showticklabels": False, "dtick": 1},
        "annotations": [above | {"y": place, "text": _text(row.label)} for place, row in enumerate(rows)],
    }
    has_published = any(row.published is not None for row in rows)
    colours = {"measured": BLUE, "published": ORANGE} if has_published else {}
    return _chart(title, [measured, published], layout, 60 + _ROW_PIXELS * len(rows), colours, notes)


def bars(title: str, values: Mapping[str, float], colours: Mapping[str, str], axis_title: str) -> Html:
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": _rounded(list(values.values())),
        "y": list(map(_text, values)),
        "marker": {"color": [colours[name] for name in values], "line": {"color": "#0008", "width": 1}},
        "texttemplate": "%{x:.2f}",
        "textposition": "outside",
        "hoverinfo": "skip",
    }
    room_for_figures = 1.25 * max([*values.values(), 0.01])
    layout = {
        "xaxis": axis(axis_title, 0, room_for_figures),
        "yaxis": {"type": "category", "autorange": "reversed", "showgrid": False},
    }
    return _chart(title, [trace], layout, 60 + 26 * len(values), {}, ())


def axis(title: str, low: float | None = None, high: float | None = None) -> Spec:
    spec: Spec = {"title": {"text": title, "standoff": 8}, "nticks": _MOST_TICKS + 1, "tickangle": 0}
    return spec if low is None else spec | {"range": [low, high]}


def log_axis(title: str, values: Sequence[float]) -> Spec:
    """From one round number to another, with few enough ticks that their labels never touch."""
    first, last = math.floor(math.log10(min(values))) - 1, math.ceil(math.log10(max(values))) + 1
    ticks: list[float] = []
    for digits, stride in ((1, 2, 5), 1), ((1, 3), 1), ((1,), 1), ((1,), 2):
        ticks = [float(f"{digit}e{power}") for power in range(first, last + 2, stride) for digit in digits]
        low = max(tick for tick in ticks if tick < min(values))
        high = min(tick for tick in ticks if tick > max(values))
        ticks = [tick for tick in ticks if low <= tick <= high]
        if len(ticks) <= _MOST_TICKS:
            break
    labels = {"type": "log", "tickvals": ticks, "ticktext": [f"{tick:g}" for tick in ticks]}
    start, end = math.log10(ticks[0]), math.log10(ticks[-1])
    return axis(title, start - 0.04 * (end - start), end) | labels


def _chart(
    title: str,
    traces: list[Spec],
    layout: Spec,
    height: int,
    colours: Mapping[str, str],
    notes: Sequence[str],
) -> Html:
    figure = as_json({"data": traces, "layout": layout})
    plot = tag("div", data_figure=figure, style=f"height:{height}px", role="img", aria_label=title)
    return tag("div", tag("h3", title), plot, key(colours) if colours else None, note(*notes), css="chart")


def _text(text: str) -> str:
    """Plotly reads tags in its labels."""
    return escape(printable(text), quote=False)


def _rounded(values: Sequence[float]) -> list[float]:
    return [float(f"{value:.5g}") for value in values]
