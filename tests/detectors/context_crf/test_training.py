from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from detectors.common.inference import predict
from detectors.common.labelled import LabelledImage
from detectors.common.weights import SHIPPED
from detectors.context_crf.classifier import scheme_context
from detectors.context_crf.tasks import Patches, Scenes
from detectors.context_crf.training import classifier, paper, parts, patch_database
from detectors.context_crf.training.examples import BACKGROUND, TEXT, UNKNOWN, Examples, label_boxes
from detectors.context_crf.training.scene_data import labelled_scenes
from harness.api import Training
from harness.errors import InputError
from harness.plugins.registry import load_detector


@pytest.fixture
def brief_training(monkeypatch):
    for solver in ("MINING", "PATCH_SOLVER", "PRETRAINING", "FINE_TUNING"):
        monkeypatch.setattr(
            classifier, solver, replace(getattr(classifier, solver), steps=60, batch=32, rate=0.02)
        )
    monkeypatch.setattr(parts, "PAPER_SOLVER", classifier.PATCH_SOLVER)
    monkeypatch.setattr(classifier, "SVM_STEPS", 150)


def lettered_photo(index):
    random = np.random.default_rng(index)
    image = cv2.resize(
        random.integers(0, 256, (16, 20, 3), np.uint8), (240, 192), interpolation=cv2.INTER_CUBIC
    )
    image[:60] = 230
    letters = np.array([[left, 15, left + 20, 44] for left in range(10, 210, 28)], np.float32)
    for left in letters[:, 0].astype(int):
        image[15:45, left : left + 6] = image[39:45, left : left + 21] = 20
    return LabelledImage(str(index), "icdar13", image, np.array([[10, 15, 226, 44]]), letters, fold=index % 5)


def test_letters_and_their_runs_are_text_and_only_what_is_off_text_is_background():
    letters = np.array([[10, 10, 29, 39], [35, 10, 54, 39]], np.float32)
    photo = LabelledImage(
        "a", "icdar13", np.zeros((99, 99, 3), np.uint8), np.array([[10, 10, 54, 39]]), letters
    )
    boxes = np.array([[11, 10, 30, 39], [10, 10, 54, 39], [15, 20, 22, 28], [60, 60, 80, 90]])
    assert label_boxes(photo, boxes).tolist() == [TEXT, TEXT, UNKNOWN, BACKGROUND]
    assert label_boxes(replace(photo, complete=False), boxes)[-1] == UNKNOWN


def test_the_first_layer_ignores_brightness_and_polarity(tmp_path):
    patches = np.random.default_rng(0).integers(0, 200, (60, 32, 32, 3), np.uint8)
    filters = classifier.train_filters(Examples(patches, *np.zeros((4, 60))), 0, tmp_path / "filters.onnx")
    features = predict(filters, patches)
    assert features.shape == (60, 96, 5, 5)
    assert features.std() > 0.01
    for changed in (patches + 50, ~patches):
        np.testing.assert_allclose(predict(filters, changed), features, atol=0.02)


@pytest.mark.usefixtures("brief_training")
@pytest.mark.parametrize(("scheme", "learns"), [(1, False), (2, True), (3, True), (4, False)])
def test_only_schemes_2_and_3_learn_what_context_alone_tells(scheme, learns, tmp_path):
    is_text = np.arange(200) % 2 == 0
    features = np.zeros((200, 96, 5, 5), np.float32)
    context = scheme_context(scheme, 200, lambda: np.eye(14, dtype=np.float32)[is_text * 8])
    examples = Examples(features, context, is_text, np.zeros(200), np.zeros(200, bool))
    path = classifier.train_second_layer(
        features, examples, scheme, 0, tmp_path / "network.onnx", classifier.PATCH_SOLVER
    )
    assert ((predict(path, features, context) > 0) == is_text).mean() == (1 if learns else 0.5)


@pytest.mark.usefixtures("brief_training")
def test_the_patch_task_is_built_split_trained_and_scored(monkeypatch):
    monkeypatch.setattr(patch_database, "real_photos", lambda _: map(lettered_photo, range(10)))
    monkeypatch.setattr(patch_database, "load_dataset", lambda *_: type("Empty", (), {"samples": []}))
    database = patch_database.patch_database()
    assert database.arrays["is_text"].mean() == pytest.approx(0.35, abs=0.01)
    assert database.tested("by_patch").mean() == pytest.approx(0.37, abs=0.01)
    photos, tested = database.arrays["photos"], database.tested("by_image")
    assert not set(photos[tested]) & set(photos[~tested])

    task = Patches("by_image")
    detector = task.prepare(load_detector("context_crf:paper", {}))
    confusion = sum(task.confusion(detector, case) for case in task.cases())
    assert confusion.sum() == tested.sum()
    assert np.trace(confusion) > 0.9 * confusion.sum()
    assert all(path.is_relative_to(database.folder) for path in detector.weight_files())


def test_each_source_and_class_gets_its_share_of_the_draws():
    is_text = np.array([True, False, False, False])
    photos = [SimpleNamespace(source=name, is_text=is_text) for name in paper.SOURCES]
    examples = Examples(np.zeros(12), np.zeros(12), np.tile(is_text, 3), np.zeros(12), np.zeros(12))
    chances = paper.chances(photos, examples, np.tile([1.0, 1, 1, 2], 3))
    assert chances[examples.is_text].sum() == pytest.approx(classifier.TEXT_SHARE)
    assert chances[:4] == pytest.approx([0.175, 0.065, 0.065, 0.13])


@pytest.mark.usefixtures("brief_training")
def test_one_command_trains_the_classifiers_of_all_ablations(monkeypatch, tmp_path):
    monkeypatch.setattr(paper, "real_photos", lambda source: [replace(lettered_photo(0), source=source)])
    monkeypatch.setattr(paper, "SYNTHETIC_SCENES", 0)
    monkeypatch.setattr(parts, "require_sources", lambda: None)
    written = load_detector("context_crf:paper").train(Training(tmp_path, parts=["classifier", "ablations"]))
    shipped = (SHIPPED / "context_crf/weights").glob("kmeans-*.onnx")
    assert {path.name for path in written} == {"filters.onnx", *(path.name for path in shipped)}
    assert all(path.is_file() for path in written)


@pytest.mark.parametrize("task", [Patches("by_image"), Scenes("test")])
def test_another_detector_cannot_take_part(task):
    with pytest.raises(InputError, match="only context_crf"):
        task.prepare(load_detector("tesseract", {}))


@pytest.mark.usefixtures("real_data")
def test_scene_splits_share_no_image_and_the_model_beats_chance_on_validation():
    ids = [scene.id for split in ("train", "validation", "test") for scene in labelled_scenes(split)]
    assert len(ids) == len(set(ids))
    task = Scenes("validation")
    detector = task.prepare(load_detector("context_crf:paper", {}))
    confusion = sum(task.confusion(detector, case) for case in task.cases()[::5])
    assert np.trace(confusion) > 0.6 * confusion.sum()


def test_absent_data_is_named_before_anything_is_trained(tmp_path):
    with pytest.raises(InputError, match="icdar13 lacks files"):
        load_detector("context_crf").train(Training(tmp_path))
    assert not list(tmp_path.iterdir())
