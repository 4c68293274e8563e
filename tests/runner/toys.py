"""Detectors and a task that the tests copy into a user's folder."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import ClassVar

import numpy as np

from harness.api import Case, Detector, Settings, Task, Variant
from harness.boxes import Boxes
from harness.errors import InputError
from harness.sharing import shared

print("a module that chatters as it loads")


def note(text):
    with Path("calls.log").open("a") as log:
        log.write(f"{text}\n")


def bar(image):
    rows, columns = np.nonzero(image[..., 0] < 128)
    return [columns.min(), rows.min(), columns.max(), rows.max()]


def detect(image, margin=0, weights=""):
    """Finds the bar; hangs on image 4 while the file `stall` exists."""
    number = image.shape[1] - 200
    note(number)
    print("chatter")
    if number == 4 and Path("stall").exists():
        Path("pid").write_text(str(os.getpid()))
        Path("pid").rename("stalled")
        time.sleep(600)
    return [[*np.add(bar(image), [0, 0, margin, 0]), 1 / (number + 2)]]


def faulty(image):
    match image.shape[1] - 200:
        case 2:
            raise RuntimeError(f"cannot open {Path.cwd()}/secret.txt")
        case 3:
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
            Path("child").write_text(str(child.pid))
            child.wait()
        case 4:
            os.kill(os.getpid(), signal.SIGKILL)
        case 5:
            return [[0, 0, float("nan"), 5]]
        case 6:
            sys.exit(3)
        case 7:
            return "words"
    return [bar(image)]


def jitter(image):
    return [np.add(bar(image), np.random.rand(4) + random.random())]


def threads(image):
    import cv2
    from threadpoolctl import threadpool_info

    note(max(cv2.getNumThreads(), *(pool["num_threads"] for pool in threadpool_info())))
    return []


class BarSettings(Settings):
    margin: int = 0
    seed: int = 0
    crash: bool = False
    channels: tuple[str, ...] = ()


class Bars(Detector):
    """Finds dark bars."""

    settings_type = BarSettings
    variants: ClassVar = {
        "paper": Variant("As published", {"margin": 1}),
        "seeded": Variant("With another seed", {"seed": 1}, "paper"),
    }

    def detect(self, image):
        if self.settings.crash:
            os._exit(7)
        found = shared("bar", lambda: note(image.shape[1] - 200) or time.sleep(0.03) or bar(image))
        image[:] = 0  # The next detector must not see this.
        return Boxes.from_rectangles([np.add(found, [0, 0, self.settings.margin, 0])])

    def training_sets(self):
        return ["photos:test"]


class Learner(Bars):
    def weight_files(self):
        raise InputError("no weights yet")

    def train(self, request):
        path = request.out / "bars.txt"
        path.write_text(f"{self.settings.seed} {self.settings.margin} {request.folds} {list(request.parts)}")
        return [path]


class Shades(Task):
    description = "Dark or light"
    protocol = "patch"
    classes = ("dark", "light")
    splits = ("by_image", "by_patch")

    def cases(self):
        return [Case("a", "1"), Case("b", "2")]

    def prepare(self, detector):
        return type(detector)(detector.settings.model_copy(update={"margin": 1}))

    def confusion(self, detector, case):
        return np.array([[8, 0], [detector.settings.margin, 1]])
