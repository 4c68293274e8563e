from functools import lru_cache

from dashboard import parts, state
from dashboard.view import View, address
from harness.analysis.leaderboard.overview import build_overview
from harness.analysis.leaderboard.ranking import Board
from harness.analysis.leaderboard.runs import Run, datasets_of
from harness.analysis.reports import boards
from harness.reporting.html import markup
from harness.reporting.html.markup import Html

TOP = 10


def page(view: View) -> None:
    runs = parts.load_runs()
    parts.require(runs)
    parts.show(_content(tuple(runs)))


@lru_cache(maxsize=1)
def _content(runs: tuple[Run, ...]) -> Html:
    newest = state.newest(runs)
    overview = build_overview(runs, pinned=newest)
    content = []
    for run in newest:
        board = next((each for each in overview.boards if each.standing_of(run)), None)
        board = board or state.board(runs, run.dataset, run.protocol())
        content.append(parts.standing("Your newest run:", board, run))
    if overview.boards:
        content.append(boards.overview_table(overview, TOP, _address))
    tabled = {board.dataset for board in overview.boards}
    if others := [name for name in datasets_of(runs) if name not in tabled]:
        links = [parts.button(name, address("leaderboard", dataset=name)) for name in others]
        content.append(markup.tag("div", "Other boards:", *links, css="links"))
    return markup.join(*content)


def _address(board: Board, run: Run | None) -> str:
    return address(
        "leaderboard", dataset=board.dataset, protocol=board.protocol, highlight=run.id if run else None
    )
