import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from harness.data import load_dataset
from harness.reporting.html import figures

DEMO = Path(__file__).parents[2] / "datasets/demo"


def content(path):
    """Without the scripts."""
    return Path(path).read_text().partition("<script>")[0]


def test_a_report_holds_images_only_on_request(shelf):
    shelf.add("old", ["img_3", "img_7"])
    shelf.add("new", ["img_7"])
    assert shelf.cli("leaderboard", "--html", "site/a.html")[0] == 0
    assert "<img" not in content("site/a.html") and "data-figure" in content("site/a.html")
    assert shelf.cli("leaderboard", "--html", "b.html", "--pictures", "1")[0] == 0
    assert content("b.html").count("<img") == 2
    assert shelf.cli("compare", "old", "new", "--html", "c.html", "--pictures", "5")[0] == 0
    assert re.findall('<img [^>]*alt="(.*?)"', content("c.html")) == ["img_3"]


def test_pictures_of_an_own_folder_need_that_folder_and_no_path_is_published(shelf, tmp_path):
    shutil.copytree(DEMO, "signs")
    Path("signs/labels/gt_img_1.txt").write_text('1, 1, 50, 20, "mine"')
    shelf.add("net", ["img_1", "img_2"], truth=load_dataset("signs").truth, dataset={"name": "signs"})
    command = "leaderboard", "--html", "a.html", "--pictures", "2"
    status, _, error = shelf.cli(*command)
    assert status == 2 and "--data FOLDER" in error and not Path("a.html").exists()
    Path("signs/images/img_2.jpg").write_text("damaged")
    assert shelf.cli(*command, "--data", str(tmp_path / "signs"))[0] == 0
    assert "“mine”" in content("a.html") and str(tmp_path) not in content("a.html")


def test_pictures_go_with_a_report(shelf):
    status, _, error = shelf.cli("leaderboard", "--pictures", "2")
    assert status == 2 and "--html" in error


@pytest.mark.parametrize("seconds", [[0.5], [1, 1], [0.0501, 0.0503], [0.004, 263], [1e-5, 9e3]])
def test_a_time_axis_has_a_few_round_ticks_around_its_values(seconds):
    ticks = figures.log_axis("", seconds)["tickvals"]
    assert ticks[0] < min(seconds) and max(seconds) < ticks[-1] and len(ticks) <= 6
    assert all(
        re.fullmatch(r"[1235]e[+-]\d+", f"{tick:.0e}") and float(f"{tick:.0e}") == tick for tick in ticks
    )


def test_the_script_for_a_teams_board_runs(shelf, monkeypatch):
    page = (DEMO.parents[1] / "docs/team-board.md").read_text()
    (script,) = re.findall("```sh\n(#!.*?)```", page, re.DOTALL)
    shutil.copytree(DEMO, "data/signs")
    Path("submissions/ana").mkdir(parents=True)
    with zipfile.ZipFile("submissions/ana/my net.zip", "w") as archive:
        archive.writestr("res_img_1.txt", ",".join(map(str, shelf.truth["img_1"].bounds[0])))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    subprocess.run(["sh", "-c", script], check=True)
    assert "my net (ana)" in content("site/index.html")
