"""The default detectors on images that their components alone cannot handle."""

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from detectors.common.lines.frames import Frame
from detectors.common.pyramid import Pyramid
from detectors.components import text_map
from harness.boxes import Boxes
from harness.plugins.registry import load_detector
from harness.scoring import score
from harness.sharing import sharing

both = pytest.mark.parametrize("name", ["context_crf", "multilevel_cc"])
LINE = ("Harbour", "ferry", "TICKETS")


def printed(size, font_size, corners):
    image, font = Image.new("RGB", size, "ivory"), ImageFont.load_default(font_size)
    draw, boxes = ImageDraw.Draw(image), []
    for left, top in corners:
        for word in LINE:
            draw.text((left, top), word, "navy", font)
            boxes.append(draw.textbbox((left, top), word, font))
            left = boxes[-1][2] + font_size / 2
    return np.asarray(image), np.array(boxes, float)


def bent(degrees, curvature=0):
    level, boxes = printed((520, 100), 40, [(30, 25)])
    frame = Frame(300 + 300j, np.exp(1j * np.radians(degrees)), curvature)
    y, x = np.mgrid[:600, :600]
    image = Pyramid(level).sample(frame.from_photo(x + 1j * y) + (260 + 50j), step=1)
    return image, Boxes.from_polygons([frame.outline(box - (260, 50, 260, 50), 7) for box in boxes])


def hmean(truth, found):
    return score({"image": truth}, {"image": found}, ["iou"])["iou"].hmean


@both
@pytest.mark.parametrize("degrees", [30, -60, 90])
def test_turned_words_are_quadrilaterals(name, degrees):
    image, truth = bent(degrees)
    found = load_detector(name).detect(image)
    assert hmean(truth, found) == 1
    assert (found.quadrilateral, found.rectangular) == (True, False)


@pytest.mark.parametrize("degrees", [30, -60, 90])
def test_the_components_alone_lead_to_a_turned_line(degrees):
    image, truth = bent(degrees)
    assert hmean(truth, load_detector("multilevel_cc", {"lines_from": "components"}).detect(image)) == 1


@pytest.mark.parametrize(
    ("outlines", "corners"), [("polygons", 14), ("quadrilaterals", 4), ("rectangles", 4)]
)
def test_curved_words_take_the_outlines_that_are_asked_for(outlines, corners):
    image, truth = bent(0, 1 / 200)
    found = load_detector("multilevel_cc", {"outlines": outlines}).detect(image)
    assert (len(found), np.diff(found.starts).max()) == (3, corners)
    assert found.rectangular == (outlines == "rectangles")
    detected = shapely.union_all([shapely.Polygon(outline) for outline in found.outlines()])
    words = shapely.union_all([shapely.Polygon(outline) for outline in truth.outlines()])
    assert detected.intersection(words).area > 0.85 * words.area
    assert outlines != "polygons" or hmean(truth, found) == 1


@both
def test_small_words_in_a_long_image_are_found_on_the_seams_of_tiles(name):
    image, boxes = printed(
        (6000, 300), 16, [(text_map.TILE - 30, 40), (2 * text_map.TILE - 90, 120), (5700, 250)]
    )
    found = load_detector(name).detect(image)
    assert found.rectangular
    assert hmean(Boxes.from_rectangles(boxes), found) == 1


def test_every_word_of_a_long_list_is_found():
    image, boxes = printed((260, 5200), 20, [(20, top) for top in range(20, 5150, 32)])
    assert hmean(Boxes.from_rectangles(boxes), load_detector("multilevel_cc").detect(image)) > 0.98


@both
def test_a_grid_of_squares_holds_no_words(name):
    pixels, boxes = printed((480, 300), 30, [(20, 10)])
    image = Image.fromarray(pixels)
    for top in range(80, 270, 30):
        for left in range(20, 440, 24):
            ImageDraw.Draw(image).rectangle([left, top, left + 17, top + 19], outline="black", width=3)
    found = load_detector(name).detect(np.asarray(image.filter(ImageFilter.GaussianBlur(0.8))))
    assert hmean(Boxes.from_rectangles(boxes), found) == 1


def test_words_are_joined_into_their_lines():
    image, boxes = printed((500, 200), 30, [(20, 40), (60, 100)])
    lines = [[*words[:, :2].min(0), *words[:, 2:].max(0)] for words in np.split(boxes, 2)]
    detector = load_detector("multilevel_cc", {"join_words": True})
    assert hmean(Boxes.from_rectangles(lines), detector.detect(image)) == 1
    assert not len(detector.detect(np.zeros_like(image)))


def test_sharing_the_map_and_the_read_words_changes_no_detection():
    image, _ = bent(20)
    changes = [{}, {"word_margin": 4}, {"support": 0}, {"lines_from": "components"}, {"min_word_height": 30}]
    detectors = [load_detector("multilevel_cc", change) for change in changes]
    alone = [detector.detect(image) for detector in detectors]
    assert not alone[0].equals(alone[1])
    with sharing():
        assert all(each.detect(image).equals(found) for each, found in zip(detectors, alone, strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_the_finest_octave_is_scanned_once_round_every_hint(seed):
    random = np.random.default_rng(seed)
    scans = np.zeros(random.integers(1, 3000, 2), np.uint8)
    rows, columns = (random.integers(side, size=60) for side in scans.shape)
    for left, top, right, bottom in text_map._areas_round(columns + 1j * rows, scans):
        scans[top:bottom, left:right] += 1
    assert scans.max() == 1
    assert scans[rows, columns].all()
