import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detectors.common.weights import find_weights
from detectors.context_crf.context import (
    SCENE_CLASSES,
    boosted_probabilities,
    mean_context,
    scene_context,
    scene_weights,
    update_context,
)
from detectors.context_crf.crf import crf_labels, map_view
from detectors.context_crf.textons import descriptors, scene_view
from detectors.context_crf.training.scene_data import UNLABELLED, streamer_mask
from detectors.context_crf.training.scene_model import Cells, boost
from harness.data import load_dataset


def landscape():
    image = np.full((240, 320, 3), (130, 180, 240), np.uint8)
    image[120:] = np.random.default_rng(0).normal((80, 130, 50), 14, (120, 320, 3)).clip(0, 255)
    return image


def test_the_bank_has_17_filters():
    responses, _ = descriptors(scene_view(landscape()))
    assert responses.shape == (60, 80, 17)


def test_the_shipped_model_sees_sky_over_grass():
    context = scene_context(landscape(), find_weights(scene_weights(True, None)), crf="cells")
    np.testing.assert_allclose(context.sum(-1), 1, atol=1e-3)
    assert [SCENE_CLASSES[context[row, 80].argmax()] for row in (15, 105)] == ["sky", "grass"]


def test_the_control_model_never_sees_a_streamer():
    context = scene_context(landscape(), find_weights(scene_weights(False, None)), crf="cells")
    assert not context[..., SCENE_CLASSES.index("text streamer")].any()


def test_a_relabelled_pixel_gets_four_fifths_and_the_rest_keep_their_proportions():
    before = np.array([[[0.6, 0.3, 0.1], [0.5, 0.2, 0.3]]], np.float32)
    after = update_context(before, np.array([[0, 1]]))
    np.testing.assert_allclose(after, [[[0.6, 0.3, 0.1], [0.125, 0.8, 0.075]]], rtol=1e-5)


@pytest.mark.parametrize("nodes", ["pixels", "cells"])
def test_the_crf_removes_a_speck_and_keeps_a_colour_edge(nodes):
    view = np.zeros((40, 40, 3), np.uint8)
    view[:, 20:] = 255
    truth = (view[..., 0] > 0).astype(int)
    guess = truth.copy()
    guess[8:12, 4:8] = 1
    probabilities = np.array([[0.7, 0.3], [0.3, 0.7]], np.float32)[guess]
    np.testing.assert_array_equal(crf_labels(view, probabilities, nodes), truth)


def test_mean_field_on_cells_agrees_with_pydensecrf_on_pixels():
    model = find_weights(scene_weights(True, None))
    views = [scene_view(sample.load_image()) for sample in load_dataset("demo").samples[:8]]
    boosted = [boosted_probabilities(view, model) for view in views]
    on_cells, on_pixels = (
        np.array([crf_labels(map_view(view), each, nodes) for view, each in zip(views, boosted, strict=True)])
        for nodes in ("cells", "pixels")
    )
    assert (on_cells == on_pixels).mean() > 0.93
    changed = np.argmax(boosted, -1) != on_pixels
    assert (on_cells == on_pixels)[changed].mean() > 0.7  # So the agreement is the CRF's doing.


@settings(derandomize=True, max_examples=30, deadline=None)
@given(*[st.lists(st.integers(-3, 14), min_size=2, max_size=2).map(sorted)] * 2)
def test_mean_context_is_the_mean_of_the_part_inside_the_image(xs, ys):
    context = np.random.default_rng(0).random((12, 12, 14), np.float32)
    (left, right), (top, bottom) = np.clip(xs, 0, 11), np.clip(ys, 0, 11)
    [mean] = mean_context(context, np.array([[xs[0], ys[0], xs[1], ys[1]]]), (12, 12, 3))
    assert mean == pytest.approx(context[top : bottom + 1, left : right + 1].mean((0, 1)), abs=1e-5)


def test_boosting_learns_the_classes_that_it_is_shown_and_no_others():
    random = np.random.default_rng(0)
    features = random.random((2000, 12), np.float32)
    labels = np.array([0, 3, 12], np.uint8)[features[:, :3].argmax(1)]
    model = boost(Cells(features, labels, np.full(2000, "a"))[:1500], [np.ones((1, 17)), np.ones((1, 72))])
    probabilities = model.classify(features[1500:])
    assert (probabilities.argmax(1) == labels[1500:]).mean() > 0.85
    np.testing.assert_allclose(probabilities[:, [0, 3, 12]].sum(1), 1, atol=1e-6)


def test_a_streamer_is_the_surface_round_a_word_and_ends_with_it():
    view = np.zeros((100, 100, 3), np.uint8)
    view[35:65, 10:90] = 220
    labelled = streamer_mask(view, np.array([[20, 40, 79, 59]])) != UNLABELLED
    np.testing.assert_array_equal(labelled, view[..., 0] > 0)
