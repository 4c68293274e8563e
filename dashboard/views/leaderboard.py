from functools import partial

import streamlit as st

from dashboard import charts, parts, state
from harness.analysis.leaderboard import report
from harness.analysis.leaderboard.ranking import EXTRAS, build_board

TOP = 50
DOWNLOADS = {"CSV": ("csv", "csv"), "Markdown": ("markdown", "md"), "LaTeX": ("latex", "tex")}

runs = state.load_runs()
with st.container(horizontal=True):
    dataset, protocol, _ = state.choose_scope(runs)
    search = st.text_input("Name contains", key="search", bind="query-params")
    include = st.multiselect(
        "Also show",
        list(EXTRAS),
        placeholder="ablations, seeds, earlier runs",
        help="\n".join(f"- {name}: {meaning}" for name, meaning in EXTRAS.items()),
        key="include",
        bind="query-params",
    )
board = build_board(runs, dataset, protocol, include, search)
crowded = len(board.entries) > TOP
top = (
    None
    if crowded and st.toggle(f"Show all {len(board.entries):,} runs", key="all", bind="query-params")
    else TOP
)

tables = report.tables(board, top)
ranked = len(board.rankings)
if not board.entries:
    parts.notice("No run matches these filters.")
for table in tables[:ranked]:
    parts.table(table)
with st.container(horizontal=True, vertical_alignment="center"):
    for label, (form, suffix) in DOWNLOADS.items():
        content = partial(report.render, [board], form)  # Made on the click: it holds every run.
        st.download_button(
            label, content, f"leaderboard.{suffix}", on_click="ignore", icon=":material/download:"
        )
    st.text(" ".join(report.omissions(board)))
chart = st.container()
for table in tables[ranked:]:
    parts.table(table)
if ranked:
    with chart:
        charts.score_against_time(board)
