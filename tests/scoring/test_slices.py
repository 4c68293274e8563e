import pytest

from harness import Accumulator, Boxes, InputError, evaluate

SMALL, LARGE, ELSEWHERE = [0, 0, 99, 14], [0, 100, 199, 149], [0, 300, 99, 349]
TRUTH = {
    "day": Boxes.from_rectangles([SMALL, LARGE], attributes={"script": ["Latin", "Bangla"]}),
    "night": Boxes.from_rectangles(
        [SMALL, LARGE], ignore=[False, True], attributes={"script": ["Latin", "x"]}
    ),
}
FOUND = {"day": [[0, 0, 99, 17], LARGE], "night": [LARGE, ELSEWHERE]}


def figures(slices):
    return {label: (each.words, *each.scores.values()) for label, each in slices.items()}


def test_a_detection_goes_with_its_word_and_a_false_one_by_its_own_height():
    scoring = evaluate(TRUTH, FOUND, "iou")["iou"]
    slices = scoring.slices("height")
    assert figures(slices) == {"under 16 px": (2, 1, 0.5, 2 / 3), "32-63 px": (1, 0.5, 1, 2 / 3)}
    assert sum(each.credits_of_all(2) for each in slices.values()).tolist() == scoring.credits.tolist()


def test_an_attribute_gives_recall_alone():
    slices = evaluate(TRUTH, FOUND, "iou")["iou"].slices("script")
    assert figures(slices) == {"Bangla": (1, 1), "Latin": (2, 0.5)}
    assert slices["Latin"].intervals == {"recall": (0, 1)}


def test_a_tag_scores_as_its_images_do_alone():
    metric = Accumulator("iou")
    metric.update(TRUTH, FOUND, tags=[["outdoor"], ["outdoor", "dark"]])
    scoring = metric.compute()["iou"]
    alone = evaluate({"night": TRUTH["night"]}, {"night": FOUND["night"]}, "iou")["iou"]
    assert scoring.slices("tag")["dark"].scores == alone.scores != scoring.scores
    assert scoring.slices("tag")["outdoor"].scores == scoring.scores


def test_angles():
    level, slanted = [0, 0, 100, 0, 100, 20, 0, 20], [200, 0, 300, 100, 290, 110, 190, 10]
    slices = evaluate([[level, slanted]], [[level]])["iou"].slices("angle")
    assert figures(slices) == {"under 10 degrees": (1, 1, 1, 1), "30-59 degrees": (1, 0, 0, 0)}


def test_an_unknown_slice_names_the_known_ones():
    with pytest.raises(InputError, match="choose from angle, height, script"):
        evaluate(TRUTH, FOUND, "iou")["iou"].slices("tag")


def test_a_loss_that_is_mostly_merges_names_the_fair_protocol():
    words, line = [[0, 0, 44, 19], [55, 0, 99, 19]], [0, 0, 99, 19]
    result = evaluate([words], [[line]], ["iou", "deteval"])
    assert [each.fairer_protocol for each in result.values()] == ["deteval", None]
    assert "deteval is fair to both" in result.summary()
    assert evaluate([words, words], [[line], []], "iou")["iou"].fairer_protocol == "deteval"
    assert evaluate([words] * 5, [[line], [], [], [], []], "iou")["iou"].fairer_protocol is None


def test_each_box_names_its_partner_and_their_overlap():
    scoring = evaluate(TRUTH, {"day": [LARGE, SMALL], "night": [ELSEWHERE, [0, 0, 24.75, 14]]}, "iou")["iou"]
    assert scoring.words.partners.tolist() == [1, 0, 1, -1]
    assert scoring.detections.of_image("night").partners.tolist() == [-1, 0]
    assert scoring.words.overlaps.tolist() == [1, 1, 0.25, 0]
