import streamlit as st

from dashboard import charts, parts, state
from harness.analysis.inspection import CAUSES
from harness.analysis.leaderboard.runs import by_name

ANY = "any"

runs = [run for run in state.load_runs() if run.record.found]
with st.container(horizontal=True):
    _, protocol, runs = state.choose_scope(runs)
    named = by_name(runs)
    run = named[state.choose("Run", list(named), "run")]
    cause = state.choose("Cause of loss", [ANY, *CAUSES], "cause")
inspection = state.inspect(run, protocol)

parts.lines(inspection.headline(), kind="lead")
if notes := inspection.notes():
    parts.notice(*notes)
losses, curves, heights = st.columns([3, 3, 2], gap="medium")
with losses:
    charts.losses(inspection.scoring)
with curves:
    charts.threshold_curves(inspection.curves)
with heights:
    parts.table(inspection.height_table())

ids = inspection.worst(None if cause == ANY else cause)
which = "All images" if cause == ANY else f"Images with a loss of the kind “{cause}”"
parts.lines(f"{which} ({len(ids):,}), the worst first", kind="lead")
parts.gallery(inspection, ids, "page")
