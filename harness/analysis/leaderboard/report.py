"""A board as tables, as plain data, and as one static page."""

from collections.abc import Iterator, Sequence
from typing import Any

from harness.analysis.leaderboard.published import published
from harness.analysis.leaderboard.ranking import Board, Entry, Ranking
from harness.analysis.leaderboard.runs import SHORT
from harness.reporting import summary
from harness.reporting.tables import STYLE, Table, as_csv, as_html, out_of

TIES = "Equal ranks (=) are statistical ties: a paired test finds no difference from the best of that rank."
_PAGE_STYLE = """
:root { color-scheme: light dark; font-family: system-ui, sans-serif; }
body { max-width: 68rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2.5rem; } nav a { margin-right: 1rem; } summary { cursor: pointer; margin: .6rem 0; }
details .sheet { margin-bottom: 2rem; }
"""


def tables(board: Board, top: int | None = None) -> list[Table]:
    """`top` is the most runs in each."""
    found = [ranking_table(board, ranking, top) for ranking in board.rankings]
    if board.limited:
        rows = [[entry.run.label, f"{len(entry.rows):,}", *_cells(entry)] for entry in board.limited[:top]]
        columns = _columns(board.limited[0])
        notes = _caveats(board.limited[:top]) + _cut(board.limited, top)
        title = f"Limited runs on {board.dataset} under {board.protocol}, each on its own images (not ranked)"
        found.append(Table(title, ["Detector", "Images", *columns], rows, "lr" + _align(columns), notes))
    if board.published:
        found.append(_published_table(board))
    return [table.without_empty_columns() for table in found]


def ranking_table(board: Board, ranking: Ranking, top: int | None = None) -> Table:
    entries, ranks, images = ranking.entries[:top], ranking.ranks(top), len(ranking.images)
    rows = [
        [f"{rank}{'=' * tied}", entry.run.label, *_cells(entry)]
        for (rank, tied), entry in zip(ranks, entries, strict=True)
    ]
    expected = max(entry.run.record.dataset.expected for entry in ranking.entries)
    title = f"{board.dataset} under {board.protocol}, on {out_of(images, expected)} images"
    notes = [TIES] * any(tied for _, tied in ranks) + _caveats(entries) + _cut(ranking.entries, top)
    if any(len(entry.run.images) > images for entry in ranking.entries):
        notes.append(f"Some runs cover more images; all are scored on the {images:,} that they share.")
    if ranking is not board.rankings[0]:
        main = dict(board.rankings[0].images)
        differs = any(main.get(image, digest) != digest for image, digest in ranking.images)
        title += f" (ranked apart: {'other ground truth' if differs else 'other images'})"
    columns = _columns(entries[0])
    return Table(title, ["Rank", "Detector", *columns], rows, "ll" + _align(columns), notes)


def omissions(board: Board) -> list[str]:
    """The runs on this data set that the board leaves out."""
    hidden = ", ".join(f"{extra} ({count:,})" for extra, count in sorted(board.hidden.items()))
    notes = [f"Runs hidden by default: {hidden}."] if hidden else []
    return notes + [f"Runs not scored under {board.protocol}: {board.unscored:,}."] * bool(board.unscored)


def as_data(board: Board) -> list[dict[str, Any]]:
    """One flat row for each run and published figure. Scores are fractions."""

    def rows() -> Iterator[dict[str, Any]]:
        for number, ranking in enumerate(board.rankings):
            section = f"ranked apart {number}" if number else "ranked"
            for (rank, tied), entry in zip(ranking.ranks(), ranking.entries, strict=True):
                yield {"section": section, "rank": rank, "tied": tied} | _entry_data(entry)
        for entry in board.limited:
            yield {"section": "limited"} | _entry_data(entry)
        for figure in board.published:
            origin = {"source": figure.source, "notes": figure.note}
            yield {"section": "published", "detector": figure.method, **figure.scores, **origin}

    return [{"dataset": board.dataset, "protocol": board.protocol} | row for row in rows()]


def render(boards: Sequence[Board], form: str, top: int | None = None) -> str:
    """`form` is `csv`, `html`, or the name of a method of `Table`."""
    if form == "csv":
        return as_csv([row for board in boards for row in as_data(board)])
    if form == "html":
        return _page(boards, top)
    return "\n\n".join(getattr(table, form)() for board in boards for table in tables(board, top)) + "\n"


def _columns(entry: Entry) -> list[str]:
    main, *others = (SHORT[name] for name in entry.run.metrics)
    if entry.run.record.dataset.partly_labelled:
        others[0] += " (lower bound)"
    return [f"{main} (95% interval)", *others, "s/image", "Source", "Notes"]


def _align(columns: Sequence[str]) -> str:
    return "r" * (len(columns) - 2) + "ll"


def _cells(entry: Entry) -> list[str]:
    run, seconds = entry.run, entry.run.record.seconds_per_image
    main, *others = (entry.scores[name] for name in run.metrics)
    return [
        summary.with_interval(main, entry.interval),
        *(f"{100 * value:.2f}" for value in others),
        "" if seconds is None else f"{seconds:.3f}",
        "reference" if run.reference else f"yours, {run.record.created.astimezone():%Y-%m-%d %H:%M}",
        ", ".join(run.marks),
    ]


def _entry_data(entry: Entry) -> dict[str, Any]:
    run, dataset = entry.run, entry.run.record.dataset
    marks = ["synthetic"] * dataset.synthetic + ["precision is a lower bound"] * dataset.partly_labelled
    return {
        "detector": run.label,
        **{name: entry.scores[name] for name in run.metrics},
        **entry.interval._asdict(),
        "images": len(entry.rows),
        "seconds_per_image": run.record.seconds_per_image,
        "source": "reference" if run.reference else "yours",
        "notes": ", ".join(run.marks + marks),
        "record": run.path and run.path.name,
    }


def _caveats(entries: Sequence[Entry]) -> list[str]:
    records = [entry.run.record for entry in entries]
    contamination = sorted({note for record in records for note in record.dataset.contamination})
    notes = summary.caveats(contamination) + entries[0].run.data_notes
    timed = [record.environment for record in records if record.seconds_per_image is not None]
    if len({(machine.processor, machine.cores) for machine in timed}) > 1:
        notes.append("The times come from different machines.")
    return notes


def _cut(entries: Sequence[Entry], top: int | None) -> list[str]:
    return [f"The first {top:,} of {len(entries):,} runs."] if top and len(entries) > top else []


def _published_table(board: Board) -> Table:
    figures = board.published
    rows = [[each.method, *each.cells(SHORT), each.source, each.note] for each in figures]
    title = f"Published figures on {board.dataset} (not ranked)"
    note = "As their sources give them: the images, labels and scoring program may differ from ours."
    elsewhere = {
        each.protocols[0] for each in published() if each.dataset == board.dataset and each.protocols
    }
    if others := sorted(elsewhere - {board.protocol}):
        note += f" Others are listed under {' and '.join(others)}."
    return Table(
        title, ["Method", *SHORT.values(), "Source", "Notes"], rows, f"l{'r' * len(SHORT)}ll", [note]
    )


def _page(boards: Sequence[Board], top: int | None) -> str:
    links, sections = [], []
    for number, dataset in enumerate(dict.fromkeys(board.dataset for board in boards)):
        links.append(f'<a href="#set-{number}">{as_html(dataset)}</a>')
        sections.append(f'<h2 id="set-{number}">{as_html(dataset)}</h2>')
        for place, board in enumerate(board for board in boards if board.dataset == dataset):
            body = "\n".join(table.html() for table in tables(board, top))
            label = f"<summary>{as_html(board.protocol)}</summary>"
            sections.append(f"<details{'' if place else ' open'}>{label}{body}</details>")
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>Scene text detection leaderboard</title><style>{_PAGE_STYLE}{STYLE}</style>",
            f"<h1>Scene text detection leaderboard</h1><nav>{' '.join(links)}</nav>",
            *sections,
            "</html>\n",
        ]
    )
