from dashboard import parts, state
from dashboard.view import View, address
from harness.analysis.leaderboard.overview import build_overview
from harness.analysis.leaderboard.ranking import Board
from harness.analysis.leaderboard.runs import Run, datasets_of
from harness.analysis.reports import boards
from harness.reporting.html import markup

TOP = 10


def page(view: View) -> None:
    runs = parts.load_runs()
    parts.require(runs)
    newest = state.newest(runs)
    overview = build_overview(runs, pinned=newest)
    for run in newest:
        board = next((each for each in overview.boards if each.standing_of(run)), None)
        parts.standing("Your newest run:", board or state.board(runs, run.dataset, run.protocol()), run)
    if overview.boards:
        parts.show(boards.overview_table(overview, TOP, _address))
    tabled = {board.dataset for board in overview.boards}
    others = [
        parts.button(name, address("leaderboard", dataset=name))
        for name in datasets_of(runs)
        if name not in tabled
    ]
    if others:
        parts.show(markup.tag("div", "Other boards:", *others, css="links"))


def _address(board: Board, run: Run | None) -> str:
    return address(
        "leaderboard", dataset=board.dataset, protocol=board.protocol, highlight=run.id if run else None
    )
