"""Closed pipes, narrow encodings, control characters, and functions with awkward parameters."""

import os
import subprocess
import sys

import numpy as np
import pytest

from harness.cli import main
from harness.errors import InputError
from harness.plugins.adapters import function_detector


@pytest.fixture
def files(tmp_path):
    folder = tmp_path / "é\x1b[31m"
    folder.mkdir()
    (folder / "a.txt").write_text("99,0,0,19")
    return ["evaluate", "--gt", str(folder), "--detections", str(folder)]


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_is_quiet_and_is_no_failed_gate(unbuffered, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "harness", "data", "list"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_names_reach_the_terminal_as_text(files, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = subprocess.run([sys.executable, "-m", "harness", *files], capture_output=True, check=True)
    assert rb"\xe9\x1b[31m" in done.stdout and rb"\xe9\x1b[31m" in done.stderr


def test_errors_spell_control_characters_out(files, capsys):
    assert main([*files, "--det-format", "quad"]) == 2
    assert r"é\x1b[31m" in capsys.readouterr().err


@pytest.mark.parametrize("arguments", [["help"], ["data"], ["evaluate", "-h"]])
def test_ways_to_ask_for_help(arguments, capsys):
    assert main(arguments) == 0
    assert capsys.readouterr().out.startswith("Usage: python -m harness")


def test_a_function_keeps_its_reserved_names_and_its_tuples():
    def find(image, model_config="a.py", size=(3, 4)):
        return [[0, 0, *size]] if isinstance(size, tuple) and model_config == "a.py" else []

    kind = function_detector(find)
    found = kind(kind.settings_type(size=[5, 6])).detect(np.zeros((9, 9, 3), np.uint8))
    assert found.bounds.tolist() == [[0, 0, 5, 6]]


@pytest.mark.parametrize(("function", "cause"), [(lambda: [], "has none"), (lambda _, json: [], "rename")])
def test_a_function_that_cannot_be_called_is_refused_at_once(function, cause):
    with pytest.raises(InputError, match=cause):
        function_detector(function)
