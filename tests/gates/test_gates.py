import json
import re
import shlex
import shutil
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from harness.gates.suite import read_gates

ROOT = Path(__file__).parents[2]
# Answers from demo's labels, by each image's bytes; `KEEP` is how many words an image it finds.
ORACLE = """
from harness.data import load_dataset
KEEP = {keep}
WORDS = {{each.load_image().tobytes(): each.words.bounds for each in load_dataset("demo").samples[:4]}}
def detect(image):
    return WORDS[image.tobytes()][:KEEP]
"""
GATES = """
[[gate]]
detectors = ["oracle:detect"]
dataset = "demo"
images = ["img_1", "img_2", "img_3", "img_4"]
max_drop = 1.0

[[gate]]
detectors = ["oracle:detect"]
dataset = "svt"
optional = true
min_hmean = 30
"""


@pytest.fixture
def oracle(shelf, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (shelf.own / "gates.toml").write_text(GATES)

    def write(keep):
        Path("oracle.py").write_text(ORACLE.format(keep=keep))
        sys.modules.pop("oracle", None)

    write(None)
    yield write
    sys.modules.pop("oracle", None)


def test_a_damaged_detector_fails_its_gate(shelf, oracle):
    status, _, err = shelf.cli("gate")
    assert (status, "--update-baselines" in err) == (2, True)
    assert shelf.cli("gate", "--update-baselines", "--workers", "1")[0] == 0
    assert not shelf.runs()
    status, out, _ = shelf.cli("gate", "--workers", "1")
    assert (status, "SKIPPED  oracle:detect on svt" in out) == (0, True)

    oracle(keep=1)
    status, out, _ = shelf.cli(
        "gate", "--workers", "1", "--junit", "ci/gates.xml", "--markdown", "ci/gates.md"
    )
    assert status == 1
    suite = ElementTree.parse("ci/gates.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["2", "1", "1"]
    worst = max(["img_1", "img_2", "img_3", "img_4"], key=lambda image: len(shelf.truth[image]))
    for report in out, suite.find("testcase/failure").text, Path("ci/gates.md").read_text():
        assert worst in report


def test_our_own_detector_fails_when_it_is_damaged(shelf):
    def record(*changes):
        command = "run --detector multilevel_cc --set read_lines=false --dataset demo --limit 3 --json"
        return json.loads(shelf.cli(*command.split(), "--workers", "1", *changes)[1])["record"]

    damaged = record("--set", "min_height=40")
    status, out, _ = shelf.cli(
        "gate", damaged, "--baseline", record(), "--max-drop", "1", "--min-images", "3"
    )
    assert (status, "Images that got worse" in out) == (1, True)


def test_a_reference_record_does_not_stand_in_for_a_missing_run(shelf):
    path = shelf.add("net", reference=True)
    assert [shelf.cli("gate", name, "--min-hmean", "50")[0] for name in ("net", path)] == [2, 0]
    shelf.add("net", shelf.ids[:5])
    assert shelf.cli("gate", "net", "--baseline", path)[0] == 1


def test_a_gate_whose_images_are_gone_fails(shelf, oracle):
    (shelf.own / "gates.toml").write_text(GATES.replace("img_4", "img_400"))
    status, out, _ = shelf.cli("gate", "--update-baselines")
    assert (status, "img_400" in out, (shelf.own / "gates").exists()) == (1, True, False)


def test_the_floor_and_the_largest_drop(shelf):
    baseline, record = shelf.add("before"), shelf.add("after", shelf.ids[:3])
    hmean = 100 * json.loads(Path(record).read_text())["scores"]["icdar13"]["hmean"]

    def status(*options):
        return shelf.cli("gate", record, *map(str, options))[0]

    assert [status("--min-hmean", hmean + margin) for margin in (0, 0.01)] == [0, 1]
    assert [status("--baseline", baseline, "--max-drop", 100 - hmean - margin) for margin in (0, 0.01)] == [
        0,
        1,
    ]
    assert status("--baseline", baseline) == 1
    assert shelf.cli("gate", baseline, "--baseline", record)[0] == 0
    for options in ("--baseline", baseline), ("--min-hmean", "100"):
        (gate,) = json.loads(shelf.cli("gate", record, *options, "--json")[1])["gates"]
        assert {row[0] for row in gate["tables"][0]["rows"]} == set(shelf.ids[:3])


def test_no_score_makes_up_for_failed_absent_or_relabelled_images(shelf):
    baseline = shelf.add("before", shelf.ids[:12])
    for record, cause in [
        (shelf.add("a", failures={shelf.ids[0]: "crashed"}), "crashed"),
        (shelf.add("b", ids=shelf.ids[1:]), "Lacks 1"),
        (shelf.add("c", truth=shelf.relabelled(shelf.ids[0])), "other ground truth"),
        (shelf.add("d", truth=shelf.relabelled(*shelf.ids)), "other ground truth"),
    ]:
        status, out, _ = shelf.cli("gate", record, "--baseline", baseline, "--max-drop", "100")
        assert (status, cause in out, shelf.ids[0] in out) == (1, True, True)
    assert shelf.cli("gate", "a", "--min-hmean", "0")[0] == 1


@pytest.mark.parametrize(
    "options",
    [
        "net",
        "net --max-drop 1",
        "net --min-hmean 50 --max-drop 1",
        "net --baseline net",
        "net --baseline net@demo --max-drop 1",
        "net --min-hmean nan",
        "net --min-hmean 0.8",
        "net --baseline old --max-drop inf",
        "net --min-hmean 50 --protocol cleval",
        "--min-hmean 50",
        "",
    ],
)
def test_a_check_that_could_not_fail_is_refused(shelf, options):
    shelf.add("old")
    shelf.add("net")
    assert shelf.cli("gate", *options.split())[0] == 2


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("max_drop", "maxdrop", "did you mean max_drop"),
        ("max_drop = 1.0", "", "give min_hmean"),
        ('"svt"', '"svtt"', "did you mean svt"),
        ('"svt"', '""', "at least 1 character"),
        ('["oracle:detect"]', '["oracle:detect", "oracle:detect"]', "share the baseline"),
    ],
)
def test_a_mistake_in_the_file_is_named_before_any_detection(shelf, oracle, old, new, cause):
    (shelf.own / "gates.toml").write_text(GATES.replace(old, new))
    status, out, err = shelf.cli("gate", "--update-baselines")
    assert (status, out, cause in err) == (2, "", True)


def test_names_stay_text_in_the_reports(shelf, markup):
    record = shelf.add(markup, failures={shelf.ids[0]: markup})
    out = shelf.cli("gate", record, "--min-hmean", "1", "--junit", "a.xml", "--markdown", "a.md")[1]
    assert "\x1b" not in out
    assert ElementTree.parse("a.xml").find(".//testcase").get("name").startswith(markup[:40])
    page = MarkdownIt("js-default", {"html": True}).render(Path("a.md").read_text())
    assert not re.search("<(b|em|a|h1)[ >]", page)


def test_the_documented_job_runs(shelf, oracle):
    page = (ROOT / "docs/gates.md").read_text()
    gates = re.search(r"```toml\n(.*?)```", page, re.S)[1]
    assert tomllib.loads(gates)["gate"][0]["detectors"] == ["my_detector:detect"]
    shutil.copytree(
        ROOT / "datasets/demo", "data/validation", ignore=shutil.ignore_patterns("*img_[5-9].*", "*_??.*")
    )
    (shelf.own / "gates.toml").write_text(gates.replace("my_detector", "oracle"))
    assert shelf.cli("gate", "--update-baselines", "--workers", "1")[0] == 0
    command = re.search(r"run: python -m harness (gate.*)", page)[1].replace(
        "$GITHUB_STEP_SUMMARY", "summary.md"
    )
    assert shelf.cli(*shlex.split(command), "--workers", "1")[0] == 0
    assert "1 passed" in Path("summary.md").read_text()


def test_our_gates_cover_both_detectors_and_no_real_test_split():
    gates = read_gates(ROOT / "results/gates.toml")
    assert {(gate.subject, gate.table.dataset) for gate in gates} == {
        (detector, dataset)
        for detector in ("context_crf", "multilevel_cc")
        for dataset in ("demo", "icdar13", "svt")
    }
    for table in (gate.table for gate in gates):
        if table.dataset == "demo":
            assert not table.optional
        else:
            assert (table.split, len(set(table.images))) == ("train", 40)
