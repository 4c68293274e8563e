import runpy
import shutil
from pathlib import Path

import pytest

from harness.analysis.leaderboard.library import reference_runs
from harness.analysis.leaderboard.published import bundled_figures
from harness.analysis.leaderboard.readme import readme_table, with_section
from harness.records import DetectorInfo
from harness.runner.grid import read_sweep

ROOT = Path(__file__).parents[2]
REPRODUCTION = ROOT / "docs/reproduction.md"


@pytest.fixture
def refreshed(tmp_path):
    def refresh():
        copy = Path(shutil.copy(REPRODUCTION, tmp_path))
        runpy.run_path(str(ROOT / "benchmarks/reproduction.py"))["refresh"](copy, reference_runs())
        return copy.read_text("utf-8")

    return refresh


def test_the_readme_table_is_fresh():
    readme = ROOT / "README.md"
    fresh = with_section(readme, "leaderboard", readme_table(reference_runs()))
    assert readme.read_text("utf-8") == fresh, "run `python -m harness leaderboard --readme README.md`"


def test_the_reproduction_tables_are_fresh(refreshed):
    assert REPRODUCTION.read_text("utf-8") == refreshed(), "run `python benchmarks/reproduction.py`"


def test_the_readme_table_follows_the_reference_records_alone(shelf):
    readme = Path("README.md")
    readme.write_text("Before\n<!-- leaderboard:start -->stale<!-- leaderboard:end -->\nAfter\n")
    shelf.add("shipped", dataset={"name": "icdar13"}, reference=True)
    shelf.add("mine", dataset={"name": "icdar13"})
    assert shelf.cli("leaderboard", "--readme", "README.md")[0] == 0
    text = readme.read_text()
    assert text.startswith("Before\n") and text.endswith("\nAfter\n")
    assert "| shipped | 100.00" in text and "79.7" in text
    assert "mine" not in text and "stale" not in text

    readme.write_text("No markers")
    assert (shelf.cli("leaderboard", "--readme", "README.md")[0], readme.read_text()) == (2, "No markers")


def test_the_reproduction_tables_follow_the_records(shelf, refreshed):
    for changes in {}, {"seed": 1}, {"seed": 2}:
        for label, blind in ("context_crf:paper", ()), ("context_crf:scheme1", shelf.ids[:12]):
            shelf.add(
                label, blind, dataset={"name": "icdar13"}, detector={"overrides": changes}, reference=True
            )
    shelf.add_classifier("context_crf:scheme3", 3)
    shelf.add_classifier("multilevel_cc:paper", 4, "components:test")
    text = refreshed()
    assert "| 100.00 (100.0-100.0) | 79.66 |" in text
    assert "| 97.00 (97.0-97.0) | 97.88 |" in text
    assert "| 1,200 | 5,820 | 1,200 | 12,289 | 96.00 |" in text
    assert "| +1.94 | 3 | 24 | better |" in text
    assert "On icdar13:test, yes: F changes by +" in text and "It has not been tested here." in text


def test_the_sweep_has_a_run_for_each_figure_that_names_one():
    requests = read_sweep(ROOT / "results/reproduction.toml")
    planned = set()
    for request in requests:
        request.check()
        changes = {key: value for key, value in request.overrides.items() if (key, value) != ("seed", 0)}
        label = DetectorInfo(name=request.detector, overrides=changes).label
        planned.add((label, f"{request.selection.dataset}:{request.selection.split or 'test'}"))
    assert len(planned) == len(requests)
    assert {(figure.run, figure.dataset) for figure in bundled_figures() if figure.run} <= planned


def test_a_published_f_that_disagrees_with_its_p_and_r_says_so():
    for figure in bundled_figures():
        if "hmean" in (scores := figure.scores):
            harmonic = 2 / (1 / scores["precision"] + 1 / scores["recall"])
            assert (abs(harmonic - scores["hmean"]) > 0.01) == ("harmonic" in figure.note), figure
