import json
import weakref
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor

import harness
from harness import records
from harness.errors import InputError
from harness.reporting.overlays import COLOURS, overlay_paths
from harness.runner.evaluation_sets import DetectionSet
from harness.runner.selection import Selection


def test_json_is_alone_on_standard_output_and_agrees_with_the_record(project):
    (project.folder / "photos/img_6.png").unlink()
    status, out, err = project.cli(
        *("run", "--detector", "toys:detect", "--dataset", str(project.folder / "photos"), "--json"),
        *("--set", "margin=60", "--protocol", "icdar13", "--protocol", "iou", "--threshold", "iou.iou=0.7"),
    )
    report = json.loads(out)
    record = records.load(report["record"])
    assert (status, report["images"], report["expected"], report["failed"]) == (0, 5, 6, 0)
    assert "5 of 6" in err
    assert {name: scores["hmean"] for name, scores in report["scores"].items()} == {"icdar13": 1, "iou": 0}
    assert report["seconds_per_image"] == record.seconds_per_image > 0
    assert record.detector.label == "toys:detect margin=60"
    assert record.scores["iou"].thresholds["iou"] == 0.7
    assert record.detections()["img_2"].bounds.tolist() == [[12, 20, 171, 39]]
    assert str(project.folder) not in Path(report["record"]).read_text()
    assert not list(project.folder.glob("results/.unfinished/*"))


def test_summary_marks_limited_and_contaminated_runs_and_overlays_are_drawn(project):
    status, out, _ = project.cli(
        "run", "--detector", "toys:Bars:seeded", "--dataset", "photos", "--limit", "2", "--overlays", "drawn"
    )
    assert status == 0
    for expected in "toys:Bars:seeded on photos:test: 2 of 6 images (limited)", "Contaminated", "one-to-one":
        assert expected in out
    drawn = np.asarray(Image.open("drawn/img_1.overlay.jpg"), int)
    assert np.abs(drawn - ImageColor.getrgb(COLOURS["matched"])).sum(axis=2)[15:45].min() < 60


def test_python_chooses_images_by_id_and_need_write_nothing(project):
    result = harness.run("toys:detect", "photos", ids=["img_5", "img_2"], results_dir=None, workers=1)
    assert (result.record.ids, result.path, project.calls()) == (
        ["img_2", "img_5"],
        None,
        [2, 2, 5],
    )  # With a warm-up.
    assert result.scorings["iou"].hmean == 1
    assert not Path("results").exists()
    with pytest.raises(InputError, match="img_9"):
        harness.run("toys:detect", "photos", ids=["img_9"])


def test_detections_do_not_depend_on_the_workers(project):
    one, three = (project.run("toys:jitter", "--workers", workers) for workers in "13")
    assert one.found == three.found
    assert (one.environment.workers, three.environment.workers) == (1, 3)


def test_few_images_are_in_memory_at_once(project, monkeypatch):
    for number in range(7, 31):
        project.add_image(number)
    photos, alive, read = weakref.WeakSet(), [], DetectionSet.input

    def watched(self, image_id):
        photos.add(photo := read(self, image_id))
        alive.append(len(photos))
        return photo

    monkeypatch.setattr(DetectionSet, "input", watched)
    project.run("toys:detect")
    assert len(alive) == 2 * 30 and max(alive) <= 4  # Each is also read for its digest.


def test_workers_share_the_cores(project, monkeypatch):
    pytest.importorskip("cv2")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr("harness.runner.pool.usable_cores", lambda: 2)
    project.run("toys:threads", "--workers", "2")
    assert set(project.calls()) == {1}


def test_a_classification_task_goes_through_the_same_runner(project):
    project.register("harness.tasks", "shades", "toys:Shades")
    status, out, _ = project.cli("run", "--detector", "toys:Bars", "--dataset", "shades", "--json")
    report = json.loads(out)
    scores, record = report["scores"]["patch"], records.load(report["record"])
    assert (status, scores["accuracy"], scores["balanced_accuracy"]) == (0, 0.9, 0.75)
    assert scores["confusion"] == record.classification.confusions.sum(axis=0).tolist() == [[16, 0], [2, 2]]
    assert (record.dataset.label, record.detector.settings["margin"]) == ("shades:by_image", 1)


def test_detect_turns_photos_upright_and_survives_a_bad_one(project):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open("photos/img_1.png").transpose(Image.Transpose.ROTATE_90).save("café.png", exif=exif)
    Path("broken.jpg").write_text("not a photo")
    status, out, err = project.cli("detect", "café.png", "broken.jpg", "--detector", "toys:detect", "--json")
    good, bad = json.loads(out)["images"]
    assert (status, good["boxes"]) == (1, [[11, 20, 110, 39, 1 / 3]])
    assert Image.open(good["overlay"]).size == (201, 80)
    assert "not an image" in bad["failure"] and "broken.jpg failed" in err


def test_names_never_become_paths(tmp_path):
    paths = overlay_paths(tmp_path, ["../../x", "x", "X", "x-2", "/etc/passwd", "", "日本", "a" * 999])
    assert len({path.name.lower() for path in paths}) == 8
    for path in paths:
        path.touch()
    assert set(tmp_path.iterdir()) == set(paths)


def test_the_recorded_command_repeats_the_run_and_gives_nothing_away(project):
    Path("paid.py").write_text(
        "from toys import bar\n"
        "def detect(image, api_key='', grow=(0, 0, 0, 0), device='cpu'):\n"
        "    return [[*(bar(image) + __import__('numpy').array(grow)), 1 / (image.shape[1] - 200)]]\n"
    )
    first = harness.run(
        f"{project.folder}/paid.py:detect",
        project.folder / "photos",
        settings={"api_key": "hunter2", "grow": (0, 0, 9, 0)},
        protocols="iou",
        thresholds={"iou": 0.7},
        min_confidence=0.3,
        ids=["img_2", "img_5"],
        author="A team",
        workers=1,
    )
    assert (first.record.author, first.scorings["iou"].recall) == ("A team", 0.5)
    saved = first.path.read_text() + first.path.name
    assert "hunter2" not in saved and str(project.folder) not in saved
    again = records.load(json.loads(project.cli(*first.record.command, "--json")[1])["record"])
    for part in "detector", "dataset", "ids", "found", "scores":
        assert getattr(again, part) == getattr(first.record, part)


def test_a_sample_is_spread_and_hardly_moves_when_an_image_is_absent():
    ids = [f"img_{number}" for number in range(200)]
    sample = Selection("any", sample=20).among(ids)
    assert len(sample) == 20 and ids.index(sample[0]) < 50 and ids.index(sample[-1]) > 150
    ids.remove(sample[3])
    assert len(set(sample) - set(Selection("any", sample=20).among(ids))) == 1


def test_images_without_labels_count_as_absent(project):
    for number in range(3, 7):
        Path(f"photos/gt_img_{number}.txt").unlink()
    Path("sweep.toml").write_text('[[grid]]\ndetectors = ["toys:Bars"]\ndatasets = ["photos"]')
    run = "run", "--detector", "toys:Bars", "--dataset", "photos", "--workers", "1"
    for command in run, ("sweep", "sweep.toml"):
        assert "2 of 6 images" in project.cli(*command)[1]
    assert {record.dataset.expected for record in records.load_all([Path("results")])[0].values()} == {6}


def test_texts_and_mixed_shapes_reach_the_record_and_detect(project):
    Path("reader.py").write_text(
        "def detect(image):\n"
        "    if image.shape[1] == 201:\n"
        "        return {'boxes': [[11, 20, 110, 39]], 'texts': ['word'], 'scores': [0.5]}\n"
        "    outlines = [[12, 20, 112, 20, 112, 40, 12, 40], [0, 0, 9, 0, 12, 5, 9, 9, 0, 9]]\n"
        "    return {'polygons': outlines, 'texts': ['2024', 'a \"b\"'], 'scores': [1, 0.25]}\n"
    )
    record = project.run("reader:detect", "--limit", "2", "--protocol", "e2e")
    assert record.detections().boxes.texts == ["word", "2024", 'a "b"']
    assert record.scores["e2e"].recall == 0.5
    command = (
        "detect",
        "photos/img_1.png",
        "photos/img_2.png",
        "--detector",
        "reader:detect",
        "--workers",
        "1",
    )
    lines = [line.strip() for line in project.cli(*command)[1].splitlines() if line.startswith(" ")]
    assert lines == [
        '11,20,110,39,0.5,"word"',
        '12,20,112,20,112,40,12,40,1,"2024"',
        r'0,0,9,0,12,5,9,9,0,9,0.25,"a \"b\""',
    ]
    images = json.loads(project.cli(*command, "--json", "--min-confidence", "0.5")[1])["images"]
    assert [image["texts"] for image in images] == [["word"], ["2024"]]
