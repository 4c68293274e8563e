from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from detectors.multilevel_cc.settings import VARIANTS
from harness.api import Training
from harness.data import load_dataset
from harness.errors import InputError
from harness.plugins.registry import load_detector, load_task
from harness.scoring import score
from harness.sharing import sharing

NAMES = ["multilevel_cc", *(f"multilevel_cc:{variant}" for variant in VARIANTS)]


@pytest.fixture(scope="module")
def scenes():
    return load_dataset("demo").samples[:6]


@pytest.mark.parametrize(("name", "floor"), [("multilevel_cc", 0.7), ("multilevel_cc:paper", 0.3)])
def test_the_shipped_weights_find_words(scenes, name, floor):
    detector = load_detector(name)
    found = {scene.id: detector.detect(scene.load_image()) for scene in scenes}
    assert score({scene.id: scene.words for scene in scenes}, found, ["deteval"])["deteval"].hmean > floor


@pytest.mark.parametrize("name", NAMES[:2])
@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 2), (7, 9), (300, 400)])
def test_odd_images_give_boxes_inside_them_or_none(name, shape):
    detector = load_detector(name)
    assert len(detector.detect(np.full((*shape, 3), 200, dtype=np.uint8))) == 0
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), dtype=np.uint8)
    corners = detector.detect(noise).vertices
    assert ((corners >= 0) & (corners < shape[::-1])).all()


def test_sharing_stages_changes_no_detection(scenes):
    image = scenes[0].load_image()
    changes = [{"windows": (35,)}, {"min_contrast": 40}, {"min_height": 20}, {"longest_side": 400}]
    detectors = [*map(load_detector, NAMES), *(load_detector(NAMES[1], change) for change in changes)]
    alone = [detector.detect(image).digest() for detector in detectors]
    with sharing() as stages:
        assert [detector.detect(image).digest() for detector in detectors] == alone
    assert stages.seconds_saved > 0


def test_the_stages_end_in_the_detections(scenes):
    detector, image = load_detector("multilevel_cc"), scenes[0].load_image()
    stages = {stage.name: stage.boxes for stage in detector.stages(image)}
    assert len(stages["candidates"]) > len(stages["scores"]) > len(stages["groups"]) > 0
    assert stages["words"].digest() == detector.detect(image).digest()


def test_the_components_task_counts_every_component(real_data):
    task, detector = load_task("components", "train"), load_detector("multilevel_cc:paper")
    case = task.cases()[0]
    confusion = task.confusion(detector, case)
    assert confusion.sum() == len(detector.candidates(detector.view(task.samples[case.id].load_image())))
    assert (confusion.diagonal() > confusion.sum(axis=1) / 2).all()


def test_the_components_task_refuses_other_detectors():
    with pytest.raises(InputError, match="multilevel_cc"):
        load_task("components").prepare(load_detector("context_crf"))


def test_training_writes_the_weights_that_the_same_settings_load(real_data, monkeypatch, tmp_path):
    pytest.importorskip("torch")
    from detectors.multilevel_cc.training import examples, paper

    photos = list(islice(examples.real_photos("icdar13"), 3))
    monkeypatch.setattr(examples, "real_photos", lambda source: photos)
    monkeypatch.setattr(paper, "SOLVER", replace(paper.SOLVER, steps=2, batch=8))
    detector = load_detector("multilevel_cc:one_binarisation", {"seed": 7})
    with pytest.raises(InputError, match="paper1-seed7"):
        detector.weight_files()
    written = detector.train(Training(tmp_path))
    monkeypatch.setenv("HARNESS_WEIGHTS", str(tmp_path))
    assert detector.weight_files() == written
