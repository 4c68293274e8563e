import json
from pathlib import Path

import pytest

from harness import records

SWEEP = """
[[grid]]
detectors = ["toys:Bars", "toys:Bars:paper"]
datasets = [{ name = "photos", split = "test", protocols = ["deteval"] }]
settings = { seed = [0, 1] }

[[grid]]
detectors = ["toys:Bars", "toys:jitter"]
datasets = ["photos"]
protocols = ["iou"]
"""


def sweep(project, status=0):
    found, out, err = project.cli("sweep", "sweep.toml", "--json", "--workers", "1")
    assert found == status, err
    return {run["detector"]: run for run in json.loads(out)["runs"]}


def test_a_sweep_shares_stages_and_skips_only_what_is_still_true(project):
    Path("sweep.toml").write_text(SWEEP.replace("\n", "\r\n"), "utf-8-sig")
    runs = sweep(project)
    bars = ["toys:Bars", "toys:Bars seed=1", "toys:Bars:paper", "toys:Bars:paper seed=1"]
    assert list(runs) == [*bars, "toys:jitter"]
    assert list(runs["toys:Bars"]["scores"]) == ["deteval", "iou"]
    assert runs["toys:jitter"]["scores"]["iou"]["hmean"] == 1
    assert project.calls() == [1, 2, 3, 4, 5, 6]
    assert all(records.load(runs[name]["record"]).seconds.min() >= 0.03 for name in bars)

    again = sweep(project)
    assert all(again[name] == runs[name] | {"skipped": True} for name in bars)
    assert not again["toys:jitter"]["skipped"]  # It declares no files.
    assert project.calls() == []
    assert "deteval F 100.00, iou F 100.00 [finished earlier]" in project.cli("sweep", "sweep.toml")[1]

    project.add_image(3, shade=9)
    assert not any(run["skipped"] for run in sweep(project).values())


def test_a_crash_spares_the_other_detectors_and_is_not_finished(project):
    Path("sweep.toml").write_text(
        '[[grid]]\ndetectors = ["toys:Bars"]\ndatasets = ["photos"]\nlimit = 1\n'
        "settings.crash = [true, false]"
    )
    assert [run["failed"] for run in sweep(project, 1).values()] == [1, 0]
    assert {name: run["skipped"] for name, run in sweep(project, 1).items()} == {
        "toys:Bars": True,
        "toys:Bars crash=True": False,
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("settings =", "setings =", "grid 1: unknown key 'setings'; did you mean settings"),
        ("[0, 1]", "[]", "seed has no values"),
        ("[0, 1]", "[0, 1", "line 5"),
        ("toys:jitter", "toys:jiter", "did you mean jitter"),
        ('["iou"]', '["iuo"]', "did you mean iou"),
        ('datasets = ["photos"]', "", "grid 2 datasets: Field required"),
    ],
)
def test_a_mistake_anywhere_stops_the_sweep_before_any_work(project, old, new, message):
    Path("sweep.toml").write_text(SWEEP.replace(old, new))
    status, _, err = project.cli("sweep", "sweep.toml")
    assert (status, project.calls()) == (2, [])
    assert message in err
