"""Files that are well formed but mean something else. None may give a score."""

import json

import numpy as np
import pytest

import harness
from harness.data import load_dataset
from harness.errors import InputError
from harness.formats import read_boxes

BOXES = [(200 + 7 * n, 100 + 40 * n, 300 + 9 * n, 125 + 40 * n) for n in range(24)]


@pytest.fixture
def evaluate(write, cli):
    def evaluate(pattern, *options, count=None):
        rows = [
            {"n": n, "l": left, "t": top, "r": right, "b": bottom, "w": right - left, "h": bottom - top}
            for n, (left, top, right, bottom) in enumerate(BOXES[:count])
        ]
        truth = write("gt", {"gt_1.txt": "\n".join("{l},{t},{r},{b},word".format(**row) for row in rows)})
        found = write("det", {"res_1.txt": "\n".join(pattern.format(**row) for row in rows)})
        return cli("evaluate", "--gt", truth, "--detections", found, "--json", *options)

    return evaluate


@pytest.mark.parametrize(
    ("pattern", "count", "cause"),
    [
        ("{l},{t},{r},{b},0,0.9", 1, "field 6 looks like a confidence"),
        ("0 {l} {t} {r} {b} 0.9", 1, "field 6 looks like a confidence"),
        ("0.{l},{l},{t},{r},{b}", None, "field 1 looks like a confidence"),
        ("0,{l},{t},{r},{b}", None, "a class or a row number"),
        ("{n},{l},{t},{r},{b}", None, "a class or a row number"),
        ("2,0.{l},0.{t},0.{w},0.{h}", 1, "fractions of 1 after a class"),
        ("{l},{t},{r},{b},-{n}.5", 1, "--det-columns x1,y1,x2,y2,degrees"),
        ("{l},{t},{w},{h}", None, "--det-columns x,y,w,h"),
    ],
)
def test_other_columns_are_refused(evaluate, pattern, count, cause):
    result = evaluate(pattern, count=count)
    assert result.status == 2 and cause in result.err and "res_1.txt, line 1" in result.err


@pytest.mark.parametrize(
    ("pattern", "options"),
    [
        ("{l},{t},{w},{h},0.9", ["--det-format", "xywh"]),
        ("{l},{t},{r},{b},0,0.9", ["--det-format", "rect"]),
        ("{l},{t},{r},{b},1.0,0", []),
        ("{l},{t},{r},{b},{w}", []),
        ("{r},{b},{l},{t}", []),
    ],
)
def test_their_neighbours_are_read(evaluate, pattern, options):
    assert evaluate(pattern, *options).json["scores"]["iou"]["hmean"] == 1


def test_swapped_sides_are_refused_but_either_may_meet_itself(write, cli):
    truth, found = write("gt", {"gt_1.txt": "0,0,99,19,a"}), write("det", {"res_1.txt": "0,0,99,19"})
    assert "sides are swapped" in cli("evaluate", "--gt", found, "--detections", truth).err
    assert [cli("evaluate", "--gt", side, "--detections", side).status for side in (truth, found)] == [0, 0]


def test_one_missing_score_does_not_drop_the_others(write):
    box = {"image_id": 1, "bbox": [0, 0, 99, 19]}
    folder = write("det", {"results.json": json.dumps([box | {"score": 0.9}, box])})
    with pytest.raises(InputError, match=r"annotation 2: has no score"):
        read_boxes(folder, "detections")


@pytest.mark.parametrize(
    "line",
    ['"a.jpg"\t"[{""points"": [[0,0],[9,0],[9,5],[0,5]]}]"', "a.jpg\t[[[0,0],[9,0],[9,5],[0,5]]]"],
)
def test_paddle_lines_quoted_or_with_bare_outlines(write, line):
    found = read_boxes(write("det", {"results.txt": line}), "detections").boxes
    assert found["a"].bounds.tolist() == [[0, 0, 9, 5]]


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        ((BOXES, [0.9] * len(BOXES)), "give confidences in a last column"),
        ([{"box": BOXES[0]}], "expected rows of numbers"),
        ([(x, y, right - x, bottom - y) for x, y, right, bottom in BOXES], 'det_columns="x,y,w,h"'),
    ],
)
def test_arrays_that_are_not_corners(found, cause):
    with pytest.raises(InputError, match=cause):
        harness.evaluate([BOXES], [found])


def test_boxes_may_come_from_a_generator():
    assert harness.evaluate([BOXES], [iter(BOXES)])["iou"].hmean == 1


def test_absolute_paths_do_not_become_ids(write):
    lines = "/home/me/day/1.jpg\t[]\n/home/me/night/1.jpg\t[]"
    assert list(read_boxes(write("gt", {"Label.txt": lines}), "truth").boxes) == ["day/1", "night/1"]


def test_a_zip_is_named_as_one(write, cli):
    path = write("det.zip", {"res_1.txt": "0,0,99,19"})
    assert "end its name with .zip" in cli("export", "--detections", path, "--out", path.with_name("out")).err
    with pytest.raises(InputError, match="a zip named"):
        read_boxes(path.rename(path.with_suffix("")), "detections")


def test_an_absent_file_is_named_without_an_error_number(cli):
    assert cli("sweep", "absent.toml").err == "error: absent.toml: No such file or directory\n"


def test_a_photo_called_label_hides_no_other(write):
    files = {"label_1.jpg": "", "label_1.txt": "0,0,9,9", "shop.jpg": "", "shop.txt": "0,0,9,9"}
    assert list(load_dataset(write("own", files)).truth) == ["label_1", "shop"]


def test_train_is_not_scored_in_place_of_a_split_with_an_unusual_name(write):
    files = {"train/a.jpg": "", "train/a.txt": "0,0,9,9", "eval/b.jpg": "", "eval/b.txt": "0,0,9,9"}
    folder = write("own", files)
    with pytest.raises(InputError, match=r"eval/b\.txt is in no split"):
        load_dataset(folder)
    assert list(load_dataset(folder / "eval").truth) == ["b"]


def test_the_padding_of_a_batch_is_no_box():
    truth = np.array([[BOXES[0], BOXES[1]], [BOXES[2], [-1] * 4], [[-1] * 4] * 2])
    scoring = harness.evaluate(truth, truth.clip(0))["iou"]
    assert (scoring.hmean, scoring.counts["words"], scoring.counts["detections"]) == (1, 3, 3)


def test_python_errors_name_the_cause(tmp_path):
    with pytest.raises(InputError, match="1 images, but 2 were expected"):
        harness.evaluate([BOXES, BOXES], [BOXES])
    with pytest.raises(InputError, match="No such file"):
        harness.evaluate(tmp_path / "absent.zip", {})


def test_a_photo_of_a_license_keeps_its_labels(write):
    files = {"license.txt": "0,0,9,9,a", "shop.txt": "0,0,9,9,b", "classes.txt": "0\n1\n2\n3\n4"}
    assert list(read_boxes(write("gt", files), "truth").boxes) == ["license", "shop"]
