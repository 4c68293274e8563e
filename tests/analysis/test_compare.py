import json

import numpy as np
import pytest


def test_the_difference_the_settings_and_the_images(shelf):
    lost = sorted(shelf.ids, key=lambda image: -len(shelf.truth[image]))[:10]
    shelf.add("net:a", detector={"settings": {"crf": True, "side": 9}})
    shelf.add("net:b", lost, detector={"settings": {"crf": False, "side": 9}})
    status, out, _ = shelf.cli("compare", "net:a", "net:b", "--json")
    result = json.loads(out)
    recall = 1 - sum(len(shelf.truth[image]) for image in lost) / len(shelf.truth.boxes)
    difference = result["differences"]["hmean"]
    assert status == 0
    assert difference["value"] == pytest.approx(2 * recall / (1 + recall) - 1)
    assert difference["low"] < difference["value"] < difference["high"] < 0
    assert result["changes"] == {"crf": [True, False]}
    assert [move["image"] for move in result["moved"]] == lost
    assert "B is measurably worse" in shelf.cli("compare", "net:a", "net:b")[1]


def test_only_shared_images_with_equal_truth_count(shelf):
    first = shelf.add("a", shelf.ids[:3])
    second = shelf.add("b", ids=shelf.ids[:0:-1], truth=shelf.relabelled(*shelf.ids[1:3]))
    out = shelf.cli("compare", first, second, "--protocol", "iou")[1]
    for expected in "under iou, on 21 shared", "+0.00", "2 of the images have other", "1 that only A has":
        assert expected in out


def test_runs_with_nothing_in_common_are_refused(shelf):
    first = shelf.add("a")
    for other, cause in [
        (shelf.add("b", truth=shelf.relabelled(*shelf.ids)), "share no image"),
        (shelf.add_classifier("c:d", 1), "is scored under"),
    ]:
        status, _, err = shelf.cli("compare", first, other)
        assert (status, cause in err) == (2, True)


@pytest.mark.parametrize("seed", range(8))
def test_swapping_the_runs_mirrors_everything(shelf, seed):
    random = np.random.default_rng(seed)
    for label, protocols in ("a", ["iou", "deteval"]), ("b", ["deteval", "iou"]):
        ids = random.permutation(shelf.ids).tolist()
        shelf.add(label, ids[: random.integers(12)], ids=ids[::-1], scoring={"protocols": protocols})
    forward, backward = (
        json.loads(shelf.cli("compare", *pair, "--json", "--slice", "height")[1]) for pair in ("ab", "ba")
    )
    assert forward["protocol"] == backward["protocol"]
    pairs = [(forward, backward)]
    pairs += [
        (each, backward["slices"]["height"][label]) for label, each in forward["slices"]["height"].items()
    ]
    for one, other in pairs:
        assert one["scores"] == other["scores"][::-1]
        for name, difference in one["differences"].items():
            flipped = {"value": -difference["value"], "low": -difference["high"], "high": -difference["low"]}
            assert other["differences"][name] == difference | flipped
    assert [(move["image"], -move["effect"]) for move in forward["moved"]] == [
        (move["image"], move["effect"]) for move in backward["moved"]
    ]


def test_a_verdict_that_its_interval_seems_to_contradict_is_explained(shelf):
    shelf.add("a")
    shelf.add("b", shelf.ids[:5])
    verdict = json.loads(shelf.cli("compare", "a", "b", "--json")[1])["verdict"]
    assert verdict.startswith("No measurable difference") and "the interval excludes 0, but" in verdict


def test_slices_show_where_the_difference_lies(shelf):
    shelf.add_scripts("a")
    shelf.add_scripts("b", lost="Bangla")
    slices = json.loads(shelf.cli("compare", "a", "b", "--slice", "script", "--json")[1])["slices"]["script"]
    assert {label: each["differences"]["recall"]["value"] for label, each in slices.items()} == {
        "Bangla": -1,
        "Latin": 0,
    }
    out = shelf.cli("compare", "a", "b", "--slice", "script", "--slice", "height")[1]
    assert out.count("B is worse") == 2 and "under 16 px" in out
    status, _, err = shelf.cli("compare", "a", "b", "--slice", "scrip")
    assert (status, "did you mean script" in err) == (2, True)


def test_slices_of_different_words_are_refused(shelf):
    shelf.add_scripts("a")
    shelf.add_scripts("b", scripts=("Latin", "Latin"))
    status, _, err = shelf.cli("compare", "a", "b", "--slice", "script")
    assert (status, "hold different words" in err) == (2, True)
