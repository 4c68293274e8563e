import cv2
import numpy as np
import pytest

from detectors.common import rectangles
from detectors.common.view import View
from detectors.components.table import Components, Groups
from detectors.multilevel_cc.binarisation import by_local_threshold, hue_complement
from detectors.multilevel_cc.candidates import find_components
from detectors.multilevel_cc.classifier import paper_crops
from detectors.multilevel_cc.grouping import group, linkage_clusters
from detectors.multilevel_cc.labels import is_text
from detectors.multilevel_cc.words import END_MARGIN, cut_into_words
from harness.plugins.registry import load_detector

LETTER = np.array([[60, 40, 89, 79]])


def settings(variant="paper", **changes):
    return load_detector(f"multilevel_cc:{variant}".rstrip(":"), changes).settings


def letter_on(ground, ink):
    image = np.full((240, 320, 3), ground, dtype=np.uint8)
    image[40:80, 60:68] = image[72:80, 60:90] = ink
    return image


def found_by(image):
    return [
        bool(rectangles.best_iou(LETTER, find_components(View(image, 320), settings(name)).boxes)[0] > 0.8)
        for name in ("one_binarisation", "two_binarisations", "paper")
    ]


@pytest.mark.parametrize(("ground", "ink"), [(230, 20), (20, 230)])
def test_contrast_alone_finds_a_clear_letter_of_either_polarity(ground, ink):
    assert found_by(letter_on(ground, ink)) == [True, True, True]


def test_a_faint_letter_needs_the_local_thresholds():
    image = letter_on(120, 138)
    image[150:, ::8] = image[150:, 1::8] = 255
    assert found_by(image) == [False, True, True]


def test_a_letter_as_bright_as_its_ground_needs_the_hue():
    image = letter_on((140, 110, 110), (110, 125, 110))
    image[170:, ::8] = image[170:, 1::8] = 255
    assert found_by(image) == [False, False, True]


def test_a_plain_noisy_surface_gives_no_foreground():
    surface = np.random.default_rng(0).normal(128, 1.5, (100, 100)).astype(np.uint8)
    assert not np.any(by_local_threshold(surface, 21, 12))


def test_hue_has_no_seam_at_red_and_no_noise_in_greys():
    reds = cv2.cvtColor(np.array([[[254, 200, 200], [1, 200, 200]]], np.uint8), cv2.COLOR_HSV2RGB_FULL)
    greys = np.random.default_rng(0).integers(126, 130, (20, 20, 3), dtype=np.uint8)
    assert np.ptp(hue_complement(reds)) < 6
    assert np.ptp(hue_complement(greys)) < 20


def test_the_label_goes_by_the_share_of_the_component():
    boxes = np.array([[10, 10, 12, 12], [91, 0, 100, 9], [92, 0, 101, 9], [0, 0, 199, 29]])
    assert is_text(boxes, np.array([[0, 0, 99, 29]])).tolist() == [True, True, False, False]


@pytest.mark.parametrize(("ground", "ink"), [(235, 20), (20, 235)])
def test_the_paper_cnn_sees_a_letter_dark_on_light_whatever_its_polarity(ground, ink):
    view = View(letter_on(ground, ink), 320)
    letter = Components.of(LETTER, np.ones(1), np.full((1, 3), ink), 0, np.empty((1, 0)))
    (crop,) = paper_crops(view, letter, surround=True)
    assert crop.shape == (96, 96, 3)
    assert (crop[0, 0, 0], crop[48, 42, 0]) == (235, 20)


def test_linkage_joins_copies_and_chains_but_not_neighbours():
    boxes = np.array([[0, 0, 19, 39], [9, 0, 28, 39], [18, 0, 37, 39], [42, 0, 61, 39]], dtype=float)
    assert linkage_clusters(boxes, settings(linkage=0.3)).tolist() == [0, 0, 0, 1]
    assert linkage_clusters(boxes, settings("no_linkage")).tolist() == [0, 1, 2, 3]


def row(lefts, top):
    return [[left, top, left + 15, top + 19] for left in lefts]


@pytest.mark.parametrize("scale", [1, 4, 20])
def test_the_graph_forms_the_same_words_at_any_scale(scale):
    boxes = scale * np.array(row([0, 18, 36, 100, 118, 136], 0) + row([0, 18, 36], 26), dtype=float)
    words = group(boxes, np.ones(len(boxes)), settings(min_evidence=0)).boxes / scale
    assert words.tolist() == [[0, 0, 51, 19], [100, 0, 151, 19], [0, 26, 51, 45]]


def test_a_tall_component_does_not_merge_stacked_lines():
    boxes = np.array([*row([0, 18, 36], 0), *row([0, 18], 24), [30, 0, 70, 43]], dtype=float)
    lines = group(boxes, np.array([1, 1, 1, 1, 1, 0.6]), settings("")).boxes
    assert lines[:2].tolist() == [[0, 0, 51, 19], [0, 24, 33, 43]]


@pytest.mark.parametrize("limit", [{"min_evidence": 2.5}, {"min_best_score": 0.9}])
def test_a_doubtful_part_of_the_graph_is_dropped(limit):
    boxes = np.array(row([0, 18, 36], 0) + row([0, 18, 36], 50), dtype=float)
    scores = np.array([0.8, 0.8, 0.8, 1, 1, 1])
    lenient = {"min_evidence": 0, "min_best_score": 0}
    assert group(boxes, scores, settings(**lenient)).members.tolist() == [1, 1, 1, 0, 0, 0]
    assert group(boxes, scores, settings(**lenient | limit)).members.tolist() == [-1, -1, -1, 0, 0, 0]


def words_of(boxes, **changes):
    """Of a line 20 pixels high, less the margin that every word's ends get."""
    boxes, scores = np.array(boxes, dtype=float), np.ones(len(boxes))
    line = Groups(rectangles.enclose(boxes, np.zeros(len(boxes), int)), np.ones(1), np.zeros(len(boxes), int))
    words = cut_into_words(
        boxes, scores, line, settings(**{"margin": 0, "min_word_evidence": 0} | changes)
    ).boxes
    return rectangles.grow(words, -END_MARGIN * 20, 0).round(6).tolist()


def test_a_line_is_cut_at_a_gap_that_is_wide_for_that_line():
    tight = row([0, 17, 34, 58, 75, 92], 0)
    assert words_of(tight) == [[0, 0, 49, 19], [58, 0, 107, 19]]
    assert words_of(tight, split_lines=False) == [[0, 0, 107, 19]]
    spaced_alike = row([0, 24, 48, 72, 96, 120], 0)
    assert words_of(spaced_alike) == [[0, 0, 135, 19]]


def test_one_blob_across_a_gap_is_outvoted_by_the_letters():
    letters = 4 * row([0, 17, 34, 58, 75, 92], 0)
    assert words_of([*letters, [0, 0, 107, 19]]) == [[0, 0, 49, 19], [58, 0, 107, 19]]


def test_the_margin_is_a_share_of_the_height():
    assert words_of(row([10, 27], 10), margin=0.1) == [[8, 8, 44, 31]]


def test_a_lone_speck_at_a_lines_end_is_no_word():
    boxes = row([0, 17, 34, 51, 90], 0)
    assert words_of(boxes) == [[0, 0, 66, 19], [90, 0, 105, 19]]
    assert words_of(boxes, min_word_evidence=3) == [[0, 0, 66, 19]]
