"""Writes docs/reproduction.md's tables from the reference records and results/published.toml."""

from collections.abc import Sequence
from pathlib import Path

from harness import statistics
from harness.analysis.leaderboard.ablations import ablation_table, ablations
from harness.analysis.leaderboard.claims import claims
from harness.analysis.leaderboard.library import reference_runs
from harness.analysis.leaderboard.published import Published, bundled_figures
from harness.analysis.leaderboard.readme import with_section
from harness.analysis.leaderboard.runs import SHORT, Run
from harness.reporting import summary
from harness.reporting.tables import Table, as_markdown, out_of

DOCUMENT = Path(__file__).parents[1] / "docs" / "reproduction.md"
NOT_RUN = "not run"
ABLATED = {
    "context_crf": {
        "icdar13:test": "icdar13",
        "svt:test": "icdar13",
        "patches:by_patch": "patch",
        "patches:by_image": "patch",
    },
    "multilevel_cc": {"icdar13:test": "deteval", "svt:test": "deteval", "components:test": "component"},
}
"""The data sets of each method's ablations, and the protocol on each."""
METHODS = {f"{name}:paper": [f"{name}:paper", f"{name}:no_reader", name] for name in ABLATED}
"""Each method as published, with our own stages but no line reader, and as shipped."""


def find(runs: Sequence[Run], label: str, dataset: str) -> Run | None:
    whole = (run for run in runs if not run.record.dataset.limited)
    return next((run for run in whole if (run.label, run.dataset) == (label, dataset)), None)


def measured(run: Run | None, protocol: str, names: Sequence[str]) -> list[str]:
    """The scores, the ranking one with its interval, and then the images."""
    if run is None:
        return [NOT_RUN, *[""] * len(names)]
    rows, main = run.rows[protocol], run.metrics[0]
    scores = statistics.scores(rows, run.metric_set)
    cells = {name: f"{100 * value:.2f}" for name, value in scores.items()}
    cells[main] = summary.with_interval(
        scores[main], statistics.intervals(rows, metrics=run.metric_set)[main]
    )
    count = out_of(len(rows), run.record.dataset.expected)
    return [*(cells[name] for name in names), ", ".join([count, *run.marks])]


def figures_of(*tables: str) -> list[Published]:
    return [figure for figure in bundled_figures() if figure.table in tables and figure.run]


def beside(title: str, runs: Sequence[Run], lines: Sequence[tuple[Published, str, str, str]]) -> Table:
    """Each line is a published figure, with the label, data set and protocol of the run to set beside it."""
    names = [name for name in SHORT if name in lines[0][0].scores]
    rows = []
    for figure, label, dataset, protocol in lines:
        *ours, images = measured(find(runs, label, dataset), protocol, names)
        pairs = [cell for pair in zip(ours, figure.cells(names), strict=True) for cell in pair]
        rows.append([figure.method, label, f"{dataset}, {protocol}", *pairs, images])
    columns = [cell for name in names for cell in (SHORT[name], "paper")]
    return Table(
        title, ["Paper's row", "Run", "Scored on", *columns, "Images"], rows, "lll" + "r" * (len(columns) + 1)
    )


def reproduced(title: str, runs: Sequence[Run], table: str) -> Table:
    return beside(
        title, runs, [(each, each.run, each.dataset, each.protocols[0]) for each in figures_of(table)]
    )


def headline(runs: Sequence[Run]) -> list[Table]:
    lines = [
        (figure, label, figure.dataset, protocol)
        for figure in figures_of("table_6", "table_7", "table_II")
        for protocol in figure.protocols
        for label in METHODS[figure.run]
    ]
    return [beside("", runs, lines)]


def context_tables(runs: Sequence[Run]) -> list[Table]:
    splits = "patches:by_patch", "patches:by_image"
    patches = [(figure, figure.run, split, "patch") for split in splits for figure in figures_of("table_3")]
    return [
        reproduced("Scene segmentation", runs, "segmentation"),
        beside("Table 3: patches", runs, patches),
        reproduced("Table 4: ICDAR 2013", runs, "table_4"),
        reproduced("Table 5: SVT", runs, "table_5"),
    ]


def component_tables(runs: Sequence[Run]) -> list[Table]:
    rows = []
    for figure in figures_of("table_I"):
        cells = [NOT_RUN, "", ""]
        if run := find(runs, figure.run, figure.dataset):
            confusions = run.rows["component"]
            other, text = confusions.sum(axis=(0, 2))
            cells = [f"{text:,.0f}", f"{other:,.0f}", measured(run, "component", ["balanced_accuracy"])[0]]
        counts = (f"{figure.details[key]:,}" for key in ("test_text", "test_other"))
        rows.append([figure.method, cells[0], next(counts), cells[1], next(counts), cells[2]])
    header = ["Paper's row", "Text", "paper", "Non-text", "paper", "Balanced accuracy"]
    return [
        reproduced("Table I: accuracy", runs, "table_I"),
        Table("Table I: test components", header, rows, "lrrrrr"),
    ]


def every_ablation(runs: Sequence[Run]) -> list[Table]:
    tables = []
    for detector, protocols in ABLATED.items():
        own = [run for run in runs if run.record.detector.name == detector]
        for dataset, protocol in protocols.items():
            if found := ablations(own, dataset, protocol):
                tables.append(ablation_table(found, f"{detector} on {dataset}, under {protocol}"))
    return tables


def claims_text(runs: Sequence[Run]) -> str:
    blocks = []
    for claim in claims(runs):
        blocks += [f"### {claim.question}", as_markdown(f"{claim.paper_says} {claim.finding}")]
        blocks += [table.markdown() for table in claim.tables()]
    return "\n\n".join(blocks)


def refresh(document: Path, runs: Sequence[Run]) -> None:
    sections = {"claims": claims_text(runs)}
    for section in headline, context_tables, component_tables, every_ablation:
        sections[section.__name__] = "\n\n".join(table.markdown() for table in section(runs)) or "Not run."
    for name, content in sections.items():
        document.write_text(with_section(document, name, content), "utf-8")


if __name__ == "__main__":
    refresh(DOCUMENT, reference_runs())
