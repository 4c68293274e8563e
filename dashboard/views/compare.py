import streamlit as st

from dashboard import parts, state
from harness.analysis.comparison import compare
from harness.analysis.leaderboard.runs import by_name
from harness.errors import InputError

MOVES_LISTED = 10

runs = state.load_runs()
with st.container(horizontal=True):
    _, protocol, runs = state.choose_scope(runs)
    named = by_name(runs)
    sides = {
        side: state.choose(f"Run {side}", list(named), side.lower(), n % len(named))
        for n, side in enumerate("AB")
    }
if len(named) < 2:
    raise InputError("a comparison needs two runs on the same data set, and this one has one")
comparison = compare(named[sides["A"]], named[sides["B"]], protocol)

parts.lines(comparison.verdict(), kind="lead")
left, right = st.columns(2, gap="large")
with left:
    parts.table(comparison.score_table())
    parts.table(comparison.change_table())
with right:
    moves = comparison.moves
    title = f"Images that moved most ({len(moves[:MOVES_LISTED])} of {len(moves):,})"
    parts.table(comparison.move_table(title, moves[:MOVES_LISTED]))

if comparison.first.record.found and comparison.second.record.found:
    inspections = [state.inspect(named[name], protocol) for name in sides.values()]
    ids = dict.fromkeys([*(move.image for move in moves), *(image for image, _ in comparison.images)])
    image_id = state.choose("Image, the most moved first", list(ids), "image")
    parts.match_legend()
    for column, (side, name), inspection in zip(st.columns(2), sides.items(), inspections, strict=True):
        with column:
            parts.lines(f"{side}: {name}")
            parts.overlay(inspection, image_id, 900)
