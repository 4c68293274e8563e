"""The charts, as Vega-Lite, in Okabe and Ito's colours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import streamlit as st

from harness.analysis.leaderboard.ablations import Ablation
from harness.analysis.leaderboard.ranking import Board
from harness.analysis.leaderboard.runs import SHORT
from harness.protocols import Scoring
from harness.scoring.threshold_curves import MOVED, STEPS, Curves

Spec = dict[str, Any]
_BLUE, _ORANGE, _GREY = "#0072B2", "#E69F00", "#888888"
_ALL_LABELLED = 8
_LABEL_ROOM = 0.15, 0.08
"""A label's width and height, as shares of the points' spread."""


def score_against_time(board: Board) -> None:
    entries = [entry for entry in board.rankings[0].entries if entry.run.record.seconds_per_image]
    if not entries:
        return
    metric = entries[0].run.metrics[0]
    rows = [
        {
            "detector": entry.run.label,
            "score": round(100 * entry.scores[metric], 2),
            "seconds": entry.run.record.seconds_per_image,
            "source": "reference" if entry.run.reference else "yours",
            "label": " · ".join([entry.run.label, *entry.run.marks]),
        }
        for entry in entries
    ]
    papers = [
        {"score": 100 * figure.scores[metric], "label": f"{figure.method}, as published"}
        for figure in board.published
        if figure.run and not figure.ablation and metric == "hmean"
    ]
    y = _number("score", f"{SHORT[metric]} (%)", zero=False, padding=20)
    x = _number("seconds", "Seconds an image (log scale)", type="log", padding=90, nice=False)
    origin = _colour("source", ["reference", "yours"])
    points = {
        "x": x,
        "y": y,
        "color": origin,
        "shape": origin | {"scale": {"domain": ["reference", "yours"]}},
    }
    tooltip = [{"field": name} for name in ("detector", "score", "seconds")]
    layers = [
        _layer(rows, "point", points | {"tooltip": tooltip}, filled=True, size=110, opacity=0.9),
        _layer(
            _spaced(rows),
            "text",
            {"x": x, "y": y, "text": {"field": "label"}},
            dy=-14,
            color=_GREY,
            fontSize=12,
        ),
    ]
    if papers:
        text = {"x": {"value": 4}, "y": y, "text": {"field": "label"}}
        layers.append(_layer(papers, "rule", {"y": y}, strokeDash=[5, 4], color=_GREY))
        layers.append(_layer(papers, "text", text, align="left", dy=-8, color=_GREY, fontSize=12))
    _draw(f"{SHORT[metric]} against time", layers, 420)


def losses(scoring: Scoring) -> None:
    sides = {"recall": scoring.words, "precision": scoring.detections}
    rows = [
        {"score": name, "cause": cause, "points": round(100 * share, 2)}
        for name, side in sides.items()
        for cause, share in side.losses().items()
    ]
    encoding = {
        "y": {"field": "cause", "sort": None, "title": None, "axis": {"labelOverlap": False}},
        "yOffset": {"field": "score", "sort": list(sides)},
        "x": _number("points", "Points"),
        "color": _colour("score", list(sides)),
    }
    _draw("Points lost, by cause", [_layer(rows, "bar", encoding, tooltip=True)], 360)


def threshold_curves(curves: Curves) -> None:
    rows = [
        {"moved": moved, "threshold": step, "score": name, "percent": round(100 * value, 2)}
        for moved, points in zip(MOVED, curves.points, strict=True)
        for step, point in zip(STEPS, points.tolist(), strict=True)
        for name, value in zip(("precision", "recall"), point, strict=True)
    ]
    encoding = {
        "x": _number("threshold", "Required cover of the word, or fill of the detection"),
        "y": _number("percent", "%", domain=[0, 100]),
        "color": _colour("score", ["recall", "precision"]),
        "strokeDash": {"field": "moved", "title": None, "sort": None, "legend": {"symbolStrokeColor": _GREY}},
    }
    title = f"Wolf's threshold curves (single value {100 * curves.scores['hmean']:.2f})"
    _draw(title, [_layer(rows, "line", encoding, tooltip=True)], 360)


def differences(found: Sequence[Ablation]) -> None:
    ours, papers = [], []
    for each in found:
        name, difference = each.variant + " (yours)" * (not each.variants[0].reference), each.difference
        figures = {"points": difference.value, "low": difference.low, "high": difference.high}
        ours.append(
            {"variant": name, "by": "measured"} | {key: 100 * value for key, value in figures.items()}
        )
        if each.published is not None:
            papers.append({"variant": name, "by": "published", "points": 100 * each.published})
    y = {"field": "variant", "title": None, "axis": {"labelLimit": 320, "labelOverlap": False}}
    x = _number("points", "Variant minus base, in points", padding=12)
    origin = _colour("by", ["measured", "published"])
    shape = origin | {"scale": {"domain": ["measured", "published"], "range": ["circle", "diamond"]}}
    layers = [
        _layer([{"points": 0}], "rule", {"x": x}, color=_GREY),
        _layer(
            ours, "rule", {"y": y, "x": x | {"field": "low"}, "x2": {"field": "high"}}, color=_BLUE, size=2
        ),
        _layer(
            ours + papers, "point", {"y": y, "x": x, "color": origin, "shape": shape}, filled=True, size=110
        ),
    ]
    _draw("Differences with their 95% intervals", layers, 150 + 28 * len(found))


def _spaced(rows: Sequence[Spec]) -> list[Spec]:
    """The points to label: each that has room beside the better ones. The rest have tooltips."""
    if len(rows) <= _ALL_LABELLED:
        return list(rows)
    places = np.array([[np.log(row["seconds"]), row["score"]] for row in rows])
    room, kept = np.ptp(places, axis=0) * _LABEL_ROOM, [0]
    for number, place in enumerate(places):
        if (np.abs(places[kept] - place) > room).any(axis=1).all():
            kept.append(number)
    return [rows[number] for number in kept]


def _number(field: str, title: str, **scale: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, "scale": scale}


def _colour(field: str, values: list[str]) -> Spec:
    return {"field": field, "title": None, "scale": {"domain": values, "range": [_BLUE, _ORANGE]}}


def _layer(rows: Sequence[Spec], mark: str, encoding: Spec, **look: Any) -> Spec:
    return {"data": {"values": rows}, "mark": {"type": mark, **look}, "encoding": encoding}


def _draw(title: str, layers: Sequence[Spec], height: int) -> None:
    spec = {"title": title, "layer": layers, "config": {"legend": {"orient": "bottom"}}}
    st.vega_lite_chart(spec=spec, width="stretch", height=height)
