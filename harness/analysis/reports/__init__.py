"""What the dashboard and the HTML reports show, as fragments of a page."""

from harness.analysis.reports.documents import comparison_report, leaderboard_report

__all__ = ["comparison_report", "leaderboard_report"]
