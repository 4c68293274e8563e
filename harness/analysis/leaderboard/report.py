"""A board as tables, and as plain data."""

from collections.abc import Callable, Sequence
from typing import Any

from harness.analysis.leaderboard.ranking import Board, Ranking, Standing, grouping_advice
from harness.analysis.leaderboard.runs import SHORT, Run
from harness.reporting import summary
from harness.reporting.cells import setting_text
from harness.reporting.latex import latex_table
from harness.reporting.tables import Table, as_csv, out_of
from harness.scoring.confidence import OperatingPoint

TIES = "Equal ranks (=) are statistical ties: a paired test finds no difference from the best of that rank."
PUBLISHED = "As their sources give them: the images, labels and scoring program may differ from ours."
WRITERS: dict[str, Callable[[Table], str]] = {
    "text": Table.text,
    "markdown": Table.markdown,
    "latex": latex_table,
}


def tables(board: Board, top: int | None = None) -> list[Table]:
    """Each ranking, the unranked runs and the published figures. `top` is the most runs in each."""
    found = [ranking_table(board, ranking, top) for ranking in board.rankings]
    if board.partial_runs:
        found.append(_unranked_table(board, top))
    if board.published:
        found.append(_published_table(board))
    return [table.without_empty_columns() for table in found]


def ranking_table(board: Board, ranking: Ranking, top: int | None = None) -> Table:
    standings, images = ranking.standings(top), len(ranking.images)
    expected = max(run.record.dataset.expected for run in ranking.runs)
    title = f"{board.dataset} under {board.protocol}, on {out_of(images, expected)} images"
    if ranking.apart:
        title += f" (ranked apart: {ranking.apart})"
    notes = [TIES] if any(standing.tied for standing in standings) else []
    if any(len(standing.run.images) > images for standing in standings):
        notes.append(f"Some runs cover more images; all are scored on the board's {images:,}.")
    notes += _notes(standings, len(ranking.runs))
    rows = [[standing.place, standing.run.label, *_cells(standing)] for standing in standings]
    columns = _columns(standings[0].run)
    align = "ll" + "".join(columns.values())
    return Table(title, ["Rank", "Detector", *columns], rows, align, notes, _keys(standings))


def detail_tables(board: Board, top: int | None = None) -> list[Table]:
    """How each run was made, what it took, and what the best confidence threshold would have given."""
    standings = board.standings(top)
    found = _origin_table(standings), _time_table(standings), _best_table(standings)
    return [table.without_empty_columns() for table in found if table.rows]


def omissions(board: Board) -> list[str]:
    """The runs on this data set that the board leaves out."""
    notes = []
    if hidden := ", ".join(f"{extra} ({count:,})" for extra, count in sorted(board.hidden.items())):
        notes.append(f"Runs hidden by default: {hidden}.")
    if board.unscored:
        notes.append(f"Runs not scored under {board.protocol}: {board.unscored:,}.")
    return notes


def as_data(board: Board) -> list[dict[str, Any]]:
    """One flat row for each run and published figure. Scores are fractions."""
    rows, apart = [], 0
    for ranking in board.rankings:
        apart += bool(ranking.apart)
        section = f"ranked apart {apart}" if ranking.apart else "ranked"
        for standing in ranking.standings():
            rows.append({"section": section, "rank": standing.rank, "tied": standing.tied} | _data(standing))
    for standing in board.unranked():
        section = "limited" if standing.run.record.dataset.limited else "partial"
        rows.append({"section": section} | _data(standing))
    for figure in board.published:
        origin = {"source": figure.source, "notes": figure.remarks}
        rows.append({"section": "published", "detector": figure.method, **figure.scores, **origin})
    return [{"dataset": board.dataset, "protocol": board.protocol} | row for row in rows]


def render(boards: Sequence[Board], form: str, top: int | None = None, details: bool = False) -> str:
    """`form` is `csv` or a key of `WRITERS`. CSV holds every run and every detail."""
    if form == "csv":
        return as_csv([row for board in boards for row in as_data(board)])
    found = []
    for board in boards:
        found += tables(board, top)
        if details:
            found += detail_tables(board, top)
    return "\n\n".join(map(WRITERS[form], found)) + "\n"


def _columns(run: Run) -> dict[str, str]:
    """Each one's heading, with its alignment."""
    headline, *others = run.metrics
    headings = {name: SHORT[name] for name in others}
    if run.record.dataset.partly_labelled and "precision" in headings:
        headings["precision"] += " (lower bound)"
    figures = [f"{SHORT[headline]} (95% interval)", *headings.values(), "s/image"]
    return dict.fromkeys(figures, "r") | dict.fromkeys(["Settings", "Source", "Notes"], "l")


def _cells(standing: Standing) -> list[str]:
    run = standing.run
    headline, *others = (standing.scores[name] for name in run.metrics)
    return [
        summary.with_interval(headline, standing.interval),
        *(f"{100 * value:.2f}" for value in others),
        str(run.timing or ""),
        run.settings_origin,
        run.source,
        ", ".join(run.marks),
    ]


def _keys(standings: Sequence[Standing]) -> list[str]:
    return [standing.run.id for standing in standings]


def _notes(standings: Sequence[Standing], total: int) -> list[str]:
    runs = [standing.run for standing in standings]
    contamination = sorted({note for run in runs for note in run.record.dataset.contamination})
    notes = grouping_advice(runs, standings[0].protocol) + summary.caveats(contamination) + runs[0].data_notes
    if len({run.machine or run.id for run in runs if run.timing}) > 1:
        notes.append("The times were taken on different machines or in different ways: don't compare them.")
    if len(standings) < total:
        notes.append(f"{len(standings):,} of {total:,} runs are listed.")
    return notes


def _unranked_table(board: Board, top: int | None) -> Table:
    standings = board.unranked(top)
    rows = [
        [each.run.label, out_of(each.images, each.run.record.dataset.expected), *_cells(each)]
        for each in standings
    ]
    title = f"Runs on part of {board.dataset} under {board.protocol}, each on its own images (not ranked)"
    columns = _columns(standings[0].run)
    align, notes = "lr" + "".join(columns.values()), _notes(standings, len(board.partial_runs))
    return Table(title, ["Detector", "Images", *columns], rows, align, notes, _keys(standings))


def _published_table(board: Board) -> Table:
    rows = [[each.method, *each.cells(SHORT), each.source, each.remarks] for each in board.published]
    notes = [PUBLISHED]
    if board.published_elsewhere:
        notes.append(f"Others are listed under {' and '.join(board.published_elsewhere)}.")
    title = f"Published figures on {board.dataset} (not ranked)"
    return Table(title, ["Method", *SHORT.values(), "Source", "Notes"], rows, f"l{'r' * len(SHORT)}ll", notes)


def _origin_table(standings: Sequence[Standing]) -> Table:
    runs = [standing.run for standing in standings]
    rows = [[run.label, run.source, _settings_text(run), run.command or "not recorded"] for run in runs]
    header = ["Detector", "Source", "Settings", "Command"]
    return Table("How to reproduce each run", header, rows, "llll", keys=_keys(standings))


def _settings_text(run: Run) -> str:
    tuning = run.record.detector.tuning
    if tuning is None:
        return run.settings_origin
    chosen = " ".join(f"{key}={setting_text(value)}" for key, value in tuning.chosen.items())
    return (
        f"{chosen}: the best of {len(tuning.candidates)} under {tuning.protocol} "
        f"on {tuning.images:,} images of {tuning.dataset}"
    )


def _time_table(standings: Sequence[Standing]) -> Table:
    timed = [standing for standing in standings if standing.run.timing]
    rows = []
    for run in (standing.run for standing in timed):
        record = run.record
        times = record.seconds_per_image, record.seconds_at(50), record.seconds_at(95)
        cells = [_seconds(each) for each in (*times, record.cpu_seconds_per_image, record.load_seconds)]
        rows.append([run.label, *cells, run.machine or "not comparable"])
    header = ["Detector", "Wall", "Median", "95th percentile", "CPU", "Loading", "Machine"]
    note = (
        "Wall is the run's time over its images. The median and percentile are of what an image took its "
        "worker. Other work on the machine inflates all three. Loading is paid once per worker."
    )
    return Table("Seconds per image", header, rows, "lrrrrrl", [note], _keys(timed))


def _seconds(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def _best_point(standing: Standing) -> OperatingPoint | None:
    scores = standing.run.scores(standing.protocol)
    curve = scores.pr_curve if scores else None
    return curve.best if curve else None


def _best_table(standings: Sequence[Standing]) -> Table:
    rows, keys = [], []
    for standing in sorted(standings, key=lambda each: each.run.label):
        if best := _best_point(standing):
            figures = (f"{100 * value:.2f}" for value in (best.hmean, best.precision, best.recall))
            run = standing.run
            rows.append([run.label, f"{len(run.images):,}", *figures, f"{best.min_confidence:.4g}"])
            keys.append(run.id)
    title = "Best F over confidence thresholds (chosen on the scored images, so not ranked)"
    header = ["Detector", "Images", "Best F", "P", "R", "Minimum confidence"]
    return Table(title, header, rows, "lrrrrr", keys=keys)


def _data(standing: Standing) -> dict[str, Any]:
    run, record = standing.run, standing.run.record
    marks = run.marks
    if record.dataset.synthetic:
        marks.append("synthetic")
    if record.dataset.partly_labelled:
        marks.append("precision is a lower bound")
    best, scores = _best_point(standing), run.scores(standing.protocol)
    return {
        "detector": run.label,
        **{name: standing.scores[name] for name in run.metrics},
        **standing.interval._asdict(),
        "images": standing.images,
        "seconds_per_image": record.seconds_per_image,
        "source": "reference" if run.reference else "yours",
        "notes": ", ".join(marks),
        "record": run.path.name if run.path else None,
        "author": record.author,
        "settings": _settings_text(run),
        "command": run.command,
        "median_seconds": record.seconds_at(50),
        "p95_seconds": record.seconds_at(95),
        "cpu_seconds_per_image": record.cpu_seconds_per_image,
        "load_seconds": record.load_seconds,
        "machine": run.machine,
        "fairer_protocol": scores.fairer_protocol if scores else None,
        "best_hmean_chosen_on_scored_images": best.hmean if best else None,
        "best_min_confidence": best.min_confidence if best else None,
    }
