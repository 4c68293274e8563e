"""Scores as `run` and `evaluate` print them: plain text for people, plain data for scripts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from harness import statistics
from harness.errors import InputError
from harness.reporting.tables import aligned
from harness.scoring import Cause, ConfidenceCurve, Scoring
from harness.scoring.threshold_curves import MOVED, STEPS, Curves
from harness.statistics import CLASSIFICATION, Interval

BEST_F_NOTE = "The best F is chosen on the scored images, so it is too kind to report, and is never ranked."

_TOTALS = ("words", "detections")
_PERCENT = "% (95% interval)"
_CURVE_ROWS = 10


def format_scores(
    scorings: Mapping[str, Scoring], explain: bool = False, slices: Sequence[str] = (), pr_curve: bool = False
) -> str:
    """`explain` adds the points lost to each cause and recall by height; `slices` a table for each key."""
    shown = list(scorings.values())
    blocks = [_scores(shown), _counts(shown)]
    if explain:
        blocks += [_causes(shown), _heights(shown)]
    blocks += [format_slices(shown, key) for key in slices]
    if pr_curve:
        blocks += [*map(_pr_curve, shown), BEST_F_NOTE]
    blocks.append("\n".join(f"Note: {note}." for scoring in shown for note in notes_on(scoring)))
    return "\n\n".join(filter(None, blocks))


def notes_on(scoring: Scoring) -> list[str]:
    notes = []
    if scoring.on_bounding_rectangles:
        notes.append(f"{scoring.protocol} scored the outlines' bounding rectangles")
    if scoring.fairer_protocol:
        notes.append(lines_against_words(scoring.label, scoring.fairer_protocol))
    return notes


def lines_against_words(protocol: str, fairer_protocol: str) -> str:
    return (
        f"most of the loss under {protocol} is merged or split words, as when lines are scored against "
        f"words; {fairer_protocol} is fair to both"
    )


def _scores(scorings: Sequence[Scoring]) -> str:
    headings = {metric.name: metric.short for scoring in scorings for metric in scoring.metrics}
    rows = [[_PERCENT, *headings.values()]]
    for scoring in scorings:
        figures = {
            name: with_interval(value, scoring.intervals[name]) for name, value in scoring.scores.items()
        }
        rows.append([scoring.label, *(figures.get(name, "") for name in headings)])
    return aligned(rows)


def _counts(scorings: Sequence[Scoring]) -> str:
    kinds = list({kind: None for scoring in scorings for kind in scoring.counts if kind not in _TOTALS})
    rows = [["matches", *(kind.replace("_", "-") for kind in kinds)]]
    for scoring in scorings:
        counts = scoring.counts
        rows.append([scoring.label, *(f"{counts[kind]:,}" if kind in counts else "-" for kind in kinds)])
    return aligned(rows)


def _causes(scorings: Sequence[Scoring]) -> str:
    causes = list(scorings[0].losses["recall"])
    if not any(scoring.rules.reads_detection_texts for scoring in scorings):
        causes.remove(Cause.MISREAD.label)
    rows = [["points lost", *causes]]
    for scoring in scorings:
        for metric, shares in scoring.losses.items():
            lost = (f"{100 * shares[cause]:.2f}" if shares[cause] else "-" for cause in causes)
            rows.append([f"{scoring.label} {scoring.rules.metrics.named(metric).short}", *lost])
    return aligned(rows)


def _heights(scorings: Sequence[Scoring]) -> str:
    """The words are those of the protocol that counts the most."""
    bands = [{band.label: band for band in scoring.recall_by_height()} for scoring in scorings]
    rows = [["R by text height", "words", *(scoring.label for scoring in scorings)]]
    for label, first in max(bands, key=lambda own: sum(band.words for band in own.values())).items():
        recalls = (f"{100 * own[label].recall:.2f}" if label in own else "-" for own in bands)
        rows.append([label, f"{first.words:,}", *recalls])
    return aligned(rows)


def format_slices(scorings: Sequence[Scoring], key: str) -> str:
    headings, rows = [], []
    for scoring in scorings:
        for part in scoring.slices(key).values():
            headings = [metric.short for metric in part.metrics.members]
            figures = [with_interval(value, part.intervals[name]) for name, value in part.scores.items()]
            rows.append([scoring.label, part.label, f"{len(part.images):,}", f"{part.words:,}", *figures])
    return aligned([[_PERCENT, key, "images", "words", *headings], *rows], "ll")


def _pr_curve(scoring: Scoring) -> str:
    curve = _curve_of(scoring).thinned(_CURVE_ROWS)
    rows = [[f"{scoring.label}: min confidence", "P", "R", "F", ""]]
    for point in map(curve.point, range(len(curve))):
        figures = (f"{100 * value:.2f}" for value in (point.precision, point.recall, point.hmean))
        confidence = np.format_float_positional(np.float32(point.min_confidence), trim="-")
        rows.append([confidence, *figures, "best F" if point == curve.best else ""])
    return aligned(rows)


def _curve_of(scoring: Scoring) -> ConfidenceCurve:
    if scoring.pr_curve is None:
        raise InputError("a precision-recall curve needs detections with confidences, and there are none")
    return scoring.pr_curve


def caveats(contamination: Sequence[str] = (), partly_labelled: bool = False) -> list[str]:
    notes = [f"Contaminated: {note}." for note in contamination]
    if partly_labelled:
        notes.append("Note: not all text in these images is labelled, so precision is a lower bound.")
    return notes


def scores_as_data(
    scorings: Mapping[str, Scoring], slices: Sequence[str] = (), pr_curve: bool = False
) -> dict[str, dict[str, Any]]:
    """The `scores` object of `--json`."""
    data: dict[str, dict[str, Any]] = {}
    for name, scoring in scorings.items():
        data[name] = {
            **scoring.scores,
            "intervals": scoring.intervals,
            "thresholds": dict(scoring.thresholds),
            "counts": scoring.counts,
            "losses": scoring.losses,
            "fairer_protocol": scoring.fairer_protocol,
            "recall_by_height": [asdict(band) for band in scoring.recall_by_height()],
        }
        if slices:
            data[name]["slices"] = {key: _slices_as_data(scoring, key) for key in slices}
        if pr_curve:
            curve = _curve_of(scoring)
            data[name]["pr_curve"] = {key: column.tolist() for key, column in asdict(curve).items()}
            data[name]["best_on_scored_images"] = curve.best._asdict()
    return data


def _slices_as_data(scoring: Scoring, key: str) -> dict[str, dict[str, Any]]:
    return {
        label: {"images": len(part.images), "words": part.words, **part.scores, "intervals": part.intervals}
        for label, part in scoring.slices(key).items()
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
    scores, intervals = (
        statistics.scores(confusions, CLASSIFICATION),
        statistics.intervals(confusions, metrics=CLASSIFICATION),
    )
    figures = [
        [_PERCENT, *(name.replace("_", " ") for name in scores)],
        [protocol, *(with_interval(value, intervals[name]) for name, value in scores.items())],
    ]
    totals = np.sum(confusions, axis=0).tolist()
    counts = [[name, *(f"{count:,}" for count in row)] for name, row in zip(classes, totals, strict=True)]
    return f"{aligned(figures)}\n\n{aligned([['true / predicted', *classes], *counts])}"


def confusions_as_data(protocol: str, confusions: ArrayLike) -> dict[str, dict[str, Any]]:
    details = {
        "intervals": statistics.intervals(confusions, metrics=CLASSIFICATION),
        "confusion": np.sum(confusions, axis=0).tolist(),
    }
    return {protocol: {**statistics.scores(confusions, CLASSIFICATION), **details}}


def with_interval(value: float, interval: Interval) -> str:
    return f"{100 * value:.2f} ({100 * interval.low:.1f}-{100 * interval.high:.1f})"
