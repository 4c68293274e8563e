import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness import records
from harness.cli import main
from harness.support.paths import bundled

FILES = "--gt gt --detections det"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, lines in {
        "gt/gt_img_1.txt": "0,0,99,19,word",
        "gt/gt_img_2.txt": "0,0,99,19,word",
        "det/res_img_1.txt": "0,0,69,19,0.9",
        "det/res_img_2.txt": "0,0,99,19,0.8\n0,0,99,19,0.7",
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(lines)


@pytest.fixture
def evaluate(capsys):
    def call(arguments, status=0):
        assert main(["evaluate", *arguments.split()]) == status, capsys.readouterr()
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    return call


def test_the_summary_explains(evaluate):
    rows = [
        " ".join(line.split())
        for line in evaluate(f"{FILES} --protocol deteval --explain --curves").splitlines()
    ]
    assert rows[0] == "gt: 2 images"
    assert "deteval 53.33 (0.0-80.0) 40.00 (0.0-80.0) 45.71 (0.0-80.0)" in rows
    assert "deteval 0 1 0 1 1 0 1" in rows
    assert "deteval R - 50.00 - - - 10.00 -" in rows
    assert "16-31 px 2 40.00" in rows
    assert "0.65 86.67 90.00 53.33 40.00" in rows
    assert not Path("results").exists()


def test_json_is_one_object_with_fractions(evaluate):
    result = evaluate(f"{FILES} --curves --json")
    assert [result[key] for key in ("record", "images", "failed", "seconds_per_image")] == [None, 2, 0, None]
    assert list(result["scores"]) == ["icdar13", "deteval", "wolf", "iou"]
    assert [result["scores"]["iou"][key] for key in ("hmean", "average_precision")] == pytest.approx([0.8, 1])
    assert len(result["curves"]["cover"]["recall"]) == len(result["curves"]["thresholds"]) == 20


def test_a_saved_record_keeps_its_thresholds_and_is_scored_again(evaluate):
    first = evaluate(
        f"{FILES} --protocol deteval --threshold cover=0.7 --save ../mine --results-dir out --json"
    )
    record = records.load(first["record"])
    assert Path(first["record"]).parent == Path("out")
    assert (record.detector.name, record.scores["deteval"].thresholds) == (
        "../mine",
        {"cover": 0.7, "fill": 0.4},
    )
    again = f"--gt gt --detections {first['record']} --json"
    assert evaluate(again)["scores"] == first["scores"]
    assert evaluate(f"{again} --threshold cover=0.9")["scores"]["deteval"]["recall"] == 0.4
    assert (
        evaluate(f"{again} --protocol iou")["scores"] == evaluate(f"{FILES} --protocol iou --json")["scores"]
    )


def test_a_record_answers_for_its_own_images_and_files_for_all(evaluate):
    record = evaluate(f"{FILES} --save mine --json")["record"]
    Path("gt/gt_img_3.txt").write_text("0,0,99,19,word")
    Path("gt/gt_img_1.txt").write_text("0,0,98,19,word")
    printed = evaluate(f"--gt gt --detections {record} --protocol iou")
    assert "2 of 3 images" in printed and "ground truth of 1 of 2 images differs" in printed
    assert evaluate(f"{FILES} --json")["scores"]["iou"]["recall"] == pytest.approx(2 / 3)


def test_scoring_again_launders_no_failure_or_contamination(evaluate):
    record = records.load(evaluate(f"{FILES} --save mine --json")["record"])
    marked = record.dataset.model_copy(update={"contamination": ["trained on these"], "limited": True})
    path = records.save(record.model_copy(update={"dataset": marked, "failures": {"img_1": "crashed"}}))
    printed = evaluate(f"--gt gt --detections {path} --save again", status=1)
    assert "Contaminated: trained on these" in printed and "1 of 2 images failed" in printed
    again = records.load(re.search("Record: (.*)", printed)[1])
    assert (again.detector.label, again.dataset, again.failures) == ("again", marked, {"img_1": "crashed"})


def test_a_failure_follows_its_image_to_another_name(evaluate):
    record = records.load(evaluate(f"{FILES} --save mine --json")["record"])
    path = records.save(record.model_copy(update={"failures": {"img_1": "crashed"}}))
    Path("gt/gt_img_1.txt").rename("gt/gt_1.txt")
    again = evaluate(f"--gt gt --detections {path} --save again --json", status=1)
    assert records.load(again["record"]).failures == {"1": "crashed"}


def test_a_data_set_by_name(evaluate):
    from harness.data import load_dataset

    for path in Path("det").iterdir():
        path.unlink()
    for name, words in load_dataset("demo").truth.items():
        Path(f"det/{name}.txt").write_text(
            "\n".join(",".join(map(str, row)) for row in words.bounds.tolist())
        )
    printed = evaluate("--dataset demo --detections det --protocol iou")
    assert "(synthetic)" in printed and re.search(r"iou +100\.00", printed)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--detections det", "either --gt PATH or --dataset"),
        ("--gt gt", "--detections PATH"),
        ("--gt gt --detection det", "--detections"),
        (f"{FILES} more.txt", "extra argument"),
        (f"{FILES} --protocol", "requires an argument"),
        (f"{FILES} --dataset demo", "either --gt PATH or --dataset"),
        (f"{FILES} --split test", "goes with --dataset"),
        (f"{FILES} --protocol icdar2013", "did you mean icdar13"),
        (f"{FILES} --threshold iou", "KEY=VALUE"),
        (f"{FILES} --protocol iou --threshold cover=0.5", "unknown threshold"),
        ("--gt gt --detections absent", "absent"),
    ],
)
def test_bad_input_gets_one_line(evaluate, arguments, message):
    printed = evaluate(arguments, status=2)
    assert message in printed and printed.count("\n") == 1


def test_scoring_rectangles_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "harness", "evaluate", *FILES.split()]
    imported = set(
        re.findall(r"\| +(\w+)", subprocess.run(command, capture_output=True, text=True, check=True).stderr)
    )
    assert "numpy" in imported
    assert not imported & {"torch", "rich", "scipy", "shapely", "PIL", "cv2", "requests"}


def test_a_saved_run_is_not_gated_against_itself_by_name(evaluate, capsys):
    path = evaluate(f"{FILES} --save mine --json")["record"]
    assert main(["gate", "mine", "--baseline", "mine"]) == 2
    assert "is the record being checked" in capsys.readouterr().err
    assert main(["gate", path, "--baseline", path]) == 0


def test_a_minimum_confidence_is_in_the_label_and_loses_no_detection(evaluate):
    path = evaluate(f"{FILES} --protocol iou --min-confidence 0.75 --save mine --json")["record"]
    record = records.load(path)
    assert (record.detector.label, record.scores["iou"].hmean) == ("mine min_confidence=0.75", 1)
    assert (len(record.detections().boxes), len(record.all_detections().boxes)) == (2, 3)
    again = f"--gt gt --detections {path} --json"
    assert evaluate(again)["scores"]["iou"]["hmean"] == 1
    assert evaluate(f"{again} --min-confidence 0")["scores"]["iou"]["hmean"] == pytest.approx(0.8)


def test_a_record_holds_the_slices_and_the_curve_that_are_printed(evaluate):
    result = evaluate(f"{FILES} --slice height --pr-curve --save mine --json")
    printed, stored = result["scores"]["deteval"], records.load(result["record"]).scores["deteval"]
    assert stored.slices("height")["16-31 px"].scores["hmean"] == pytest.approx(printed["hmean"])
    assert printed["slices"]["height"]["16-31 px"]["hmean"] == pytest.approx(printed["hmean"])
    assert stored.pr_curve.best._asdict() == printed["best_on_scored_images"]
    assert printed["best_on_scored_images"] == {
        "min_confidence": 0.8,
        "precision": 0.5,
        "recall": 0.5,
        "hmean": 0.5,
    }


def test_a_record_holds_its_author_time_and_command_but_no_absolute_path(evaluate):
    options = f"--gt {Path('gt').absolute()} --detections={Path('det').absolute()} --save mine"
    path = evaluate(f"{options} --author Lab --seconds-per-image 0.2 --hardware A100 --json")["record"]
    record = records.load(path)
    assert (record.author, record.seconds_per_image, record.time_is_stated) == ("Lab", 0.2, True)
    assert record.environment.processor == "A100"
    assert record.command[:4] == ["evaluate", "--gt", "gt", "--detections=det"]


def test_texts_survive_a_record(evaluate):
    Path("det/res_img_1.txt").write_text("0,0,99,19,WORD")
    Path("det/res_img_2.txt").write_text("0,0,99,19,ward")
    path = evaluate(f"{FILES} --protocol iou --save mine --json")["record"]
    scores = evaluate(f"--gt gt --detections {path} --protocol e2e --json")["scores"]["e2e"]
    assert (scores["hmean"], scores["character_error_rate"]) == (0.5, 1 / 8)


@pytest.mark.parametrize(("file", "protocol"), [("gt/gt_img_1.txt", "cleval"), ("det/res_img_1.txt", "e2e")])
def test_only_a_protocol_that_reads_text_refuses_a_file_that_is_not_utf8(evaluate, file, protocol):
    Path("det/res_img_1.txt").write_text("0,0,99,19,word")
    Path("det/res_img_2.txt").write_text("0,0,99,19,word")
    Path(file).write_bytes("0,0,99,19,café".encode("cp1252"))
    assert evaluate(f"{FILES} --protocol iou --json")["scores"]["iou"]["hmean"] == 1
    printed = evaluate(f"{FILES} --protocol {protocol}", status=2)
    assert Path(file).name in printed and "not UTF-8" in printed


def test_official_labels_given_as_files_join_their_data_sets_board(evaluate):
    labels = bundled("datasets") / "demo" / "labels"
    record = records.load(evaluate(f"--gt {labels} --detections {labels} --save mine --json")["record"])
    assert (record.dataset.label, record.dataset.synthetic) == ("demo:test", True)
