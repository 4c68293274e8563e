"""One run's scores in charts and tables: the causes of its losses, its curves and its slices."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from harness.analysis.inspection import CAUSES, PRECISION, RECALL, Inspection
from harness.evaluation import Evaluation
from harness.reporting import summary
from harness.reporting.html import figures, markup
from harness.reporting.html.figures import Series
from harness.reporting.html.markup import Html
from harness.reporting.overlays import COLOURS
from harness.reporting.tables import Table, out_of
from harness.scoring import ConfidenceCurve, Scoring
from harness.scoring.threshold_curves import STEPS

_CURVE_POINTS = 200
_PERCENT = 0, 101


def headline(inspection: Inspection) -> Html:
    """The scores, and what must be said beside them."""
    scoring, dataset = inspection.scoring, inspection.dataset
    hmean = summary.with_interval(scoring.hmean, scoring.intervals["hmean"])
    others = [f"{each.short} {100 * scoring.scores[each.name]:.2f}" for each in scoring.metrics]
    del others[scoring.metrics.index(scoring.rules.metrics.headline)]
    count = out_of(len(scoring.ids), dataset.expected if dataset else 0)
    images = "synthetic images" if dataset and dataset.card.synthetic else "images"
    line = f"F {hmean}, {', '.join(others)} under {scoring.label}, on {count} {images}"
    notes = [*inspection.notes, *(f"Note: {note}." for note in summary.notes_on(scoring))]
    return markup.join(markup.lead(line), markup.notice(*notes))


def evaluation_summary(scorings: Evaluation) -> Html:
    """The scores under each protocol, and what must be said beside them."""
    headings = {metric.name: metric.short for scoring in scorings.values() for metric in scoring.metrics}
    rows = []
    for scoring in scorings.values():
        cells = {
            name: summary.with_interval(value, scoring.intervals[name])
            for name, value in scoring.scores.items()
        }
        rows.append([scoring.label, *(cells.get(name, "") for name in headings)])
    table = Table("", ["% (95% interval)", *headings.values()], rows, "l" + "r" * len(headings))
    notes = [f"Note: {note}." for scoring in scorings.values() for note in summary.notes_on(scoring)]
    return markup.join(
        markup.notice(*scorings.warnings, *scorings.notes), markup.table(table), markup.note(*notes)
    )


def losses(scoring: Scoring, scores: Sequence[str] = (RECALL, PRECISION)) -> Html:
    """A chart for each of `scores`, and what their causes mean."""
    charts = []
    named: set[str] = set()
    for score in scores:
        lost = {cause: 100 * share for cause, share in scoring.losses[score].items() if share}
        named |= lost.keys()
        title = f"Points of {score} lost, by cause"
        charts.append(
            figures.bars(title, lost, COLOURS, "Points") if lost else markup.heading(f"No {score} is lost")
        )
    return markup.columns(*charts, explanations([cause for cause in CAUSES if cause in named]))


def explanations(causes: Sequence[str]) -> Html | None:
    lines = [
        markup.tag(
            "div", markup.swatch(COLOURS[cause]), markup.tag("b", cause), f": {CAUSES[cause].explanation}"
        )
        for cause in causes
    ]
    return markup.tag("div", markup.heading("What the causes mean"), *lines, css="causes") if lines else None


def cause_heading(cause: str, count: int) -> Html:
    title = markup.join(markup.swatch(COLOURS[cause]), f"{cause.capitalize()} ({count:,})")
    return markup.join(markup.heading(title), markup.note(CAUSES[cause].explanation))


def pr_curves(curves: Mapping[str, ConfidenceCurve | None]) -> Html:
    """By the name of each run; as many as there are colours."""
    title = "Precision against recall, as the minimum confidence rises"
    drawn = {name: curve.thinned(_CURVE_POINTS) for name, curve in curves.items() if curve is not None}
    if not drawn:
        reason = "There is no curve: the detections have no confidences, or the record holds no curve."
        return markup.join(markup.heading(title), markup.note(reason))
    series = []
    for (name, curve), colour in zip(drawn.items(), figures.PALETTE, strict=False):
        label = f"{name}: best F {100 * curve.best.hmean:.2f} at confidence {curve.best.min_confidence:.3g}"
        series.append(Series(label, (100 * curve.recall).tolist(), (100 * curve.precision).tolist(), colour))
    x, y = figures.axis("Recall (%)", *_PERCENT), figures.axis("Precision (%)", *_PERCENT)
    return figures.lines(title, series, x, y, summary.BEST_F_NOTE)


def threshold_curves(inspection: Inspection) -> Html:
    curves, scoring = inspection.curves, inspection.scoring
    series = []
    for dashed, points in zip((False, True), curves.points, strict=True):
        for name, values, colour in zip((PRECISION, RECALL), points.T, figures.PALETTE, strict=False):
            series.append(Series(name, STEPS, (100 * values).tolist(), colour, dashed))
    notes = ["Solid lines move the threshold on area recall, and dashed ones that on area precision."]
    if not (scoring.words.boxes.boxes.rectangular and scoring.detections.boxes.boxes.rectangular):
        notes.insert(0, "These curves score the bounding rectangles of the tilted or curved outlines.")
    title = f"Wolf's threshold curves (single value {100 * curves.scores['hmean']:.2f})"
    return figures.lines(title, series, figures.axis("Threshold", 0, 1), figures.axis("%", *_PERCENT), *notes)


def slices(scoring: Scoring, key: str) -> Html:
    parts = scoring.slices(key).values()
    rows, headings = [], []
    for part in parts:
        headings = [metric.short for metric in part.metrics.members]
        cells = [summary.with_interval(value, part.intervals[name]) for name, value in part.scores.items()]
        rows.append([part.label, f"{part.words:,}", *cells])
    header = [key.capitalize(), "Words", *headings]
    return markup.table(
        Table(f"By {key}, with 95% intervals", header, rows, "lr" + "r" * len(headings)), compact=True
    )
