import json
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from harness.plugins.registry import load_detector
from harness.runner.grid import read_sweep

DOCS = Path(__file__).parents[2] / "docs"


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("heading", ["A function", "A program", "An entry point"])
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


def test_the_sweep_in_the_docs_is_valid(tmp_path):
    (tmp_path / "sweep.toml").write_text(*blocks((DOCS / "running.md").read_text(), "toml"))
    assert len(read_sweep(tmp_path / "sweep.toml")) == 2 * 2 * 3 + 2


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


@pytest.mark.parametrize("name", ["rapidocr", "rapidocr:read", "tesseract"])
def test_the_rivals_find_a_word_with_no_download(name, monkeypatch):
    if name != "tesseract":
        pytest.importorskip("rapidocr")
        monkeypatch.setattr("rapidocr.utils.download_file.DownloadFile.run", pytest.fail)
    elif not shutil.which("tesseract"):
        pytest.skip("needs the tesseract program")
    page, font = Image.new("RGB", (320, 300), "white"), ImageFont.load_default(48)
    detector = load_detector(name)
    assert len(detector.detect(np.array(page))) == 0
    ImageDraw.Draw(page).text((60, 120), "Harbour", "navy", font)
    (found,) = detector.detect(np.array(page)).bounds
    assert found == pytest.approx(ImageDraw.Draw(page).textbbox((60, 120), "Harbour", font), abs=16)
    assert all(path.is_file() for path in detector.weight_files())


def test_a_file_elsewhere_stands_for_its_module(project):
    Path("my code").mkdir()
    Path("my code/corner.py").write_text(
        "def find(image):\n    return {'boxes': [[0, 0, 9, 9]], 'scores': [1]}\n"
    )
    record = project.run(f"{project.folder}/my code/corner.py:find", "--limit", "1")
    assert (record.detector.label, record.detections().boxes.confidences.tolist()) == ("corner:find", [1])
