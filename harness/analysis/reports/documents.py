"""Self-contained reports, to send to a colleague or publish. They hold images only on request."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageOps

from harness.analysis.comparison import Comparison
from harness.analysis.inspection import Inspection, Inspector, LossFilter
from harness.analysis.leaderboard.overview import Overview
from harness.analysis.leaderboard.ranking import Board
from harness.analysis.leaderboard.runs import Run
from harness.analysis.reports import boards as board_parts
from harness.analysis.reports import differences, scores
from harness.analysis.reports import pictures as picture_parts
from harness.errors import InputError
from harness.reporting.html import markup
from harness.reporting.html.document import document
from harness.reporting.html.markup import Html

RUNS_WITH_PICTURES = 5
"""Of each data set."""
_PHOTO_SIDE = 2048


def leaderboard_report(
    boards: Sequence[Board],
    overview: Overview | None = None,
    top: int | None = None,
    pictures: int = 0,
    folders: Sequence[Path] = (),
) -> str:
    """The first board of each data set stands open, and shows its first runs' `pictures` worst images.

    `folders` are the user's own data sets. Raises InputError if pictures are asked for and none can be drawn.
    """
    inspector = Inspector(folders)
    numbers = {(board.dataset, board.protocol): number for number, board in enumerate(boards)}

    def address(board: Board, _: Run | None) -> str:
        return f"#board-{numbers.get((board.dataset, board.protocol), 0)}"

    parts = [board_parts.overview_table(overview, top, address)] if overview and overview.boards else []
    problems, illustrated = [], False
    for dataset in dict.fromkeys(board.dataset for board in boards):
        parts.append(markup.tag("h2", dataset))
        for place, board in enumerate(board for board in boards if board.dataset == dataset):
            content = [_board(board, top)]
            for run in _to_illustrate(board) if pictures and not place else ():
                try:
                    content.append(_worst_images(run, board.protocol, inspector, pictures))
                    illustrated = True
                except InputError as error:
                    # The message may name folders of this machine, which the report must not.
                    problems.append(error)
                    content.append(markup.note(f"{run.label} has no pictures: its images were not at hand."))
            body = markup.tag("div", *content, id=address(board, None)[1:])
            parts.append(_folded(board.protocol, body, is_open=not place))
    if problems and not illustrated:
        raise problems[0]
    return document("Scene text detection leaderboard", *parts)


def comparison_report(
    comparison: Comparison, top: int = 10, pictures: int = 0, folders: Sequence[Path] = ()
) -> str:
    """Lists the `top` images that moved most, and shows the first `pictures` under both runs."""
    first, second = comparison.first, comparison.second
    shown = [move.image for move in comparison.moves[:pictures]]
    anchors = {image: f"image-{number}" for number, image in enumerate(shown)}
    parts = [
        markup.note(f"A is {first.label} ({first.source}), and B is {second.label} ({second.source})."),
        markup.lead(comparison.verdict()),
        differences.comparison_summary(
            comparison, top, lambda image: f"#{anchors[image]}" if image in anchors else None
        ),
        differences.comparison_charts(comparison),
    ]
    if shown:
        runs = picture_parts.inspect_both(comparison, Inspector(folders))
        for _, inspection in runs:
            _require_images(inspection)
        for image, anchor in anchors.items():
            parts += [
                markup.tag("h2", image, id=anchor),
                picture_parts.side_by_side(runs, image, _reduced),
            ]
    return document(f"{first.label} against {second.label}", *parts)


def _board(board: Board, top: int | None) -> Html:
    return markup.join(
        board_parts.tables(board, top),
        board_parts.charts(board, top),
        board_parts.published(board),
        _folded("Curves and slices", board_parts.curves_and_slices(board)),
        _folded("Settings, commands and times", board_parts.details(board, top)),
    )


def _to_illustrate(board: Board) -> list[Run]:
    """The user's best runs, or without any the best reference runs."""
    runs = [*(run for ranking in board.rankings for run in ranking.runs), *board.partial_runs]
    runs = [run for run in runs if run.record.found]
    return ([run for run in runs if not run.reference] or runs)[:RUNS_WITH_PICTURES]


def _worst_images(run: Run, protocol: str, inspector: Inspector, count: int) -> Html:
    inspection = inspector.inspect(run, protocol)
    _require_images(inspection)
    worst = [image for image in inspection.worst(LossFilter()) if image in inspection.samples][:count]
    views = [picture_parts.one_image(inspection, image, _reduced) for image in worst]
    content = markup.join(scores.headline(inspection), scores.losses(inspection.scoring), *views)
    return _folded(f"The worst images of {run.label}", content)


def _require_images(inspection: Inspection) -> None:
    if not inspection.samples:
        raise InputError("none of the data set's images is here")


def _reduced(photo: Image.Image) -> str:
    if max(photo.size) > _PHOTO_SIDE:
        photo = ImageOps.contain(photo, (_PHOTO_SIDE, _PHOTO_SIDE))
    return markup.embedded(photo)


def _folded(title: str, content: Html, is_open: bool = False) -> Html:
    return markup.tag("details", markup.tag("summary", title), content, open="" if is_open else None)
