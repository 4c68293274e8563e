import json

import numpy as np
import pytest

from detectors.common.synthetic.scenes import demo_scene
from harness.analysis.diagnosis import diagnose
from harness.api import HeldOut
from harness.boxes import Boxes
from harness.cli import main
from harness.plugins.registry import load_detector


@pytest.fixture(scope="module")
def cases():
    photos = [demo_scene(seed)[0] for seed in range(3)]
    return [
        HeldOut(photo.id, fold, photo.image, *map(Boxes.from_rectangles, (photo.words, photo.letters)))
        for fold, photo in enumerate(photos)
    ]


def with_final_weights(changes):
    return load_detector("multilevel_cc", {**changes, "fold": None, "read_lines": False})


@pytest.mark.parametrize(
    ("damage", "stage"),
    [
        ({"min_height": 1000}, "candidates"),
        ({"screen_floor": 999}, "classifier"),
        ({"min_nodes": 999}, "grouping"),
    ],
)
def test_the_loss_is_laid_at_the_damaged_stage(cases, damage, stage):
    (result,) = diagnose(with_final_weights, [damage], cases, ["deteval"])
    assert result.scorings["deteval"].hmean == 0
    assert next(each.stage for each in result.stages if each.word_recall < 0.5) == stage
    assert [each.stage for each in result.stages if each.hmean_if_perfect["deteval"] > 0.3] == [stage]


def test_each_image_is_scored_by_the_model_that_left_it_out(cases):
    def build(changes):
        return with_final_weights({"text_threshold": 0.5 if changes["fold"] == 1 else 1})

    (result,) = diagnose(build, [{}], cases, ["deteval"], stages=False)
    assert np.flatnonzero(result.scorings["deteval"].credits[:, 0]).tolist() == [1]


def test_the_command_compares_settings(real_data, capsys):
    arguments = (
        "diagnose --detector multilevel_cc:paper --in-sample --limit 2 --scale 0.5 --against text_threshold=1"
    )
    assert main([*arguments.split(), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    usual, damaged = (row["scores"]["deteval"]["hmean"] for row in report["configurations"])
    assert (report["images"], report["out_of_fold"]) == (2, False)
    assert usual > damaged == 0
    assert main(arguments.split()) == 0
    assert "NOT out of fold" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--detector json:dumps", "cannot be diagnosed"),
        ("--detector multilevel_cc --dataset totaltxt", "did you mean totaltext"),
        ("--detector multilevel_cc --against linkag=1", "did you mean linkage"),
    ],
)
def test_mistakes_get_one_line(capsys, arguments, message):
    assert main(["diagnose", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
