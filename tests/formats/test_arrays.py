"""Padding, texts and attributes in boxes from Python."""

import numpy as np
import pytest

from harness.formats import ReadOptions, read_arrays

A, B = [10, 10, 110, 30], [10, 50, 110, 70]
CORNERS = [[10, 10], [110, 10], [110, 30], [10, 30]]


@pytest.mark.parametrize("fill", [0, -1])
@pytest.mark.parametrize(
    "form",
    [
        lambda rows: rows,
        lambda rows: rows.tolist(),
        lambda rows: {"boxes": rows, "scores": [0.9, 0.1], "texts": ["a", "<pad>"]},
        lambda rows: np.column_stack([rows, [0.9, 0]]),
        lambda rows: rows[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2),
    ],
)
def test_padding_is_dropped_in_every_form(form, fill):
    batch = np.array([[A, B], [A, [fill] * 4], [[fill] * 4] * 2])
    images = read_arrays(dict(zip("abc", map(form, batch), strict=True)), "detections").boxes
    assert [images[name].bounds.tolist() for name in images] == [[A, B], [A], []]


def test_a_single_row_of_zeros_is_padding_only_in_a_batch():
    assert len(read_arrays({"a": [A], "b": [[0] * 4]}, "truth").boxes["b"]) == 0
    assert len(read_arrays({"a": [A, B], "b": [[0] * 4]}, "truth").boxes["b"]) == 1


@pytest.mark.parametrize(
    "entry",
    [
        [(*A, 0.9, "2024")],
        [(*A, "2024", 0.9)],
        [(np.array(CORNERS), "2024", np.float32(0.9))],
        [[CORNERS, ("2024", 0.9)]],
        {"boxes": [A], "texts": [2024], "scores": [0.9]},
    ],
)
def test_a_text_is_never_made_a_number(entry):
    boxes = read_arrays({"a": entry}, "detections").boxes["a"]
    assert (boxes.bounds.tolist(), boxes.texts, boxes.confidences.round(6).tolist()) == ([A], ["2024"], [0.9])


def test_ignoring_keeps_the_text_and_attributes_are_carried():
    entry = {"boxes": [A, B], "texts": ["a", "b"], "ignore": [0, 1], "attributes": {"category": ["x", "y"]}}
    words = read_arrays({"a": entry}, "truth").boxes["a"]
    assert (words.texts, words.ignore.tolist(), words.attributes) == (
        ["a", "b"],
        [False, True],
        entry["attributes"],
    )


@pytest.mark.parametrize(
    ("entry", "columns"),
    [
        ({"boxes": [A, B], "labels": np.array([0, 1])}, None),
        ([[*A, 0.9, 0], [*B, 0.8, 1]], "x1,y1,x2,y2,score,class"),
    ],
)
def test_a_category_is_chosen(entry, columns):
    options = ReadOptions(columns=columns, categories=["1"])
    assert read_arrays({"a": entry}, "detections", options).boxes["a"].bounds.tolist() == [B]


def test_a_batch_may_lack_the_chosen_class():
    batch = {"a": {"boxes": [A], "labels": [0]}}
    assert not len(read_arrays(batch, "detections", ReadOptions(categories=["1"])).boxes["a"])
