"""`export` against the rules of the competition's scripts."""

import json
import re
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness.boxes import Boxes, BoxesByImage
from harness.formats import read_boxes
from harness.formats.export import results_zip, truth_zip

quick = settings(
    max_examples=60, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
outlines = st.lists(st.tuples(st.floats(-20, 50), st.floats(-20, 50)), min_size=3, max_size=7)


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name).decode().splitlines() for name in archive.namelist()}


@pytest.fixture
def export(write, cli, tmp_path):
    def export(files, *options):
        result = cli("export", "--detections", write("det", files), "--out", tmp_path / "out.zip", *options)
        return contents(tmp_path / "out.zip") if result.status == 0 else result.err

    return export


@quick
@given(st.lists(outlines, max_size=4))
def test_any_outline_becomes_a_line_that_the_scripts_accept(tmp_path, polygons):
    images = BoxesByImage.of({"a": Boxes.from_polygons(polygons)})
    rows = {}
    for shape in ("rect", "quad"):
        (tmp_path / "a.zip").write_bytes(results_zip(images, {"a": "1"}, shape, False))
        rows[shape] = [
            list(map(int, line.split(","))) for line in contents(tmp_path / "a.zip")["res_img_1.txt"]
        ]
        assert len(rows[shape]) == len(polygons)
    for left, top, right, bottom in rows["rect"]:
        assert right >= max(left, 0) and bottom >= max(top, 0)
    for row in rows["quad"]:
        x, y = row[0::2], row[1::2]
        assert sum((x[i] - x[i - 1]) * (y[i] + y[i - 1]) for i in range(4)) <= 0


@quick
@given(st.lists(st.text(' a,"\\1é', max_size=6), min_size=1, max_size=3))
def test_exported_texts_read_back(tmp_path_factory, texts):
    images = BoxesByImage.of({"a": Boxes.from_rectangles([[0, 0, 9, 9]] * len(texts), texts=texts)})
    path = tmp_path_factory.mktemp("export") / "a.zip"
    path.write_bytes(truth_zip(images, {"a": "1"}, "rect"))
    assert read_boxes(path, "truth").boxes["img_1"].texts == texts


def test_names_integers_and_no_confidences(export):
    files = {"img_1.txt": "0.4,0.6,99.2,19,0.9", "2.txt": ""}
    assert export(files) == {"res_img_1.txt": ["0,1,99,19"], "res_img_2.txt": []}


def test_confidences_are_plain_decimals(export):
    lines = export({"img_1.txt": "0,0,9,9,1e-05\n0,0,9,9,1"}, "--confidences")["res_img_1.txt"]
    assert lines == ["0,0,9,9,0.00001", "0,0,9,9,1.0"]
    assert "between 0 and 1" in export({"img_1.txt": "0,0,9,9,95"}, "--confidences", "--force")


def test_the_ground_truth_decides_shape_and_numbers(export, write):
    truth = write("gt", {"gt_img_007.txt": "0,0,9,0,9,9,0,9,a"})
    assert export({"7.txt": "0,0,9,5"}, "--gt", truth) == {"res_img_007.txt": ["0,0,9,0,9,5,0,5"]}


def test_a_polygon_becomes_its_turned_rectangle(export):
    diamond = "10,0,15,5,30,20,20,30,0,10"
    assert export({"img_1.txt": diamond})["res_img_1.txt"] in (
        ["10,0,30,20,20,30,0,10"],
        ["0,10,10,0,30,20,20,30"],
    )


def test_names_never_become_paths(export, write, tmp_path):
    box = json.dumps([{"points": [[0, 0], [9, 0], [9, 9], [0, 9]], "transcription": "two\nlines"}])
    labels = {"labels.txt": f"../../a.jpg\t{box}\n/b/a.jpg\t[]"}
    assert "give --gt-out" in export(labels)
    results = export(labels, "--gt", write("gt", labels), "--gt-out", tmp_path / "gt.zip")
    truth = contents(tmp_path / "gt.zip")
    assert all(re.fullmatch(r"(gt|res)_img_[12]\.txt", name) for name in results | truth)
    assert truth["gt_img_1.txt"] == [results["res_img_1.txt"][0] + ',"two lines"']


def test_nothing_is_overwritten_unasked(export, write, cli):
    export({"img_1.txt": "0,0,9,9"})
    assert "give --force" in export({"img_1.txt": "0,0,5,5"})
    assert export({}, "--force") == {"res_img_1.txt": ["0,0,5,5"]}
    own = write("own.zip", {"img_1.txt": "0,0,9,9,0.5"})
    assert cli("export", "--detections", own, "--out", own, "--force").status == 2


def test_texts_for_the_end_to_end_task(export):
    lines = export({"img_1.txt": '0,0,9,9,0.5,2024\n0,0,9,9,0.25,a,"b'}, "--texts", "--confidences")
    assert lines["res_img_1.txt"] == ['0,0,9,9,0.5,"2024"', '0,0,9,9,0.25,"a,\\"b"']
    assert "no texts" in export({"img_1.txt": "0,0,9,9"}, "--texts", "--force")


def test_a_word_that_is_ignored_by_a_flag_is_written_as_dont_care(tmp_path):
    words = Boxes.from_rectangles([[0, 0, 9, 9]], texts=["faint"], ignore=[True])
    (tmp_path / "a.zip").write_bytes(truth_zip(BoxesByImage.of({"a": words}), {"a": "1"}, "rect"))
    assert contents(tmp_path / "a.zip") == {"gt_img_1.txt": ['0,0,9,9,"###"']}


def test_a_run_record(write, cli, tmp_path):
    sides = (
        "--gt",
        write("gt", {"img_1.txt": "0,0,9,9,a"}),
        "--detections",
        write("det", {"img_1.txt": "1,0,9,9"}),
    )
    record = cli("evaluate", *sides, "--save", "a", "--results-dir", tmp_path, "--json").json["record"]
    assert cli("export", "--detections", record, "--out", tmp_path / "out.zip").status == 0
    assert contents(tmp_path / "out.zip") == {"res_img_1.txt": ["1,0,9,9"]}
    assert "not ground truth" in cli("evaluate", "--gt", record, "--detections", record).err
