import sys

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import harness
from detectors.common import rectangles
from detectors.context_crf.settings import VARIANTS
from harness.api import Training
from harness.errors import InputError
from harness.plugins.registry import load_detector
from harness.sharing import sharing

ALL = ["context_crf", *(f"context_crf:{name}" for name in VARIANTS)]


@pytest.fixture(scope="module")
def sign():
    image, words = np.full((360, 640, 3), (30, 70, 150), np.uint8), []
    for text, origin in (("Harbour", (60, 130)), ("STREET", (150, 270))):
        canvas = Image.new("L", (640, 360))  # OpenCV's own font differs between its versions.
        ImageDraw.Draw(canvas).text(origin, text, 255, ImageFont.load_default(76), "ls", stroke_width=2)
        ink = np.array(canvas)
        image[ink > 127] = 240
        left, top, width, height = cv2.boundingRect(ink)
        words.append([left, top, left + width - 1, top + height - 1])
    return cv2.GaussianBlur(image, (0, 0), 0.8), np.array(words)


@pytest.mark.parametrize("name", ALL)
def test_every_variant_finds_the_words_of_a_sign(name, sign):
    image, words = sign
    found = load_detector(name, {}).detect(image)
    assert len(found) == 2
    assert (rectangles.best_iou(words, found.bounds) > 0.6).all()


def test_only_the_papers_variants_need_pydensecrf(sign, monkeypatch):
    for module in ("pydensecrf", "pydensecrf.densecrf"):
        monkeypatch.setitem(sys.modules, module, None)
    assert len(load_detector("context_crf", {}).detect(sign[0])) == 2
    with pytest.raises(InputError, match="needs pydensecrf"):
        load_detector("context_crf:paper", {})


def test_shared_stages_change_no_result(sign):
    grain = np.random.default_rng(0).integers(0, 12, sign[0].shape, np.uint8)
    image = cv2.add(sign[0], grain)
    detectors = [load_detector(name, {}) for name in ALL]
    detectors += [
        load_detector("context_crf:paper", each)
        for each in ({"longest_side": 320}, {"colour_reduction": 1}, {"max_gain": 3})
    ]
    alone = [detector.detect(image) for detector in detectors]
    with sharing() as stages:
        together = [detector.detect(image) for detector in detectors]
    assert stages.seconds_saved > 0
    for one, other in zip(alone, together, strict=True):
        assert len(one)
        assert one.equals(other)


@pytest.mark.parametrize("name", ["context_crf", "context_crf:paper", "context_crf:no_integration"])
@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 4), (9, 9), (90, 120)])
def test_blank_images_and_noise_hold_no_text(name, shape):
    detector = load_detector(name, {})
    assert not len(detector.detect(np.full((*shape, 3), 128, np.uint8)))
    assert not len(detector.detect(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)))


@pytest.mark.parametrize("name", ["context_crf", "context_crf:paper", "context_crf:no_reader"])
def test_a_word_that_fills_its_image_gets_a_box_inside_it(name, sign):
    image, words = sign
    left, top, right, bottom = words[0]
    # Less room than the margin round a word needs.
    crop = np.ascontiguousarray(image[top - 3 : bottom + 4, left - 3 : right + 4])
    [box] = load_detector(name, {}).detect(crop).bounds
    assert (box >= 0).all()
    assert (box[2:] < crop.shape[1::-1]).all()
    assert rectangles.areas(box) > 0.8 * crop[..., 0].size


def test_boxes_come_in_the_pixels_of_a_twelve_megapixel_photo(sign):
    image, words = sign
    found = load_detector("context_crf", {}).detect(cv2.resize(image, None, fx=7.25, fy=7.25))
    assert (rectangles.best_iou(words * 7.25, found.bounds) > 0.6).all()


def test_stages_run_from_the_context_map_to_the_detections(sign):
    detector = load_detector("context_crf:paper", {})
    stages = detector.stages(sign[0])
    assert [stage.name for stage in stages] == ["context", "candidates", "scores", "groups", "words"]
    assert stages[0].picture.shape == sign[0].shape
    np.testing.assert_array_equal(stages[-1].boxes.bounds, detector.detect(sign[0]).bounds)


@pytest.mark.parametrize("name", sorted(set(VARIANTS) - {"paper", "scheme2", "no_reader"}))
def test_an_ablation_differs_from_the_paper_in_one_setting(name):
    paper, ablation = (dict(load_detector(f"context_crf:{each}", {}).settings) for each in ("paper", name))
    assert sum(paper[key] != ablation[key] for key in paper) == 1


def test_weights_that_were_never_trained_are_asked_for(sign):
    with pytest.raises(InputError, match=r"seed7.*train"):
        load_detector("context_crf:paper", {"seed": 7}).detect(sign[0])


def test_a_mistyped_part_is_refused_before_training(tmp_path):
    with pytest.raises(InputError, match="did you mean classifier"):
        load_detector("context_crf:paper", {}).train(Training(tmp_path, parts=["clasifier"]))


def test_most_of_a_faded_sign_is_found_once_its_contrast_is_lifted(sign):
    image, words = sign
    faded = (150 + (image[..., :1] - 30.0) / 52).astype(np.uint8).repeat(3, -1)  # Four grey levels in all.

    def letters(max_gain):
        detector = load_detector("context_crf", {"max_gain": max_gain, "longest_side": 1024})
        view = detector.view(faded)
        text = detector.accepted(detector.classify(view, detector.candidates(view)))
        return (rectangles.share_inside(text.boxes, words) > 0.8).sum()

    assert letters(max_gain=1) < 7 <= letters(max_gain=3)  # Most of its 13.


def test_detections_do_not_depend_on_the_workers_threads(monkeypatch):
    images = [f"img_{number}" for number in range(1, 13)]

    def found(threads):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        result = harness.run("context_crf", "demo", ids=images, workers=1, results_dir=None)
        detections = result.record.detections()
        return [boxes.confidences.tolist() for boxes in detections.values()]

    assert found(1) == found(2)
