import cv2
import numpy as np
import pytest

from detectors.common import rectangles
from detectors.common.view import View
from detectors.components.table import Components
from detectors.context_crf import grouping
from detectors.context_crf.candidates import find_candidates
from detectors.context_crf.detector import ContextCrf
from detectors.context_crf.edge_pairs import edge_pair_ratios
from detectors.context_crf.integration import integrate
from detectors.context_crf.patches import cut_patches, patch_windows
from detectors.context_crf.settings import PAPER, ContextCrfSettings
from detectors.context_crf.words import SIDE_MARGIN, split_words

BLANK = View(np.zeros((200, 600, 3), np.uint8), 1024)


def letters(lefts, scores=0.9, colours=0.0, top=50, height=30, width=20, source=0):
    boxes = np.array([[left, top, left + width - 1, top + height - 1] for left in lefts])
    colours = np.broadcast_to(np.reshape(colours, (-1, 1)), (len(boxes), 3))
    table = Components.of(boxes, rectangles.areas(boxes) / 2, colours, source, np.empty((len(boxes), 0)))
    return table.with_scores(scores)


def words(components, **changes):
    detector = ContextCrf(ContextCrfSettings(**PAPER | {"scheme": 1, "edge_pairs": False} | changes))
    found = split_words(components, detector.group(BLANK, components), margin=0).boxes
    tight = rectangles.grow(found, -SIDE_MARGIN * rectangles.heights(found), 0)
    return sorted(tight[:, ::2].round().tolist())


@pytest.mark.parametrize("changes", [PAPER, PAPER | {"integrate": False}, {}])
@pytest.mark.parametrize(
    ("board", "ink", "on_grey"),
    [((110,) * 3, (0,) * 3, True), ((110,) * 3, (255,) * 3, True), ((200, 90, 90), (40, 170, 100), False)],
)
def test_letters_on_a_board_are_candidates(changes, board, ink, on_grey):
    image = np.full((400, 600, 3), 200, np.uint8)
    image[100:250, 100:460] = board
    truth = np.array([[left, 140, left + 47, 211] for left in (150, 240, 330)])
    for left, top, right, bottom in truth:
        image[top : bottom + 1, left : left + 12] = image[top : top + 12, left : right + 1] = ink
    view = View(cv2.GaussianBlur(image, (0, 0), 1), 1024)

    def found(colour):
        boxes = find_candidates(view, ContextCrfSettings(**changes | {"colour": colour})).boxes
        return (rectangles.best_iou(truth, boxes) > 0.8).tolist()

    assert found(colour=True) == [True] * 3
    assert found(colour=False) == [on_grey] * 3


LEFT_RIM, RIGHT_RIM = np.s_[10:40, 17:20], np.s_[10:40, 30:33]


@pytest.mark.parametrize(
    ("pieces", "colour", "stay"),
    [
        ([LEFT_RIM, RIGHT_RIM], 100, True),
        ([LEFT_RIM, RIGHT_RIM], 130, False),
        ([np.s_[22:26, 12:20], np.s_[22:26, 30:40]], 100, False),
        ([np.s_[22:26, 30:40]], 100, True),
        ([RIGHT_RIM], 130, False),
        ([np.s_[10:40, 60:80]], 0, True),
        ([np.s_[10:13, 60:63]], 0, False),
    ],
    ids=["narrow rims", "halos", "wide bridges", "lone stroke", "lone halo", "letter in one map", "speck"],
)
def test_algorithm_1_judges_what_only_one_map_holds(pieces, colour, stay):
    core = np.zeros((50, 90), bool)
    core[10:40, 20:30] = True
    more, image = core.copy(), np.full((50, 90, 3), 100, np.uint8)
    for piece in pieces:
        more[piece], image[piece] = True, colour
    np.testing.assert_array_equal(integrate([core, more], image), more if stay else core)


def test_a_letter_gets_one_extended_patch_and_joined_letters_sliding_ones():
    windows, owners = patch_windows(np.array([[100, 100, 149, 129], [0, 0, 89, 29]]))
    assert windows[owners == 0].tolist() == [[90, 90, 159, 139]]
    assert sorted(windows[owners == 1, 0] + 10) == pytest.approx([0, 18, 21, 36, 42, 54])
    assert rectangles.widths(windows[owners == 1]) == pytest.approx(50)


@pytest.mark.parametrize(
    ("colour", "height", "other_context", "linked"),
    [
        (5, 30, True, True),
        (18, 30, False, True),
        (18, 30, True, False),
        (30, 30, False, False),
        (5, 90, False, False),
    ],
    ids=["condition 1", "condition 2", "other context", "other colour", "other size"],
)
def test_adjacency(colour, height, other_context, linked):
    pair = Components.concatenate([letters([0]), letters([25], colours=colour, height=height)])
    context = np.eye(14)[[0, int(other_context)]]
    assert len(grouping.adjacent(pair, pair.sources, context)[0]) == 2 * linked


def test_lines_split_at_word_gaps_and_end_past_two_heights():
    assert words(letters([0, 23, 46, 85, 108, 131, 300, 323])) == [[0, 65], [85, 150], [300, 342]]


def test_a_rejected_letter_in_a_gap_is_taken_back():
    line = letters([0, 23, 46, 69, 92, 115, 138], scores=[0.9, 0.9, 0.9, 0.1, 0.9, 0.9, 0.9])
    assert words(line) == [[0, 157]]
    assert words(line, recover=False) == [[0, 65], [92, 157]]


def test_a_component_that_only_touches_a_gap_does_not_fill_it():
    above = letters([69], scores=0.1, top=20)
    line = Components.concatenate([letters([0, 23, 46, 92, 115, 138]), above])
    assert words(line) == [[0, 65], [92, 157]]


def test_rejected_letters_at_the_ends_are_taken_back_if_they_look_alike():
    scores = [0.1, 0.1, 0.9, 0.9, 0.9, 0.1]
    lefts = [0, 23, 46, 69, 92, 115]
    assert words(letters(lefts, scores)) == [[0, 134]]
    assert words(letters(lefts, scores, colours=[0, 0, 0, 0, 0, 90])) == [[0, 111]]
    assert words(letters(lefts, scores), recover=False) == [[46, 111]]


def test_a_line_of_joined_letters_is_split_into_words():
    assert words(letters([0, 135, 270], width=120)) == [[0, 119], [135, 254], [270, 389]]


def test_a_colour_map_completes_the_grey_one_and_the_holes_in_letters_go():
    grey, colour = letters([0, 23, 46, 69]), letters([47, 70, 93], source=2, colours=80)
    holes = letters([5, 28], source=1, colours=255, top=60, height=12, width=10)
    assert words(Components.concatenate([grey, colour, holes])) == [[0, 112]]
    assert words(holes) == [[5, 37]]


def test_a_line_needs_enough_evidence():
    doubtful = letters([0, 23], scores=0.6)
    assert words(doubtful) == []
    assert words(doubtful, min_evidence=0) == [[0, 42]]


def test_the_margin_grows_a_word_by_a_share_of_its_height():
    detector = ContextCrf(ContextCrfSettings(**PAPER | {"scheme": 1, "margin": 0.3}))
    line = letters([100, 123])
    [box] = detector.words(BLANK, line, detector.group(BLANK, line)).boxes
    assert box == pytest.approx([88, 41, 154, 88])


def test_a_letter_as_bright_as_its_ground_shows_in_its_own_channel():
    image = np.full((32, 32, 3), (200, 90, 90), np.uint8)
    image[:, 16:] = 40, 170, 100
    window = np.array([[0.0, 0, 31, 31]])
    in_rgb, in_a = (cut_patches(View(image, 1024), window, channel)[0] for channel in (0, 1))
    assert np.ptp(cv2.cvtColor(in_rgb, cv2.COLOR_RGB2GRAY)) < 5
    assert np.ptp(cv2.cvtColor(in_a, cv2.COLOR_RGB2GRAY)) > 100


def test_a_letter_suppresses_its_hole():
    letter = Components.concatenate([letters([0], top=60, height=12), letters([0])])
    assert grouping.unnested(letter, letter.sources).tolist() == [1]


def test_strokes_have_edge_pairs_and_a_triangle_has_none():
    image = np.full((100, 200, 3), 230, np.uint8)
    image[20:80, 20:30] = image[20:80, 55:65] = image[45:55, 20:65] = 0
    cv2.fillPoly(image, [np.array([[110, 79], [180, 79], [145, 20]])], (0, 0, 0))
    letter, triangle = edge_pair_ratios(View(image, 1024), np.array([[20, 20, 64, 79], [110, 20, 180, 79]]))
    assert letter > 0.5 > triangle
