"""One Streamlit script a page. They draw; `harness` computes."""
