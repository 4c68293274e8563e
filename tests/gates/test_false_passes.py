"""A gate passes only on what was asked."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

DEMO = Path(__file__).parents[2] / "datasets/demo"
FLOOR = "--min-hmean", "50"


def write_gates(project, *lines):
    Path("results").mkdir(exist_ok=True)
    Path("results/gates.toml").write_text("\n".join(["[[gate]]", *lines]))
    return lambda *options: project.cli("gate", "--workers", "1", *options)


@pytest.mark.parametrize("limited", [True, False])
def test_part_of_a_set_passes_only_when_the_user_says_so(shelf, limited):
    path = shelf.add("net", ids=shelf.ids[:2], dataset={"limited": limited})
    status, out, _ = shelf.cli("gate", "net", *FLOOR)
    assert (status, "only 2 of 24 images" in out, "--min-images 2" in out) == (1, True, True)
    assert shelf.cli("gate", "net", *FLOOR, "--min-images", "3")[0] == 1
    status, out, _ = shelf.cli("gate", "net", *FLOOR, "--min-images", "2")
    assert (status, Path(path).name in out, "2 of 24 images" in out) == (0, True, True)
    (gate,) = json.loads(shelf.cli("gate", path, *FLOOR, "--json")[1])["gates"]
    assert (gate["record"], gate["images"]) == (path, 2)


def test_a_partial_baseline_does_not_narrow_the_gate(shelf):
    baseline = shelf.add("before", ids=shelf.ids[:2])
    shelf.add("partial", ids=shelf.ids[:2])
    shelf.add("whole", shelf.ids[2:])
    for name in "partial", "whole":
        assert shelf.cli("gate", name, "--baseline", baseline)[0] == 1
        assert shelf.cli("gate", name, "--baseline", baseline, "--min-images", "2")[0] == 0
    assert shelf.cli("gate", "whole", "--baseline", baseline, "--min-images", "24")[0] == 1


def test_a_reference_baselines_images_are_enough(shelf):
    shelf.add("shipped", ids=shelf.ids[2:], reference=True)
    shelf.add("mine")
    assert shelf.cli("gate", "mine", "--baseline", "shipped")[0] == 0


@pytest.mark.parametrize("deleted", ["img_[2-6].png", "gt_img_[2-6].txt"])
def test_deleted_files_fail_a_gates_file_and_make_no_baseline(project, deleted):
    lines = 'detectors = ["toys:detect"]', 'dataset = "photos"', "min_hmean = 50", "max_drop = 1"
    gate = write_gates(project, *lines)
    for path in Path("photos").glob(deleted):
        path.unlink()
    status, out, _ = gate("--update-baselines")
    assert (status, "1 of 6 images" in out, Path("results/gates").exists()) == (1, True, False)
    write_gates(project, *lines, "min_images = 1")
    assert gate("--update-baselines")[0] == 0


def test_changed_thresholds_must_be_asked_for(shelf):
    scoring = {"protocols": ["iou"], "thresholds": {"iou": 0.1}}
    baseline, _ = shelf.add("before", scoring=scoring), shelf.add("net", scoring=scoring)
    for options in ["--protocol", "iou"], [], ["--baseline", baseline]:
        status, _, err = shelf.cli("gate", "net", *FLOOR, *options)
        assert (status, '--protocol "iou (iou=0.1)"' in err) == (2, True)
    assert shelf.cli("gate", "net", *FLOOR, "--protocol", "iou (iou=0.1)")[0] == 0
    assert shelf.cli("gate", "net", "--baseline", baseline)[0] == 0
    shelf.add("strict")
    assert shelf.cli("gate", "strict", "--baseline", baseline, "--protocol", "iou")[0] == 2


def test_a_broken_baseline_is_no_standard(shelf):
    crashed = shelf.add("crashed", shelf.ids, failures=dict.fromkeys(shelf.ids, "out of memory"))
    once = shelf.add("once", shelf.ids[:1], failures={shelf.ids[0]: "out of memory"})
    empty = shelf.add("empty", shelf.ids)
    shelf.add("net")
    for baseline, cause in (crashed, "out of memory"), (once, "out of memory"), (empty, "baseline of 0"):
        status, out, _ = shelf.cli("gate", "net", "--baseline", baseline)
        assert (status, cause in out) == (1, True)


def test_an_older_record_never_stands_in_for_the_newest(shelf):
    shelf.add("net")
    newest = Path(shelf.add("net", ids=shelf.ids[:2], dataset={"limited": True}))
    assert shelf.cli("gate", "net", *FLOOR)[0] == 1
    newest.write_text(newest.read_text()[:100])
    status, _, err = shelf.cli("gate", "net", *FLOOR)
    assert (status, newest.name in err) == (2, True)


def test_a_run_that_never_took_place_does_not_pass_as_its_baseline(shelf):
    shelf.add("net")
    baseline = shelf.add("net")
    shutil.copy(baseline, "baseline.json")
    for path in baseline, "baseline.json":
        assert "is the record being checked" in shelf.cli("gate", "net", "--baseline", path)[2]
    Path(baseline).unlink()
    assert "older than its baseline" in shelf.cli("gate", "net", "--baseline", "baseline.json")[2]


def test_an_unset_shell_variable_drops_no_check(shelf):
    shelf.add("net")
    assert shelf.cli("gate", "net", *FLOOR, "--baseline", "")[0] == 2
    assert shelf.cli("gate", "", *FLOOR)[0] == 2


def test_skipping_every_gate_fails(project):
    gate = write_gates(
        project, 'detectors = ["toys:detect"]', 'dataset = "./fotos"', "optional = true", "min_hmean = 5"
    )
    status, out, _ = gate("--json", "--junit", "gates.xml")
    assert (status, json.loads(out)["passed"]) == (1, False)
    assert ElementTree.parse("gates.xml").find("testsuite").get("failures") == "1"


def test_bad_input_leaves_no_report_that_says_passed(shelf):
    shelf.add("net")
    reports = "--junit", "gates.xml", "--markdown", "gates.md"
    assert shelf.cli("gate", "net", *FLOOR, *reports)[0] == 0
    assert shelf.cli("gate", "nett", *FLOOR, *reports)[0] == 2
    assert "unknown record" in ElementTree.parse("gates.xml").find(".//failure").text
    assert "PASSED" not in Path("gates.md").read_text()


def test_floors_on_recall_and_precision(shelf):
    shelf.add_scripts("net", lost="Bangla")
    assert [shelf.cli("gate", "net", "--min-recall", floor)[0] for floor in ("50", "50.1")] == [0, 1]
    assert shelf.cli("gate", "net", "--min-precision", "100")[0] == 0
    assert shelf.cli("gate", "net", "--min-precision", "100", "--min-recall", "60")[0] == 1


def test_limits_on_slices(shelf):
    baseline = shelf.add_scripts("before")
    shelf.add_scripts("net", lost="Bangla")

    def status(*options):
        return shelf.cli("gate", "net", *options)[0]

    for limit in ("--min-recall", "90"), ("--baseline", baseline, "--max-drop", "40"):
        slices = "script=Latin", "script=Bangla", "script", "height=under 16 px", "script=Greek", "colour"
        assert [status(*limit, "--slice", each) for each in slices] == [0, 1, 1, 1, 2, 2]
    assert status("--baseline", baseline, "--max-drop", "40") == 0
    assert status(*FLOOR, "--slice", "script=Latin") == 2  # A slice by attribute has only a recall.


def test_a_classifier_has_a_floor_on_accuracy_only(shelf):
    path = shelf.add_classifier("net:paper", 10)
    options = ("--min-hmean", "90"), ("--min-hmean", "91"), ("--min-recall", "5")
    assert [shelf.cli("gate", path, *each)[0] for each in options] == [0, 1, 2]


@pytest.fixture
def result_files(shelf):
    def write(folder, ids):
        Path(folder).mkdir(exist_ok=True)
        for image in shelf.ids:
            rows = shelf.truth[image].bounds.astype(int).tolist() if image in ids else []
            Path(folder, f"res_{image}.txt").write_text("".join("{},{},{},{}\n".format(*row) for row in rows))

    write("good", shelf.ids)
    write("poor", shelf.ids[:6])
    return write


@pytest.mark.parametrize("truth", [("--dataset", "demo"), ("--gt", str(DEMO / "labels"))])
def test_result_files_on_the_command_line(shelf, result_files, truth):
    def status(detections, *options):
        return shelf.cli("gate", "--detections", detections, *truth, *options)[0]

    assert [status(each, "--min-recall", "90") for each in ("good", "poor")] == [0, 1]
    for baseline in "good", shelf.add("before"):
        assert [status(each, "--baseline", baseline) for each in ("good", "poor")] == [0, 1]
    Path("good/res_img_1.txt").unlink()
    assert "missing for 1 of 24" in shelf.cli("gate", "--detections", "good", *truth, *FLOOR)[1]
    assert status("good") == status("absent", *FLOOR) == 2


def test_result_files_in_a_gates_file(shelf, result_files):
    lines = 'detections = ["good"]', 'dataset = "demo"', 'protocols = ["iou"]', "thresholds = { iou = 0.7 }"
    (shelf.own / "gates.toml").write_text("\n".join(["[[gate]]", *lines, "max_drop = 1", "min_recall = 5"]))
    assert shelf.cli("gate", "--update-baselines")[0] == shelf.cli("gate")[0] == 0
    result_files("good", shelf.ids[2:])
    status, out, _ = shelf.cli("gate")
    assert (status, "Images that got worse under iou (iou=0.7)" in out) == (1, True)


def test_a_gate_takes_the_options_that_a_refusal_names(project):
    Path("gt").mkdir(), Path("det").mkdir()
    Path("gt/gt_img_1.txt").write_text("10,100,30,200\n")
    Path("det/res_img_1.txt").write_text("100,10,200,30\n")
    files = "gate", "--detections", "det", "--gt", "gt", *FLOOR
    assert project.cli(*files)[0] != 0
    assert project.cli(*files, "--gt-columns", "y1,x1,y2,x2")[0] == 0

    case = Path(__file__).parents[1] / "formats/cases/coco_categories"
    [labels], [results] = case.glob("gt*"), case.glob("det*")
    files = "gate", "--detections", str(results), "--gt", str(labels), *FLOOR
    status, _, err = project.cli(*files)
    assert (status, "--category" in err) == (2, True)
    assert project.cli(*files, "--category", "text")[0] == 0
    assert "--category goes with --detections" in project.cli("gate", "net", "--category", "text")[2]
    lines = f"detections = ['{results}']", f"gt = '{labels}'", "categories = ['text']", "min_hmean = 50"
    assert write_gates(project, *lines)()[0] == 0
