import json
import zipfile
from types import SimpleNamespace

import pytest

from harness.cli import main


@pytest.fixture
def write(tmp_path):
    """Writes {name: content} as a folder, or as a zip if the name says so."""

    def write(name, files):
        path = tmp_path / name
        files = {key: value if isinstance(value, bytes) else value.encode() for key, value in files.items()}
        if name.endswith(".zip"):
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for key, value in files.items():
                    archive.writestr(key, value)
            return path
        path.mkdir(exist_ok=True)
        for key, value in files.items():
            (path / key).parent.mkdir(parents=True, exist_ok=True)
            (path / key).write_bytes(value)
        return path

    return write


@pytest.fixture
def cli(capsys):
    def cli(*arguments):
        status = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        data = json.loads(out) if "--json" in arguments and out else None
        return SimpleNamespace(status=status, out=out, err=err, json=data)

    return cli


@pytest.fixture
def detector(write, monkeypatch):
    """Its one box is the whole image."""
    source = "def find(image):\n    return [[0, 0, image.shape[1] - 1, image.shape[0] - 1]]\n"
    folder = write("code", {"whole_image.py": source})
    monkeypatch.syspath_prepend(folder)
    monkeypatch.chdir(folder)
    return "whole_image:find"
