"""Batches, devices and the time that loading takes."""

import json
from pathlib import Path

import pytest

import harness
from harness.errors import InputError


def test_a_function_that_opts_in_gets_batches(project):
    record = project.run("toys:together", "--batch-size", "4")
    assert project.calls() == [2, 4, 4]  # With a warm-up.
    assert (record.scores["iou"].hmean, record.environment.batch_size) == (1, 4)


@pytest.mark.parametrize("fault", ["raise", "crash", "drop", "unreadable"])
def test_a_fault_in_a_batch_costs_one_image(project, fault):
    if fault == "unreadable":
        Path("photos/img_2.png").write_text("not a photo")
    record = project.run("toys:together", "--batch-size", "4", "--set", f"fault={fault}", status=1)
    assert list(record.failures) == ["img_2"]
    assert record.scores["iou"].counts["one_to_one"] == 5


def test_the_images_of_a_batch_never_share_a_stage(project):
    Path("looping.py").write_text(
        "from toys import Bars\n"
        "class Looping(Bars):\n"
        "    def detect_batch(self, images):\n"
        "        return [self.detect(image) for image in images]\n"
    )
    looping, plain = (project.run(name, "--batch-size", "3") for name in ("looping:Looping", "toys:Bars"))
    assert looping.detections().boxes.bounds[:, 0].tolist() == [11, 12, 13, 14, 15, 16]
    assert (looping.environment.batch_size, plain.environment.batch_size) == (3, 1)


def test_a_gpu_gets_one_worker_and_is_in_the_record(project, monkeypatch):
    monkeypatch.setattr("harness.runner.pool.usable_cores", lambda: 2)
    usual, gpu = (
        harness.run("toys:together", "photos", limit=2, device=device).record for device in (None, "cuda:1")
    )
    assert (usual.environment.device, usual.environment.workers) == ("cpu", 2)
    assert (gpu.environment.device, gpu.environment.workers) == ("cuda:1", 1)
    assert (gpu.detector.label, gpu.detector.settings["device"]) == ("toys:together", "cuda:1")
    with pytest.raises(InputError, match="no setting called device"):
        harness.run("toys:detect", "photos", device="cuda")


SLOW = """
import functools, time
from toys import bar

@functools.cache
def model(name):
    time.sleep(1.5)

def at_once(image):
    model("detector")
    time.sleep(0.01)
    return [bar(image)]

def on_first_text(image):
    time.sleep(0.01)
    if image.shape[1] == 201:
        return []
    model("recogniser")
    return [bar(image)]
"""


@pytest.mark.parametrize(
    ("function", "on_import", "workers"),
    [("at_once", "", 2), ("on_first_text", "", 1), ("at_once", "model('detector')", 1)],
)
def test_loading_is_not_detection(project, function, on_import, workers):
    Path("slow.py").write_text(SLOW + on_import)
    command = "run", "--detector", f"slow:{function}", "--dataset", "photos", "--json"
    report = json.loads(project.cli(*command, "--workers", str(workers))[1])
    assert report["load_seconds"] > 1.2
    assert 0.01 <= report["median_seconds"] <= report["p95_seconds"] < 0.6
    assert report["seconds_per_image"] < 0.2
