import json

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
