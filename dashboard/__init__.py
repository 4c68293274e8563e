"""The Streamlit pages. They draw; `harness` computes."""
