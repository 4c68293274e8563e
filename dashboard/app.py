"""The script that Streamlit runs for every page."""

import streamlit as st

from dashboard.pages import PAGES, draw

# Streamlit only routes. Its own links to pages would add a step without choices to the browser's history.
routes = [
    st.Page(lambda: None, title=title, url_path=path or None, default=not path)
    for path, (title, _) in PAGES.items()
]
draw(st.navigation(routes, position="hidden").url_path)
