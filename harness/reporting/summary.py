"""Scores as `run` and `evaluate` print them: plain text for people, plain data for scripts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from harness import statistics
from harness.protocols import Scoring
from harness.reporting.tables import aligned
from harness.scoring.threshold_curves import MOVED, STEPS, Curves
from harness.statistics import Interval

_COUNTS = ("one_to_one", "one_to_many", "many_to_one", "missed", "false", "ignored", "duplicates")
_PERCENT = "% (95% interval)"
_SHORT = {"precision": "P", "recall": "R", "hmean": "F", "average_precision": "AP"}


def format_scores(scorings: Mapping[str, Scoring], explain: bool = False) -> str:
    """`explain` adds the points lost to each cause, and recall by text height."""
    shown = list(scorings.values())
    names = [name for name in _SHORT if any(name in scoring.scores for scoring in shown)]
    scores = [[_PERCENT, *(_SHORT[name] for name in names)]]
    counts = [["matches", *(name.replace("_", "-") for name in _COUNTS)]]
    for scoring in shown:
        figures = (with_interval(value, scoring.intervals[name]) for name, value in scoring.scores.items())
        scores.append([scoring.label, *figures])
        counts.append([scoring.label, *(f"{scoring.counts[name]:,}" for name in _COUNTS)])
    blocks = [aligned(scores), aligned(counts), *([_causes(shown), _heights(shown)] if explain else [])]
    notes = "\n".join(f"Note: {note}." for scoring in shown for note in scoring.notes)
    return "\n\n".join(filter(None, [*blocks, notes]))


def _causes(scorings: Sequence[Scoring]) -> str:
    rows = [["points lost", *scorings[0].words.losses()]]
    for scoring in scorings:
        for name, side in ("P", scoring.detections), ("R", scoring.words):
            lost = (f"{100 * share:.2f}" if share else "-" for share in side.losses().values())
            rows.append([f"{scoring.label} {name}", *lost])
    return aligned(rows)


def _heights(scorings: Sequence[Scoring]) -> str:
    rows = [["R by text height", "words", *(scoring.label for scoring in scorings)]]
    for bands in zip(*(scoring.recall_by_height() for scoring in scorings), strict=True):
        rows.append([bands[0].label, f"{bands[0].words:,}", *(f"{100 * band.recall:.2f}" for band in bands)])
    return aligned(rows)


def caveats(contamination: Sequence[str] = (), partly_labelled: bool = False) -> list[str]:
    lower_bound = "Note: not all text in these images is labelled, so precision is a lower bound."
    return [f"Contaminated: {note}." for note in contamination] + [lower_bound] * partly_labelled


def scores_as_data(scorings: Mapping[str, Scoring]) -> dict[str, dict[str, Any]]:
    """The `scores` object of `--json`."""
    return {
        name: {
            **scoring.scores,
            "intervals": scoring.intervals,
            "thresholds": dict(scoring.thresholds),
            "counts": scoring.counts,
            "losses": {"precision": scoring.detections.losses(), "recall": scoring.words.losses()},
            "recall_by_height": [asdict(band) for band in scoring.recall_by_height()],
        }
        for name, scoring in scorings.items()
    }


def format_curves(curves: Curves) -> str:
    rows = [["wolf threshold", *(f"{name} by {what}" for what in MOVED for name in "PR")]]
    for step, points in zip(STEPS, curves.points.swapaxes(0, 1), strict=True):
        rows.append([f"{step:.2f}", *(f"{100 * value:.2f}" for value in points.ravel())])
    single = [with_interval(value, curves.intervals[name]) for name, value in curves.scores.items()]
    return f"{aligned(rows)}\n\n{aligned([[_PERCENT, *'PRF'], ['wolf, over all thresholds', *single]])}"


def curves_as_data(curves: Curves) -> dict[str, Any]:
    lines = {
        moved: {"precision": points[:, 0].tolist(), "recall": points[:, 1].tolist()}
        for moved, points in zip(MOVED, curves.points, strict=True)
    }
    return {**curves.scores, "intervals": curves.intervals, "thresholds": STEPS, **lines}


def format_confusions(protocol: str, classes: Sequence[str], confusions: ArrayLike) -> str:
    """The summary of a classification task, from one confusion matrix an image."""
    scores, intervals = statistics.scores(confusions), statistics.intervals(confusions)
    figures = [
        [_PERCENT, *(name.replace("_", " ") for name in scores)],
        [protocol, *(with_interval(value, intervals[name]) for name, value in scores.items())],
    ]
    totals = np.sum(confusions, axis=0).tolist()
    counts = [[name, *(f"{count:,}" for count in row)] for name, row in zip(classes, totals, strict=True)]
    return f"{aligned(figures)}\n\n{aligned([['true / predicted', *classes], *counts])}"


def confusions_as_data(protocol: str, confusions: ArrayLike) -> dict[str, dict[str, Any]]:
    details = {
        "intervals": statistics.intervals(confusions),
        "confusion": np.sum(confusions, axis=0).tolist(),
    }
    return {protocol: {**statistics.scores(confusions), **details}}


def with_interval(value: float, interval: Interval) -> str:
    return f"{100 * value:.2f} ({100 * interval.low:.1f}-{100 * interval.high:.1f})"
