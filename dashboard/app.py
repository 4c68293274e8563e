"""The dashboard's entry point, which `python -m harness dashboard` hands to Streamlit."""

import streamlit as st

from dashboard import parts, state
from harness.errors import InputError

st.set_page_config(page_title="Scene text detection", layout="wide")
page = st.navigation(
    [
        st.Page("views/leaderboard.py", title="Leaderboard", default=True),
        st.Page("views/compare.py", title="Compare"),
        st.Page("views/inspect.py", title="Inspect"),
        st.Page("views/ablations.py", title="Ablations"),
        st.Page("views/upload.py", title="Try", url_path="try"),
    ],
    position="top",
)
st.html(f"<style>{parts.STYLE}</style>")
state.enter(page.title)
try:
    page.run()
except InputError as error:
    parts.notice(str(error))
