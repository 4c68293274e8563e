import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.analysis.leaderboard import report
from harness.analysis.leaderboard.library import reference_runs
from harness.analysis.leaderboard.overview import build_overview
from harness.analysis.leaderboard.published import bundled_figures
from harness.analysis.leaderboard.ranking import build_board
from harness.analysis.leaderboard.runs import datasets_of, protocols_of
from harness.reporting.latex import latex_table

OWN_FIGURES = """
[[table]]
source = "Our paper, Table 2"
dataset = "demo"
protocols = ["icdar13"]
columns = ["recall", "precision", "hmean"]
rows = [{ method = "Earlier work", scores = [70.10, 80, 74.72] }]
"""


def test_methods_by_data_sets_with_the_best_in_bold(shelf):
    for dataset, blind in ("one", (0, 1, 16)), ("two", (16, 0, None)):
        for label, count in zip("abc", blind, strict=True):
            if count is not None:
                shelf.add(label, shelf.ids[:count], dataset={"name": dataset}, reference=True)
    shelf.add("d", shelf.ids, dataset={"name": "one", "contamination": ["trained on it"]}, reference=True)
    shelf.add("limited", ids=shelf.ids[:2], dataset={"name": "one", "limited": True})
    assert shelf.cli("leaderboard", "--overview", "--markdown", "a.md")[0] == 0
    lines = [line.strip("| ").split(" | ") for line in Path("a.md").read_text().splitlines() if "|" in line]
    rows = {name: cells for name, *cells in lines}
    assert list(rows)[2:] == ["a", "b", "c", "d"]
    assert "d: contaminated on one:test." in Path("a.md").read_text()
    assert rows["a"][:3] == rows["b"][3:] == ["**100.0**"] * 3
    assert re.fullmatch(r"\*9\d\.\d\*", rows["b"][2])  # Tied with the best.
    assert "*" not in rows["a"][5] and rows["c"][3:] == ["-"] * 3


def test_a_users_own_published_rows(shelf):
    shelf.add("net")
    (shelf.own / "published.toml").write_text(OWN_FIGURES)
    assert re.search(r"Earlier work +74.72 +80 +70.10 +Our paper", shelf.cli("leaderboard")[1])
    assert re.search(r"Earlier work +\*80 +\*70.1 +\*74.7", shelf.cli("leaderboard", "--overview")[1])
    assert len(json.loads(shelf.cli("leaderboard", "--protocol", "iou", "--json")[1])["rows"]) == 1
    (shelf.own / "published.toml").write_text(OWN_FIGURES.replace("demo", "dmeo"))
    assert "figures on dmeo are left out" in shelf.cli("leaderboard")[2]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("70.10, 80, 74.72", "0.7, 0.8, 0.75", "write percentages"),
        ("70.10, ", "", "one score for each"),
        ("70.10", "701", "less than or equal to 100"),
        ("source", "sauce", "did you mean source"),
        ('"icdar13"', '"icdar31"', "did you mean icdar13"),
    ],
)
def test_a_mistake_in_published_rows_is_named(shelf, old, new, cause):
    shelf.add("net")
    (shelf.own / "published.toml").write_text(OWN_FIGURES.replace(old, new))
    status, _, err = shelf.cli("leaderboard")
    assert (status, cause in err, "published.toml" in err) == (2, True, True)


def assert_fits(tables, folder, options=""):
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex and booktabs")
    body = "\n\\clearpage\n".join(map(latex_table, tables))
    preamble = rf"\documentclass[{options}]{{article}}\usepackage{{booktabs}}"
    (folder / "tables.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}", "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "tables.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert not re.findall("Overfull.*|Float too large.*", done.stdout)


@pytest.mark.parametrize("options", ["", "twocolumn"])
def test_the_reference_tables_fit_the_page(tmp_path, options):
    runs = reference_runs()
    tables = [build_overview(runs, published=bundled_figures()).table()]
    for dataset in datasets_of(runs):
        protocol = protocols_of([run for run in runs if run.dataset == dataset])[0]
        board = build_board(runs, dataset, protocol, ["ablations", "seeds"], published=bundled_figures())
        tables += report.tables(board) + report.detail_tables(board)
    assert_fits(tables, tmp_path, options)


def test_long_names_and_many_data_sets_fit_the_page(shelf, markup, tmp_path):
    for number in range(8):
        for label in markup, "W" * 70, "my_package.detectors.large_model:detect":
            shelf.add(label, dataset={"name": f"warehouse_photographs_{number}"}, failures={"img_1": "x"})
    runs = shelf.runs()
    board = build_board(runs, runs[0].dataset, "iou")
    assert_fits([build_overview(runs).table(), *report.tables(board), *report.detail_tables(board)], tmp_path)
