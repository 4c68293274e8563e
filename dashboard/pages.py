"""The pages, by their paths."""

import streamlit as st

from dashboard import parts
from dashboard.view import View
from dashboard.views import ablations, compare, inspect, leaderboard, overview, photo, results
from harness.errors import InputError
from harness.reporting.html import markup

PAGES = {
    "": ("Overview", overview.page),
    "leaderboard": ("Leaderboard", leaderboard.page),
    "compare": ("Compare", compare.page),
    "inspect": ("Inspect", inspect.page),
    "ablations": ("Ablations", ablations.page),
    "upload": ("Upload results", results.page),
    "try": ("Try a photo", photo.page),
}


def draw(path: str) -> None:
    if not path and st.query_params:
        path = "leaderboard"  # The overview has no choices, so such a link is to a board.
    title, page = PAGES[path]
    st.set_page_config(page_title=f"{title} · Scene text detection", layout="wide")
    parts.load_assets()
    parts.tabs({f"/{each}": name for each, (name, _) in PAGES.items()}, f"/{path}", "pages")
    try:
        page(View(path))
    except InputError as error:
        parts.show(markup.notice(str(error)))
