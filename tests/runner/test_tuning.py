"""A sweep that chooses settings on a training split."""

import json
import shutil
from pathlib import Path

import pytest

from harness import records

GRID = """
[[grid]]
detectors = ["toys:detect"]
datasets = ["photos"]
protocols = ["iou"]
settings = { margin = [150, 0, 20], weights = "none" }
min_confidence = [0.9, 0.01]
tune = { dataset = "training", split = "test", sample = 3 }
"""


@pytest.fixture
def training(project):
    """Images 11 to 15, labelled 150 pixels too wide: the best margin here is the worst on `photos`."""
    Path("training").mkdir()
    for number in range(11, 16):
        project.add_image(number)
        shutil.move(f"photos/img_{number}.png", "training")
        Path(f"photos/gt_img_{number}.txt").unlink()
        Path(f"training/gt_img_{number}.txt").write_text(f"{10 + number},20,{259 + number},39,word\n")
    Path("sweep.toml").write_text(GRID)


def test_settings_are_chosen_on_the_training_images_and_scored_once(project, training):
    status, out, err = project.cli("sweep", "sweep.toml", "--json", "--workers", "1", "--slice", "height")
    assert status == 0, err
    (run,) = json.loads(out)["runs"]
    assert records.record_paths([Path("results")]) == [Path(run["record"])]
    record = records.load(run["record"])
    tuning = record.detector.tuning
    assert tuning.chosen == {"margin": 150, "min_confidence": 0.01}
    assert (tuning.dataset, tuning.images, tuning.protocol) == ("training:test", 3, "iou")
    assert [candidate.score for candidate in tuning.candidates] == [0, 1, 0, 0, 0, 0]
    assert (record.detector.label, record.scores["iou"].hmean) == ("toys:detect weights=none", 0)
    assert run["scores"]["iou"]["slices"]["height"]["16-31 px"]["words"] == 6
    calls = project.calls()
    assert [number for number in calls if number < 10] == [1, 1, 2, 3, 4, 5, 6]
    assert len([number for number in calls if number > 10]) == 3 * (3 + 1)  # A threshold costs no detection.

    again = records.load(json.loads(project.cli(*record.command, "--json", "--workers", "1")[1])["record"])
    assert (again.found, again.scores) == (record.found, record.scores)


def test_a_copy_of_a_scored_image_is_not_tuned_on(project, training):
    for name in "img_1.png", "gt_img_1.txt":
        shutil.copy(f"photos/{name}", "training")
    Path("sweep.toml").write_text(GRID.replace(", sample = 3", ""))
    status, out, _ = project.cli("sweep", "sweep.toml", "--workers", "1")
    assert (status, "[tuned on training:test: margin=150 min_confidence=0.01]" in out) == (0, True)
    (path,) = records.record_paths([Path("results")])
    assert records.load(path).detector.tuning.images == 5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('dataset = "training", ', "", "cannot tune on photos:test and score photos:test"),
        ('split = "test"', 'split = "tset"', "did you mean test"),
        ("sample = 3", 'protocol = "iuo"', "did you mean iou"),
        ("margin =", "margn =", "did you mean margin"),
    ],
)
def test_a_bad_search_is_refused_before_any_work(project, training, old, new, message):
    Path("sweep.toml").write_text(GRID.replace(old, new))
    status, _, err = project.cli("sweep", "sweep.toml")
    assert (status, project.calls()) == (2, [])
    assert message in err
