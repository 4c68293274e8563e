import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness import records
from harness.cli import main

TOYS = Path(__file__).with_name("toys.py")


class Project:
    """A user's folder: `toys.py`, and `photos` with one dark bar an image. Image N is 200 + N pixels wide."""

    def __init__(self, folder, capfd):
        self.folder, self.capfd = folder, capfd
        shutil.copy(TOYS, folder)
        (folder / "photos").mkdir()
        for number in range(1, 7):
            self.add_image(number)

    def add_image(self, number, shade=0):
        image = np.full((80, 200 + number, 3), 255, np.uint8)
        image[20:40, 10 + number : 110 + number] = shade
        Image.fromarray(image).save(self.folder / f"photos/img_{number}.png")
        (self.folder / f"photos/gt_img_{number}.txt").write_text(f"{10 + number},20,{109 + number},39,word\n")

    def cli(self, *arguments):
        sys.modules.pop("toys", None)
        status = main(list(arguments))
        return status, *self.capfd.readouterr()

    def run(self, detector, *options, status=0):
        workers = () if {"--workers", "--scheduler"} & set(options) else ("--workers", "1")
        found, out, err = self.cli(
            "run", "--detector", detector, "--dataset", "photos", "--json", *workers, *options
        )
        assert found == status, err
        return records.load(json.loads(out)["record"])

    def start(self, detector, *options, **keywords):
        command = [
            sys.executable,
            "-m",
            "harness",
            "run",
            "--detector",
            detector,
            "--dataset",
            "photos",
            *options,
        ]
        return subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **keywords
        )

    def calls(self):
        """The images that detectors have seen since the last time of asking."""
        log = self.folder / "calls.log"
        seen = sorted(map(int, log.read_text().split())) if log.exists() else []
        log.unlink(missing_ok=True)
        return seen

    def register(self, group, name, target):
        package = self.folder / f"{name}-1.0.dist-info"
        package.mkdir()
        (package / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
        (package / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\n")


@pytest.fixture
def project(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    yield Project(tmp_path, capfd)
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def wait_for():
    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.02)
        return result

    return wait
