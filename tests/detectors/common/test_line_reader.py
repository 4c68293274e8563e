import cv2
import numpy as np
import pytest
import torch

from detectors.common import rectangles
from detectors.common.labelled import LabelledImage
from detectors.common.lines import reader, samples, training
from detectors.common.lines.frames import LEVEL, Frame, TextBox
from detectors.common.lines.loss import strip_loss
from detectors.common.lines.network import ReaderNetwork
from detectors.common.lines.strip_words import StripWords, words_in
from detectors.common.lines.strips import CELL, EDGE_UNIT
from detectors.common.lines.voting import agreed_words
from detectors.common.pyramid import Pyramid
from detectors.common.synthetic import scene
from detectors.common.training.loop import Solver
from detectors.common.training.photos import FOLDS, fold_of
from detectors.common.weights import find_weights, load_network
from harness.api import Training
from harness.data import load_dataset


def sign(scale=1.0):
    """Four words on one line, and their boxes."""
    image, boxes, pen = np.full((200, 900, 3), 235, np.uint8), [], 30
    for word in ["Harbour", "ferry", "TICKETS", "here"]:
        ink = np.zeros(image.shape[:2], np.uint8)
        cv2.putText(ink, word, (pen, 110), cv2.FONT_HERSHEY_SIMPLEX, 1.5, 255, 2)
        left, top, width, height = cv2.boundingRect(ink)
        image[ink > 127] = 20
        boxes.append([left, top, left + width - 1, top + height - 1])
        pen = left + width + 20
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), np.array(boxes) * scale


def read(image, proposals, frame=LEVEL):
    lines = [TextBox(frame, box, 1) for box in np.array(proposals, float).reshape(-1, 4)]
    words = reader.read_lines(load_network(find_weights(reader.reader_weights())), Pyramid(image), lines)
    return np.array([word.box for word in words if word.score > 0.9]).reshape(-1, 4)


@pytest.mark.parametrize(("degrees", "curvature"), [(40, 0), (-90, 0), (0, 1 / 400), (20, -1 / 500)])
def test_a_turned_or_curved_line_is_read_in_its_own_frame(degrees, curvature):
    level, boxes = sign()
    middle = complex(300, 98)
    frame = Frame(450 + 450j, np.exp(1j * np.radians(degrees)), curvature)
    y, x = np.mgrid[:900, :900]
    image = Pyramid(level).sample(frame.from_photo(x + 1j * y) + middle, step=1)
    boxes -= (middle.real, middle.imag) * 2
    found = read(image, boxes[1], frame)
    assert len(found) == 4
    assert (rectangles.best_iou(boxes, found) > 0.65).all()


def test_a_photo_wider_than_opencv_can_warp_is_read():
    image, boxes = sign()
    boxes += (33_000, 0, 33_000, 0)
    assert len(read(np.pad(image, [(0, 0), (33_000, 0), (0, 0)], "edge"), boxes[0])) == 4


@pytest.mark.parametrize("seed", range(5))
def test_a_frame_maps_to_the_photo_and_back(seed):
    random = np.random.default_rng(seed)
    frame = Frame(
        complex(*random.uniform(0, 500, 2)), np.exp(1j * random.normal()), seed * random.normal(0, 0.002)
    )
    along, across = random.uniform(-50, 50, (2, 20))
    assert frame.from_photo(frame.to_photo(along, across)) == pytest.approx(along + 1j * across)


@pytest.mark.parametrize("scale", [0.5, 1, 3])
@pytest.mark.parametrize("word", [0, 3])
def test_one_letter_leads_to_every_word_of_its_line(scale, word):
    image, boxes = sign(scale)
    left, top, _, bottom = boxes[word]
    found = read(image, [left, top, left + 20 * scale, bottom])
    assert len(found) == 4
    assert (rectangles.best_iou(boxes, found) > 0.65).all()


@pytest.mark.parametrize("proposals", [[], [10, 10, 60, 40], [0, 0, 0, 0], [500, 500, 600, 540]])
def test_a_blank_wall_holds_no_words(proposals):
    assert not len(read(np.full((100, 200, 3), 128, np.uint8), proposals))


def ideal_answers(words, columns=192):
    y, x = (np.mgrid[:16, : columns // CELL] + 0.5) * CELL
    answers = np.zeros((*x.shape, 6), np.float32)
    answers[..., :2] = -15
    for left, top, right, bottom in words:
        height = bottom - top
        answers[(x > left) & (x < right) & (y > top) & (y < bottom), 1] = 15
        core = (abs(y - (top + bottom) / 2) <= height / 4) & (
            abs(x - (left + right) / 2) <= (right - left) / 2 - height / 4
        )
        answers[core, 0] = 15
        answers[core, 2:] = np.stack([x - left, y - top, right - x, bottom - y], -1)[core] / EDGE_UNIT
    return answers


@pytest.mark.parametrize("seed", range(5))
def test_the_answers_that_cost_nothing_decode_to_the_words(seed):
    words = np.array([[10, 22, 80, 42], [88, 20, 170, 44]]) + np.random.default_rng(seed).uniform(
        -1, 1, (2, 4)
    )
    labels = torch.tensor(np.column_stack([words, [samples.WORD] * 2])[None], dtype=torch.float32)

    def cost(boxes, complete=True):
        answers = torch.tensor(ideal_answers(boxes))[None]
        return strip_loss(lambda _: answers, torch.zeros(1, 64, 192, 3), labels, torch.tensor([complete]))

    assert words_in(ideal_answers(words))[0][
        np.argsort(words_in(ideal_answers(words))[0][:, 0])
    ] == pytest.approx(words, abs=1e-3)
    assert cost(words) < 1e-3
    assert cost([[*words[0, :2], *words[1, 2:]]]) > 1
    unlabelled = [*words, [20, 48, 90, 64]]
    assert cost(unlabelled, complete=False) < 1e-3 < cost(unlabelled)


def test_a_strip_that_shows_a_word_well_overrules_one_that_does_not():
    word = np.array([[100.0, 100, 160, 120]])
    off_centre = StripWords(np.array([40.0, 106, 232, 154]), word, np.array([0.99]))
    centred = StripWords(np.array([40.0, 86, 232, 134]), np.empty((0, 4)), np.empty(0))
    assert agreed_words([off_centre], (0, 400))[1] == pytest.approx([0.99], abs=1e-3)
    assert agreed_words([off_centre, centred], (0, 400))[1] < 0.2


@pytest.mark.parametrize("seed", range(10))
def test_a_strips_labels_follow_its_pixels(seed):
    image = np.zeros((600, 800, 3), np.uint8)
    image[280:320, 370:430] = 255
    source = samples.Source(
        LabelledImage("block", "svt", image, np.array([[368, 278, 431, 321]], np.float32))
    )
    strip, labels = np.empty((64, 304, 3), np.uint8), np.zeros((samples.MOST_BOXES, 5), np.float32)
    source.cut(np.random.default_rng(seed), strip, labels)
    left, top, width, height = cv2.boundingRect((strip[..., 0] > 127).view(np.uint8))
    assert labels[0, 4] == samples.WORD
    assert labels[0, :4].clip(0, [304, 64] * 2) == pytest.approx(
        [left, top, left + width, top + height], abs=3
    )


def test_training_writes_a_network_that_takes_any_width(tmp_path, monkeypatch):
    drawn = scene(1, real_backgrounds=False)

    def photos(source):
        return [LabelledImage("1", source, drawn.image, drawn.words, fold=0)]

    monkeypatch.setattr(samples, "scene", lambda _: drawn)
    monkeypatch.setattr(samples, "WIDTHS", (64, 96))
    monkeypatch.setattr(training, "real_photos", photos)
    monkeypatch.setattr(training, "load_backdrops", lambda: photos("msra_td500"))
    monkeypatch.setattr(ReaderNetwork, "load_pretrained", lambda _: None)
    for phase in ("PRETRAINING", "FINE_TUNING"):
        monkeypatch.setattr(training, phase, Solver(steps=7, batch=2, rate=1e-3))
    [weights] = training.train_reader(Training(tmp_path), seed=3)
    assert weights == tmp_path / "common/weights/reader-seed3.onnx"
    strips = np.zeros((1, 64, 80, 3), np.uint8)
    assert load_network(weights).run(None, {"strips": strips})[0].shape == (1, 16, 20, 6)


def test_photos_of_one_sign_share_a_fold(real_data):
    assert {fold_of(image) for image in load_dataset("icdar13", "train").truth} == set(range(FOLDS))
    assert fold_of("147") == fold_of("325")
