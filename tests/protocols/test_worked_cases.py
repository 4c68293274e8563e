"""Cases small enough to work out by hand. The figures are the reference programs'."""

import pytest

from harness.boxes import Boxes
from harness.errors import InputError
from harness.scoring import score
from harness.scoring.threshold_curves import STEPS, threshold_curves

W = "0,0,99,19,word"
PAIR = "0,0,44,19,ab; 55,0,99,19,cd"


def image(lines):
    rows = [line.strip().split(",") for line in lines.split(";") if line]
    return {"1": Boxes.from_rectangles([row[:4] for row in rows], texts=[row[-1] for row in rows])}


def scoring(truth, detections, protocol, thresholds=None):
    return score(image(truth), image(detections), [protocol], thresholds)[protocol]


@pytest.mark.parametrize(
    ("truth", "detections", "expected"),
    [  # P/R under icdar13, deteval, wolf, iou, tedeval and cleval.
        (W, "0,0,79,19", "1/1 1/1 1/1 1/1 .75/.75 1/.75"),
        (W, "0,0,78,19", "0/0 0/0 0/0 1/1 .75/.75 1/.75"),
        (W, "0,0,249,19", "1/1 1/1 1/1 0/0 0/0 1/1"),
        (W, "0,0,49,19; 50,0,99,19", ".8/.8 .8/.8 .8/.8 0/0 .5/1 1/.75"),
        (W, "0,0,69,19; 70,0,79,19", "0/0 .8/.8 .8/.8 .5/1 .375/.75 .5/.75"),
        (W, "0,0,99,19;" * 10, ".8/.8 .8/.8 .8/.8 .1/1 1/0 .1/0"),
        (PAIR, "0,0,99,19", ".8/.4 1/1 .8/.8 0/0 1/1 .75/1"),
        (f"{W}; 40,0,139,19,###", "0,0,99,19", "0/0 0/0 1/1 0/0 1/1 1/1"),
        (f"{W}; 100,0,199,19,###", "0,0,99,19; 0,0,199,19", ".8/.8 0/0 .8/.8 .5/1 0/0 0/0"),
        ("0,0,100,20,word", "0,0,50,20", "0/0 0/0 0/0 0/0 .5/.5 1/.5"),
        ("5,5,5,5,a", "5,5,5,5", "1/1 1/1 1/1 0/0 0/0 0/0"),
        (W, "", "0/0 0/0 0/0 0/0 0/0 0/0"),
        ("", "0,0,99,19", "0/0 0/0 0/0 0/0 0/0 0/0"),
        ("", "", "0/0 0/0 0/0 0/0 0/0 0/0"),
    ],
)
def test_precision_and_recall(truth, detections, expected):
    scorings = score(
        image(truth), image(detections), ["icdar13", "deteval", "wolf", "iou", "tedeval", "cleval"]
    )
    for found, figures in zip(scorings.values(), expected.split(), strict=True):
        assert [found.precision, found.recall] == pytest.approx(list(map(float, figures.split("/")))), found


def test_an_unrepaired_bow_tie_is_scored_as_its_two_triangles():
    bow_tie = {"1": Boxes.from_polygons([[0, 0, 100, 0, 0, 20, 100, 20]])}
    hmeans = [score(image("0,0,100,20,w"), bow_tie, ["iou"], {"iou": t})["iou"].hmean for t in (0.49, 0.5)]
    assert hmeans == [1, 0]


def test_matches_are_counted_by_kind():
    truth = f"{PAIR}; 0,100,99,119,split; 0,200,99,219,found; 0,300,99,319,lost; 0,400,99,419,###"
    found = "0,0,99,19; 0,100,49,119; 50,100,99,119; 0,200,99,219; 0,400,99,419; 500,0,599,19"
    assert scoring(truth, found, "deteval").counts == {
        **dict.fromkeys(["one_to_one", "one_to_many", "many_to_one", "missed", "false", "ignored"], 1),
        **{"words": 5, "detections": 5, "duplicates": 0},
    }


@pytest.mark.parametrize(
    ("protocol", "truth", "detections", "recall_lost", "precision_lost"),
    [
        ("deteval", W, "0,0,99,19", {}, {}),
        ("deteval", W, "500,0,599,19", {"missed": 1}, {"background": 1}),
        ("deteval", W, "97,0,199,19", {"missed": 1}, {"background": 1}),
        ("deteval", W, "0,0,59,19", {"cut short": 1}, {"cut short": 1}),
        ("deteval", W, "0,0,99,99", {"too loose": 1}, {"too loose": 1}),
        ("deteval", W, "0,0,49,19; 50,0,99,19", {"split": 0.2}, {"split": 0.2}),
        ("deteval", W, "0,0,99,19; 1,0,99,19", {"duplicate": 0.2}, {"duplicate": 0.2}),
        ("deteval", f"{W}; 40,0,139,19,###", "0,0,99,19", {"merged": 1}, {}),
        ("deteval", f"{W}; 100,0,199,19,next", "0,0,114,19", {"missed": 0.5}, {}),
        ("wolf", PAIR, "0,0,99,19", {"merged": 0.2}, {"merged": 0.2}),
        ("icdar13", PAIR, "0,0,99,19", {"merged": 0.6}, {"merged": 0.2}),
        ("iou", PAIR, "0,0,99,19", {"merged": 1}, {"merged": 1}),
        ("iou", W, "0,0,99,19; 1,0,99,19", {}, {"duplicate": 0.5}),
        ("iou", W, "0,0,45,19; 50,0,95,19", {"split": 1}, {"split": 1}),
        ("iou", W, "0,0,99,49", {"too loose": 1}, {"too loose": 1}),
        ("tedeval", W, "0,0,79,19", {"cut short": 0.25}, {"cut short": 0.25}),
        ("cleval", W, "0,0,49,19; 50,0,99,19", {"split": 0.25}, {}),
        ("cleval", W, "0,0,99,19;" * 10, {"duplicate": 1}, {"duplicate": 0.9}),
    ],
)
def test_causes(protocol, truth, detections, recall_lost, precision_lost):
    found = scoring(truth, detections, protocol)
    for side, expected in (found.words, recall_lost), (found.detections, precision_lost):
        assert {cause: share for cause, share in side.losses().items() if share} == pytest.approx(expected)


def test_recall_by_height_leaves_out_dont_care():
    truth = "0,0,99,14,a; 0,100,99,115,b; 0,200,99,230,c; 0,300,99,330,###; 0,400,99,527,d"
    bands = scoring(truth, "0,100,99,115; 0,400,99,527", "deteval").recall_by_height()
    assert [(band.label, band.words, band.recall) for band in bands] == [
        ("under 16 px", 1, 0),
        ("16-31 px", 2, 0.5),
        ("128 px or more", 1, 1),
    ]


def test_the_height_of_slanted_text_is_its_thickness():
    slanted = {"1": Boxes.from_polygons([[0, 0, 400, 300, 388, 316, -12, 16]])}
    assert [band.label for band in score(slanted, slanted, ["iou"])["iou"].recall_by_height()] == ["16-31 px"]


def test_a_threshold_changes_every_protocol_that_has_it_unless_one_is_named():
    found = score(image(W), image("0,0,69,19"), ["icdar13", "wolf", "iou"], {"wolf.cover": 0.9, "cover": 0.7})
    assert [(each.label, each.hmean) for each in found.values()] == [
        ("icdar13 (cover=0.7)", 1),
        ("wolf (cover=0.9)", 0),
        ("iou", 1),
    ]


@pytest.mark.parametrize(
    ("protocol", "thresholds", "message"),
    [
        ("detval", {}, "did you mean deteval"),
        ("iou", {"cover": 0.5}, "unknown threshold"),
        ("iou", {"iou": 50}, "at most 1"),
        ("iou", {"iou": float("nan")}, "at most 1"),
    ],
)
def test_bad_settings_are_refused(protocol, thresholds, message):
    with pytest.raises(InputError, match=message):
        scoring(W, "", protocol, thresholds)


@pytest.mark.parametrize("protocol", ["tedeval", "cleval"])
def test_character_protocols_refuse_what_they_cannot_count(protocol):
    with pytest.raises(InputError, match="no transcriptions"):
        scoring("0,0,99,19,", "0,0,99,19", protocol)
    with pytest.raises(InputError, match="score polygons with iou"):
        score(image(W), {"1": Boxes.from_polygons([[0, 0, 99, 0, 50, 19]])}, [protocol])


def test_average_precision_ranks_across_images_and_skips_ignored_detections():
    word, elsewhere = [0, 0, 99, 19], [500, 0, 599, 19]
    truth = {"a": image(W)["1"], "b": image(f"{W}; 500,0,599,19,###")["1"], "c": image(W)["1"]}
    found = {
        "a": Boxes.from_rectangles([word, elsewhere], [0.9, 0.8]),
        "b": Boxes.from_rectangles([word, elsewhere], [0.7, 0.95]),
    }
    assert score(truth, found, ["iou"])["iou"].average_precision == pytest.approx((1 + 2 / 3) / 3)


def test_curves_are_full_evaluations_and_the_single_value_is_of_their_means():
    truth, found = f"{W}; 0,100,99,119,loose", "0,0,61,19; 0,100,189,119; 500,0,599,19"
    curves = threshold_curves(image(truth), image(found))
    for points, moved in zip(curves.points, ["cover", "fill"], strict=True):
        each = [scoring(truth, found, "wolf", {moved: step}) for step in STEPS]
        assert points.tolist() == [[one.precision, one.recall] for one in each]
    matches = (12 + 20) + 10  # The short box passes 12 covers; the loose one passes all, and 10 fills.
    assert curves.scores == pytest.approx(
        {"precision": matches / 120, "recall": matches / 80, "hmean": 2 * matches / 200}
    )
