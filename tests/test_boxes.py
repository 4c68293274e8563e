from dataclasses import replace

import numpy as np
import pytest

from harness.boxes import Boxes, BoxesByImage
from harness.errors import InputError

ROWS = [[0, 0, 9, 9], [10, 0, 19, 9], [20, 0, 29, 9]]
WORDS = Boxes.from_rectangles(
    ROWS, [0.1, 0.2, 0.3], ["a", "b", "###"], [False, True, False], {"script": ["Latin", "Greek", ""]}
)


@pytest.mark.parametrize(
    "last_two",
    [
        WORDS.between(1, 3),
        WORDS.take(np.array([1, 2])),
        WORDS.where(WORDS.ignore),
        Boxes.concatenate([WORDS.between(1, 2), Boxes.from_rectangles([]), WORDS.between(2, 3)]),
        BoxesByImage.of({"a": WORDS.between(0, 1), "b": WORDS.between(1, 3)}).select(["b"]).boxes,
        BoxesByImage.of({"a": WORDS, "b": WORDS}).where(np.tile(WORDS.ignore, 2))["b"],
    ],
)
def test_every_operation_carries_every_column(last_two):
    assert last_two.bounds.tolist() == ROWS[1:]
    assert (last_two.texts, last_two.ignore.tolist()) == (["b", "###"], [True, True])
    assert (last_two.confidences.tolist(), last_two.attributes) == ([0.2, 0.3], {"script": ["Greek", ""]})


def test_joining_fills_in_texts_and_attributes_but_never_drops_confidences():
    joined = Boxes.concatenate([Boxes.from_rectangles(ROWS[0], [0.5]), WORDS])
    assert (joined.texts[:2], joined.attributes["script"][:2]) == (["", "a"], ["", "Latin"])
    with pytest.raises(InputError, match="some boxes have confidences"):
        Boxes.concatenate([Boxes.from_rectangles(ROWS[0]), WORDS])


def test_an_ignored_word_has_the_digest_of_a_marked_one():
    assert WORDS.digest() == Boxes.from_rectangles(ROWS, texts=["a", "###", "###"]).digest()
    assert WORDS.digest() != Boxes.from_rectangles(ROWS, texts=["a", "b", "###"]).digest()


@pytest.mark.parametrize(
    "change",
    [
        {"confidences": [0.1, 0.2, 0.4]},
        {"texts": ["a", "c", "###"]},
        {"ignore": None},
        {"attributes": {}},
        {"vertices": WORDS.vertices + 1},
    ],
)
def test_equality_looks_at_every_column(change):
    assert WORDS.equals(replace(WORDS)) and not WORDS.equals(replace(WORDS, **change))


def test_a_column_of_the_wrong_length_is_refused():
    with pytest.raises(InputError, match="3 boxes, but 1 values of script"):
        Boxes.from_rectangles(ROWS, attributes={"script": ["Latin"]})
