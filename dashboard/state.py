"""What the pages keep between reruns, and the choices that they keep in the URL."""

import os
from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from dashboard import parts
from harness.analysis.inspection import Inspection
from harness.analysis.leaderboard.runs import Run, datasets_of, library_of, protocols_of
from harness.errors import InputError
from harness.records import RESULTS

_DAMAGED_SHOWN = 5


def folders() -> list[Path]:
    """The results folder, then the user's own data sets."""
    return list(map(Path, os.environ.get("HARNESS_DASHBOARD_FOLDERS", str(RESULTS)).split(os.pathsep)))


def load_runs() -> list[Run]:
    runs, damaged = library_of(folders()[0]).load()
    if damaged:
        more = [f"and {len(damaged) - _DAMAGED_SHOWN:,} more"] * (len(damaged) > _DAMAGED_SHOWN)
        parts.notice(*(f"Skipped {message}" for message in damaged[:_DAMAGED_SHOWN]), *more)
    return runs


def choose(label: str, options: Sequence[str], key: str, index: int = 0) -> str:
    return st.selectbox(label, options, index, key=key, bind="query-params")


def enter(page: str) -> None:
    st.session_state["arriving"] = st.session_state.get("last page", page) != page
    st.session_state["last page"] = page


def _choose_for_all_pages(label: str, options: Sequence[str], key: str) -> str:
    """Streamlit clears the URL's choices on a change of page."""
    last = st.session_state.get(f"last {key}")
    if st.session_state["arriving"] and key not in st.query_params and last in options:
        st.session_state[key] = last
    st.session_state[f"last {key}"] = chosen = choose(label, options, key)
    return chosen


def choose_scope(runs: Sequence[Run]) -> tuple[str, str, list[Run]]:
    """A data set and a protocol, with the runs that have both."""
    if not runs:
        raise InputError("there are no records for this page yet: make one with `python -m harness run`")
    dataset = _choose_for_all_pages("Data set", datasets_of(runs), "dataset")
    runs = [run for run in runs if run.dataset == dataset]
    protocol = _choose_for_all_pages("Protocol", protocols_of(runs), "protocol")
    return dataset, protocol, [run for run in runs if protocol in run.rows]


@st.cache_resource(max_entries=8, ttl=300, show_spinner=False, hash_funcs={Run: lambda run: str(run.path)})
def inspect(run: Run, protocol: str) -> Inspection:
    return Inspection.of_run(run, protocol, folders()[1:])
