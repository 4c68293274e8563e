import json

import pytest

from harness import Boxes, InputError, evaluate
from harness.scoring import Cause, score

BOX, OTHER = [0, 0, 99, 19], [0, 50, 99, 69]


def scoring(protocol, labels, texts, rows=(BOX, OTHER), confidences=None):
    truth = {"1": Boxes.from_rectangles([BOX, OTHER][: len(labels)], texts=labels)}
    found = {"1": Boxes.from_rectangles(rows[: len(texts)], confidences, texts)}
    return score(truth, found, [protocol])[protocol]


@pytest.mark.parametrize(
    ("label", "text", "right"),
    [
        ("Straße", "STRASSE", True),
        ("(ab)", "ab)", True),
        ("(ab)", "ab", True),
        ("ab!!", "ab", False),
        ("ab", "ab!", False),
        ("ab", "ab ", False),
        ("!", "", True),
    ],
)
def test_e2e_forgives_case_and_one_mark_at_each_end(label, text, right):
    assert scoring("e2e", [label], [text]).hmean == right


@pytest.mark.parametrize(
    ("label", "counts"), [("John's", 1), ("-John-", 1), ("(John)", 1), ("Jo", 0), ("J0hn", 0), ("Jo.hn", 0)]
)
def test_word_spotting_counts_only_plain_words(label, counts):
    assert scoring("word_spotting", [label], ["john"]).credits.tolist() == [[counts] * 4]


def test_a_misreading_uses_up_the_word_and_is_a_cause_of_its_own():
    found = scoring("e2e", ["EXIT"], ["EXLT", "EXIT"], rows=[BOX, BOX], confidences=[0.9, 0.8])
    assert (found.hmean, found.counts["misread"], found.words.causes.tolist()) == (0, 1, [Cause.MISREAD])
    assert found.detections.causes.tolist() == [Cause.MISREAD, Cause.DUPLICATE]


def test_the_character_error_rate_is_of_the_matched_words():
    assert scoring("e2e", ["EXIT", "(only)"], ["exlts", "only"]).character_error_rate == pytest.approx(2 / 10)
    assert scoring("e2e", ["EXIT", "missed"], ["EXLT"]).character_error_rate == pytest.approx(1 / 4)


def test_detections_without_text_are_refused():
    with pytest.raises(InputError, match="e2e compares texts"):
        evaluate([{"boxes": [BOX], "texts": ["EXIT"]}], [[BOX]], "e2e")


def test_real_submissions_equal_the_reference(submissions):
    for case in json.loads((submissions / "expected_spotting_and_polygons.json").read_text()):
        result = evaluate(submissions / case["gt"], submissions / case["detections"], list(case["scores"]))
        for protocol, expected in case["scores"].items():
            assert {key: result[protocol].scores[key] for key in expected} == pytest.approx(
                expected, abs=1e-9
            )
