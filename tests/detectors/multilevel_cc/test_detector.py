import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from detectors.multilevel_cc.settings import VARIANTS
from harness.data import load_dataset
from harness.errors import InputError
from harness.plugins.registry import load_detector, load_task
from harness.scoring import score
from harness.sharing import sharing

NAMES = ["multilevel_cc", *(f"multilevel_cc:{variant}" for variant in VARIANTS)]
METHODS = ["multilevel_cc", "multilevel_cc:paper", "multilevel_cc:no_reader"]


@pytest.fixture(scope="module")
def scenes():
    return load_dataset("demo").samples[:6]


@pytest.mark.parametrize("name", METHODS)
def test_the_shipped_weights_find_words(scenes, name):
    detector = load_detector(name)
    found = {scene.id: detector.detect(scene.load_image()) for scene in scenes}
    assert score({scene.id: scene.words for scene in scenes}, found, ["deteval"])["deteval"].hmean > 0.7


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 2), (7, 9), (300, 400)])
def test_a_blank_image_of_any_shape_has_no_words(name, shape):
    assert len(load_detector(name).detect(np.full((*shape, 3), 200, dtype=np.uint8))) == 0


def sign_cropped_to_its_ink(text, size):
    font = ImageFont.load_default(size)
    left, top, right, bottom = font.getbbox(text)
    sign = Image.new("RGB", (right - left + 2, bottom - top + 2), "white")
    ImageDraw.Draw(sign).text((1 - left, 1 - top), text, "black", font)
    return np.asarray(sign)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize(("text", "size"), [("PARKING", 41), ("STATION ROAD CLOSED AHEAD", 91)])
def test_words_at_the_rim_get_boxes_inside_the_image(name, text, size):
    image = sign_cropped_to_its_ink(text, size)
    margin = {} if name == "multilevel_cc" else {"margin": 0.3}
    corners = load_detector(name, margin).detect(image).vertices
    assert len(corners) > 0
    assert ((corners >= 0) & (corners < image.shape[1::-1])).all()


def test_a_small_photo_is_enlarged_and_its_boxes_are_in_its_own_pixels():
    sign = np.pad(sign_cropped_to_its_ink("PARKING", 30), [(40, 40), (60, 60), (0, 0)], constant_values=255)
    detector = load_detector("multilevel_cc:paper", {"margin": 0})
    height, width, _ = sign.shape
    assert detector.view(sign).width == round(1.6 * width)
    [box] = detector.detect(sign).bounds
    assert box == pytest.approx([61, 41, width - 62, height - 42], abs=5)


def test_sharing_stages_changes_no_detection(scenes):
    image = scenes[0].load_image()
    changes = [{"windows": (35,)}, {"min_contrast": 40}, {"min_height": 20}, {"longest_side": 400}]
    changes.append({"max_zoom": 1.2})
    detectors = [*map(load_detector, NAMES), *(load_detector(NAMES[1], change) for change in changes)]
    alone = [detector.detect(image) for detector in detectors]
    with sharing() as stages:
        together = [detector.detect(image) for detector in detectors]
    assert all(len(found) > 0 for found in alone)
    assert all(first.equals(second) for first, second in zip(alone, together, strict=True))
    assert stages.seconds_saved > 0


def test_the_stages_end_in_the_detections(scenes):
    detector, image = load_detector("multilevel_cc"), scenes[0].load_image()
    stages = {stage.name: stage.boxes for stage in detector.stages(image)}
    assert len(stages["candidates"]) > len(stages["scores"]) > len(stages["groups"]) > 0
    assert stages["words"].equals(detector.detect(image))


def test_the_components_task_counts_every_component(real_data):
    task, detector = load_task("components", "train"), load_detector("multilevel_cc:paper")
    case = task.cases()[0]
    confusion = task.confusion(detector, case)
    assert confusion.sum() == len(detector.candidates(detector.view(task.samples[case.id].load_image())))
    assert (confusion.diagonal() > confusion.sum(axis=1) / 2).all()


def test_the_components_task_refuses_other_detectors():
    with pytest.raises(InputError, match="multilevel_cc"):
        load_task("components").prepare(load_detector("context_crf"))
