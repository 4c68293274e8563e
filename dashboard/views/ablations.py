import streamlit as st

from dashboard import charts, parts, state
from harness.analysis.leaderboard.ablations import ablation_table, ablations
from harness.errors import InputError

TOP = 50

runs = state.load_runs()
varied = {run.dataset for run in runs if run.record.detector.base or run.record.detector.overrides}
with st.container(horizontal=True):
    dataset, protocol, runs = state.choose_scope([run for run in runs if run.dataset in varied])
    search = st.text_input("Name contains", key="search", bind="query-params")
if not (found := ablations(runs, dataset, protocol, search, TOP)):
    raise InputError("no variant here has a run of its base to be compared with")

cut = f" (the first {TOP})" * (len(found) == TOP)
parts.table(ablation_table(found, f"Each variant against its base, on {dataset} under {protocol}{cut}"))
st.caption(
    "Differences are paired by image. With one seed an interval covers only the choice of images; "
    "with more it also covers training, and the scores are means."
)
charts.differences(found)
