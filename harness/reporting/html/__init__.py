"""Fragments of HTML, shared by the dashboard and the reports. `assets/` styles them and draws the charts."""
