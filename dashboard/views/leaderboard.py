from dashboard import parts, state
from dashboard.view import View, address
from harness.analysis.leaderboard.ranking import EXTRAS
from harness.analysis.reports import boards
from harness.reporting.html import markup

TOP = 50
TABS = {"": "Ranking", "curves": "Curves and slices", "details": "Settings, commands and times"}
DOWNLOADS = {"csv": "CSV", "md": "Markdown", "tex": "LaTeX", "html": "HTML report"}


def page(view: View) -> None:
    runs = parts.load_runs()
    with view.choosing(), parts.row():
        dataset, protocol, scored = parts.choose_scope(view, runs)
        search = view.text("Name contains", "search", live=True)
        meanings = "\n".join(f"- {name}: {meaning}" for name, meaning in EXTRAS.items())
        include = view.several(
            "Also show", "include", list(EXTRAS), placeholder="ablations, seeds…", help=meanings
        )
        highlight = view.linked("highlight", [run.id for run in scored])
        top = None if view.linked("all", ["true"]) else TOP
        tab = view.linked("tab", list(TABS))
    board = state.board(runs, dataset, protocol, highlight, include=include, search=search)

    for run in [run for run in scored if run.id == highlight] or state.newest(runs):
        own = (
            board
            if board.standing_of(run)
            else state.board(runs, run.dataset, run.protocol(), highlight=run.id)
        )
        parts.show(parts.standing("This run:" if highlight else "Your newest run:", own, run))
    parts.page_tabs(view, TABS)
    if not board.size:
        parts.show(
            markup.notice(f"No run's name contains “{search}”." if search else "No run is shown by default.")
        )
    if tab == "curves":
        parts.show(boards.curves_and_slices(board))
        return
    if tab == "details":
        parts.show(boards.details(board, top))
        return

    with_boxes = {run.id for run in scored if run.record.found}

    def inspect_address(run_id: str) -> str | None:
        return (
            address("inspect", dataset=dataset, protocol=protocol, run=run_id)
            if run_id in with_boxes
            else None
        )

    parts.show(boards.tables(board, top, inspect_address))
    links = [
        parts.button(label, address(f"download/leaderboard.{suffix}", **view.shown), download="")
        for suffix, label in DOWNLOADS.items()
    ]
    if top and board.size > top:
        links.append(markup.link(f"Show all {board.size:,} runs", view.link(all="true")))
    parts.show(markup.tag("div", "Download every run that matches:", *links, css="links"))
    parts.show(boards.charts(board, top), boards.published(board))
