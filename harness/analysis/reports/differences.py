"""Paired differences: two runs compared, the papers' claims, and ablations."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from harness.analysis.comparison import Comparison
from harness.analysis.leaderboard.ablations import Ablation, ablation_table
from harness.analysis.leaderboard.claims import Claim
from harness.analysis.leaderboard.runs import SHORT
from harness.analysis.reports import scores
from harness.errors import InputError
from harness.reporting.html import figures, markup
from harness.reporting.html.figures import Estimate
from harness.reporting.html.markup import Html
from harness.reporting.tables import Table
from harness.statistics import Difference


def comparison_summary(
    comparison: Comparison, top: int, image_address: Callable[[str], str | None] = lambda _: None
) -> Html:
    moves = comparison.moves[:top]
    moved = comparison.move_table(
        f"Images that moved most ({len(moves):,} of {len(comparison.moves):,})", moves
    )
    return markup.columns(
        markup.join(
            markup.table(comparison.score_table(), compact=True), markup.table(comparison.change_table())
        ),
        markup.table(markup.with_links(moved, "Image", image_address)),
    )


def comparison_charts(comparison: Comparison) -> Html:
    """The differences, and for runs that detect text their curves and slices."""
    rows = [_estimate(SHORT[name], comparison.differences[name]) for name in comparison.first.metrics]
    parts = [figures.estimates("B minus A, with 95% intervals", rows, "Points", zero=True)]
    first, second = (run.scores(comparison.protocol) for run in (comparison.first, comparison.second))
    if first and second:
        parts.append(scores.pr_curves({"A": first.pr_curve, "B": second.pr_curve}))
    slices = []
    for key in comparison.slice_groups:
        try:
            slices.append(markup.table(comparison.slice_table(key)))
        except InputError as error:
            slices.append(markup.notice(str(error)))
    return markup.join(markup.columns(*parts), *slices)


def claim(content: Claim) -> Html:
    """In words, with the figures folded away below."""
    findings = [result.finding for result in content.results]
    evidence = list(map(_ablation_table, content.tables()))
    return markup.tag(
        "div",
        markup.lead(content.question),
        markup.tag("p", markup.tag("b", "The paper: "), content.paper_says),
        *(markup.tag("p", markup.tag("b", "Measured here: "), finding) for finding in findings),
        markup.tag("details", markup.tag("summary", "The runs behind this"), *evidence),
        css="claim",
    )


def ablations(found: Sequence[Ablation], title: str) -> Html:
    rows = []
    for each in found:
        name = each.variant if each.variants[0].reference else f"{each.variant} (yours)"
        rows.append(_estimate(name, each.difference, each.published))
    note = (
        "Differences are paired by image. With one seed an interval covers only the choice of images; "
        "with more it also covers training, and the scores are means."
    )
    chart = figures.estimates("Variant minus base, with 95% intervals", rows, "Points", note, zero=True)
    return markup.join(_ablation_table(ablation_table(found, title)), chart)


def _ablation_table(table: Table) -> Html:
    return markup.table(markup.with_second_lines(table, {"Description": "Variant", "Change": "Base"}))


def _estimate(label: str, difference: Difference, published: float | None = None) -> Estimate:
    paper = None if published is None else round(100 * published, 2)
    return Estimate(label, 100 * difference.value, 100 * difference.low, 100 * difference.high, paper)
