from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("torch")

from detectors.components.training import text_map, verifier
from detectors.components.training.photos import OutlinedImage
from harness.api import Training
from harness.boxes import Boxes
from harness.plugins.registry import load_detector


@pytest.mark.parametrize("seed", range(10))
def test_a_patchs_segments_follow_its_pixels(seed, monkeypatch):
    monkeypatch.setattr(text_map, "SHARE_ON_TEXT", 1)
    image = np.zeros((600, 800, 3), np.uint8)
    image[290:310, 380:420] = 255
    source = text_map.Source(OutlinedImage(image, Boxes.from_rectangles([[380, 290, 420, 310]])))
    patch, [segment] = source.cut(np.random.default_rng(seed))
    start, end, height = segment[:2], segment[2:4], segment[4]
    column, row = ((start + end) / 2).astype(int)
    assert patch[row, column] == 255
    assert np.linalg.norm(end - start) == pytest.approx(2 * height, rel=1e-3)
    assert patch.sum() / 255 == pytest.approx(2 * height**2, rel=0.15)


def test_training_writes_the_weights_that_detection_loads(tmp_path, monkeypatch):
    monkeypatch.setattr(text_map, "SOLVER", replace(text_map.SOLVER, steps=8, batch=2))
    monkeypatch.setattr(text_map, "IMAGES", {"pages": 1, "patterns": 1})
    monkeypatch.setattr(text_map, "SHARES", {"pages": 0.5, "patterns": 0.5})
    monkeypatch.setattr(verifier, "IMAGES", {"pages": 1, "patterns": 1})
    monkeypatch.setattr(verifier, "STEPS", 8)
    written = [
        path
        for part in ("verifier", "text_map")  # The verifier first, so that it learns from the shipped map.
        for path in load_detector("multilevel_cc").train(Training(tmp_path, parts=[part]))
    ]
    monkeypatch.setenv("HARNESS_WEIGHTS", str(tmp_path))
    detector = load_detector("multilevel_cc")
    assert len(written) == 2
    assert set(written) < set(detector.weight_files())
    assert not len(detector.detect(np.zeros((40, 70, 3), np.uint8)))
