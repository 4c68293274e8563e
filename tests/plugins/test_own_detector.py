import json
import re
import shlex
import tomllib
from pathlib import Path

import pytest

from harness.errors import InputError
from harness.plugins.registry import needing_extras
from harness.runner.grid import read_sweep

DOCS = Path(__file__).parents[2] / "docs"


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("heading", ["A function", "Batches and devices", "A program", "An entry point"])
def test_the_examples_in_the_docs_run(project, heading):
    section = (DOCS / "own-detector.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    (source,), (command,) = blocks(section, "python"), blocks(section, "sh")
    assert len(source.splitlines()) < 15
    Path(source.split()[1]).write_text(source)
    for table in blocks(section, "toml"):
        ((group, points),) = tomllib.loads(table)["project"]["entry-points"].items()
        project.register(group, *points.popitem())
    status, out, err = project.cli(*shlex.split(command)[3:], "--json")
    assert status == 0, err
    assert json.loads(out)["scores"]["iou"]["counts"]["detections"] > 0


def test_the_sweeps_in_the_docs_are_valid(tmp_path):
    (tmp_path / "sweep.toml").write_text("".join(blocks((DOCS / "running.md").read_text(), "toml")))
    requests = read_sweep(tmp_path / "sweep.toml")
    assert len(requests) == 2 * 2 * 3 + 2 * 2 + 2
    assert len(requests[-1].search.combinations) == 3 * 3


def test_a_command_has_no_shell_and_its_faults_cost_one_image(project):
    Path("my program.py").write_text(
        "import sys\n"
        "assert sys.argv[2] == '$HOME;*'\n"
        "number = open(sys.argv[1], 'rb').read()[19] - 200\n"
        "lines = {1: '11, 20, 110, 39, word', 2: '', 3: 'loading...'}\n"
        "print(lines[number] if number in lines else sys.exit('no'))"
    )
    record = project.run("command:python 'my program.py' {image} $HOME;*", "--limit", "4", status=1)
    assert record.detections().boxes.bounds.tolist() == [[11, 20, 110, 39]]
    assert list(record.failures) == ["img_3", "img_4"]
    assert "exited with status 1: no" in record.failures["img_4"]


def test_width_and_height_in_place_of_corners_get_a_warning(project):
    Path("sizes.py").write_text("def detect(image):\n    return [[50, 30, 20, 10]]\n")
    assert (
        "not x, y, width, height"
        in project.cli("run", "--detector", "sizes:detect", "--dataset", "photos")[2]
    )


def test_a_file_elsewhere_stands_for_its_module(project):
    Path("my code").mkdir()
    Path("my code/corner.py").write_text(
        "def find(image):\n    return {'boxes': [[0, 0, 9, 9]], 'scores': [1]}\n"
    )
    record = project.run(f"{project.folder}/my code/corner.py:find", "--limit", "1")
    assert (record.detector.label, record.detections().boxes.confidences.tolist()) == ("corner:find", [1])


def test_a_command_can_declare_its_columns_and_scale(project):
    command = "command:sh -c 'echo 0.25,0.5,0.5,1,2024' {image}"
    settings = "--set", "columns=y1,x1,y2,x2,text", "--set", "scale=1"
    boxes = project.run(command, "--image", "img_4", *settings).detections().boxes
    assert (boxes.bounds.tolist(), boxes.texts) == ([[102, 20, 204, 40]], ["2024"])


@pytest.mark.parametrize("usual_extra", [None, "train"])
def test_pydensecrf_has_an_extra_of_its_own(usual_extra):
    with pytest.raises(InputError, match=r"\[densecrf\].*compiler"), needing_extras("it", usual_extra):
        raise ModuleNotFoundError(name="pydensecrf.densecrf")
