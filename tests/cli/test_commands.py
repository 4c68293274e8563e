import subprocess
import sys
from pathlib import Path

import pytest

from harness.cli import COMMANDS
from harness.plugins.registry import load_detector

RUN = "run --dataset photos --detector"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("rnu", "did you mean run"),
        (f"{RUN} contxt_crf", "did you mean context_crf?"),
        (f"{RUN} toys:detcet", "did you mean detect"),
        (f"{RUN} toys", "as in toys:detect"),
        (f"{RUN} toys:Bars:papr", "did you mean paper?"),
        (f"{RUN} toys:Bars --set margn=1", "did you mean margin?"),
        (f"{RUN} toys:Bars --set margin=wide", "margin=wide: Input should be a valid integer"),
        (f"{RUN} toys:Bars --set margin", "KEY=VALUE"),
        (f"{RUN} toys:Bars --protocl iou", "--protocol"),
        (f"{RUN} toys:Bars --protocol detval", "did you mean deteval"),
        (f"{RUN} toys:Bars --protocol IOU", "did you mean iou"),
        (f"{RUN} toys:Bars --split tset", "did you mean test?"),
        (f"{RUN} toys:Bars --workers 0", "at least 1"),
        (f"{RUN} toys:Bars --limit 0", "at least 1"),
        (f"{RUN} toys:Bars --timeout nan", "--timeout"),
        (f"{RUN} toys:Bars --results-dir toys.py", "is a file"),
        (f"{RUN} toys:Learner", "no weights yet"),
        (f"{RUN} command:absent", "{image}"),
        ("run --detector toys:Bars --dataset icdr13", "did you mean icdar13"),
        ("run --detector toys:Bars --dataset patchs", "did you mean patches"),
        ("run --detector toys:Bars", "--dataset"),
        ("train toys:Bars", "cannot be trained"),
        ("detect absent.jpg", "no such file"),
        ("gate absent.json --min-hmean 50", "absent.json: no such file"),
        ("sweep absent.toml", "absent.toml"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(project, command, message):
    status, out, err = project.cli(*command.split())
    (line,) = [line for line in err.splitlines() if "chatters" not in line]
    assert (status, out) == (2, "")
    assert line.startswith("error: ") and message in line


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(project, name):
    status, out, _ = project.cli(name, "--help")
    assert status == 0 and f"python -m harness {name}" in out


def test_the_command_table_imports_nothing_heavy():
    code = "import sys, harness.cli; print(*{'numpy', 'pydantic', 'rich', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


def test_a_missing_extra_gives_the_install_command(project, monkeypatch):
    Path("needy.py").write_text("import cv2\n")
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert 'pip install ".[detectors]"' in project.cli(*f"{RUN} needy:detect".split())[2]


def test_variants_build_on_their_base_and_settings_are_typed(project):
    settings = load_detector("toys:Bars:seeded", {"crash": "no", "channels": "a,b"}).settings
    assert dict(settings) == {"margin": 1, "seed": 1, "crash": False, "channels": ("a", "b")}


def test_train_needs_no_weights_and_says_how_to_use_the_new_ones(project):
    status, out, _ = project.cli("train", "toys:Learner:paper", "--seed", "2", "--folds", "--part", "cnn")
    assert (status, Path("weights/bars.txt").read_text()) == (0, "2 1 True ['cnn']")
    assert f"HARNESS_WEIGHTS={Path('weights').resolve()}" in out


def test_list_shows_plug_ins_and_survives_a_broken_one(project):
    project.register("harness.detectors", "bars", "toys:Bars")
    project.register("harness.detectors", "broken", "absent:Detector")
    status, out, _ = project.cli("list")
    assert status == 0
    for expected in (
        "Finds dark bars",
        "bars:seeded",
        "unavailable: cannot import absent",
        "icdar13",
        "patches",
    ):
        assert expected in out
    assert "margin = 1" in project.cli("list", "bars:seeded")[1]
