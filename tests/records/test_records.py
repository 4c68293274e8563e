import json
import pickle
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import records
from harness.boxes import Boxes, BoxesByImage
from harness.errors import InputError

# Written by released versions, and never to be edited: every later version must open them whole.
FROZEN = Path(__file__).with_name("frozen")
SAMPLE = FROZEN / "v1-rectangles.json"


@pytest.mark.parametrize("kind", ["rectangles", "polygons", "classification"])
def test_version_1_records_open_whole(kind):
    path = FROZEN / f"v1-{kind}.json"
    stored, opened = json.loads(path.read_text()), records.load(path)
    assert json.loads(opened.model_dump_json(exclude_unset=True)) == stored | {"version": 2}
    assert records.parse(opened.model_dump_json().encode(), "again") == opened


def test_a_version_1_record_keeps_its_meaning():
    record = records.load(SAMPLE)
    assert record.detector.label == "toys:detect margin=60"
    assert record.detections()["img_3"].bounds.tolist() == [[13, 20, 172, 39]]
    assert record.detections()["img_3"].confidences.tolist() == [0.2]
    assert record.scores["icdar13"].credits.tolist() == [[1, 1, 1, 1], [0, 1, 0, 0], [1, 1, 1, 1]]
    assert list(record.failures) == ["img_2"]


def test_the_same_labels_keep_the_digest_that_stored_records_have():
    words = Boxes.from_rectangles([[11, 20, 110, 39]], texts=["word"])
    assert words.digest() == records.load(SAMPLE).truth_digests[0]
    # Python 3.11 doesn't know this character, and later ones do.
    assert Boxes.from_polygons([[0.5, 0, 9, 0, 9, 9]], texts=["£5 \U0001fa77"]).digest() == "1247d316a9d016ee"


numbers = st.floats(-1e9, 1e9)
polygons = st.lists(st.lists(st.tuples(numbers, numbers), min_size=3, max_size=6), max_size=3)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.dictionaries(st.text(), polygons, min_size=1, max_size=4))
def test_detections_and_names_come_back_exactly(images):
    found = BoxesByImage.of({name: Boxes.from_polygons(outlines) for name, outlines in images.items()})
    record = records.RunRecord(
        detector=records.DetectorInfo(name="any"),
        dataset=records.DatasetInfo(name="any", present=len(found), expected=len(found)),
        ids=list(found),
        truth_digests=[""] * len(found),
        found=records.StoredBoxes.of(found),
    )
    back = records.parse(record.model_dump_json().encode(), "record").detections()
    assert {name: [list(map(tuple, each)) for each in back[name].outlines()] for name in back} == images


def places(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    return [place for key, child in children for place in [(*path, key), *places(child, (*path, key))]]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.data(), st.sampled_from([None, -1, 0, 2**70, 0.5, float("nan"), "x", [], [[]], [1], {}, True]))
def test_a_damaged_record_is_refused_or_usable(data, junk):
    content = parent = json.loads(data.draw(st.sampled_from(sorted(FROZEN.iterdir()))).read_text())
    *parents, last = data.draw(st.sampled_from(places(content)))
    for key in parents:
        parent = parent[key]
    parent[last] = junk
    with suppress(InputError):
        record = records.parse(json.dumps(content).encode(), "record")
        assert sum(map(len, record.detections().values())) == len(record.detections().boxes)
        assert all(len(scores.credits) == len(record.ids) for scores in record.scores.values())
        assert np.isfinite(record.detections().boxes.vertices).all()
        assert all(np.isfinite(scores.credits).all() for scores in record.scores.values())


@pytest.mark.parametrize(
    ("old", "new"), [("[1,1,1,1,0,1", "[1,1,1,1,1,1"), ("[1,1,1,1,0,1", "[1,1,0,1"), ("2027-", "0001-")]
)
def test_a_record_with_a_changed_credit_or_an_absurd_date_is_damaged(old, new):
    with pytest.raises(InputError, match="damaged"):
        records.parse(SAMPLE.read_text().replace(old, new, 1).encode(), "record")


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_loading_runs_no_code_and_names_what_it_skips(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("trap.py").write_text("open('sprung', 'w')\n")
    text = SAMPLE.read_text()
    Path("good.json").write_text(text.replace("toys:detect", "trap:detect"), "utf-8-sig")
    Path("pickle.json").write_bytes(pickle.dumps(Trap()))
    Path("cut.json").write_text(text[:200])
    Path("labels.json").write_text('{"version": "5.0.1", "shapes": []}')
    Path("future.json").write_text(text.replace('"version":1', '"version":3,"new":0'))
    found, damaged = records.load_all([Path()])
    assert list(found) == [Path("good.json")] and not Path("sprung").exists()
    assert [message.split(".")[0] for message in damaged] == ["cut", "future", "labels", "pickle"]
    assert "version 3" in damaged[1] and "not a run record" in damaged[2]


def test_saving_replaces_nothing_and_find_takes_the_newest(tmp_path):
    old = records.load(SAMPLE).model_copy(update={"detector": records.DetectorInfo(name="../../up")})
    new = old.model_copy(update={"created": old.created + timedelta(seconds=1)})
    paths = [records.save(record, tmp_path) for record in (new, old)]
    assert set(tmp_path.iterdir()) == set(paths) and len(set(paths)) == 2
    assert records.find("../../up", tmp_path) == paths[0]
    assert records.find(paths[1].stem, tmp_path) == paths[1]
    records.save(old.model_copy(update={"dataset": old.dataset.model_copy(update={"name": "svt"})}), tmp_path)
    with pytest.raises(InputError, match="several data sets"):
        records.find("../../up", tmp_path)
    assert records.find("../../up@photos", tmp_path) == paths[0]


def test_a_version_1_record_says_that_it_has_no_slices():
    with pytest.raises(InputError, match="version 1, which holds no slices"):
        records.load(SAMPLE).scores["icdar13"].slices("height")


def test_find_never_passes_over_a_damaged_or_limited_newest_run(tmp_path):
    old = records.load(SAMPLE).model_copy(update={"detector": records.DetectorInfo(name="mine")})
    old = old.model_copy(update={"dataset": old.dataset.model_copy(update={"limited": False})})
    limited = old.dataset.model_copy(update={"limited": True})
    new = old.model_copy(update={"created": old.created + timedelta(seconds=1), "dataset": limited})
    whole_path, limited_path = records.save(old, tmp_path), records.save(new, tmp_path)
    assert records.find("mine", tmp_path) == whole_path
    assert records.find("mine", tmp_path, prefer_whole=False) == limited_path
    limited_path.write_text("{")
    for name in "mine", "mine@photos":
        with pytest.raises(InputError, match="may be the newest run"):
            records.find(name, tmp_path)


def test_a_lazy_record_is_saved_whole(tmp_path):
    assert records.load(records.save(records.load(SAMPLE, lazy=True), tmp_path)) == records.load(SAMPLE)


@pytest.mark.parametrize("kind", ["spotting", "tuned"])
def test_version_2_records_open_whole(kind):
    path = FROZEN / f"v2-{kind}.json"
    opened = json.loads(records.load(path).model_dump_json(exclude_unset=True))
    assert opened == json.loads(path.read_text()) | {"version": records.model.VERSION}


def test_a_version_2_record_keeps_its_meaning():
    record = records.load(FROZEN / "v2-spotting.json")
    assert (record.all_detections()["a"].texts, record.detections()["a"].texts) == (
        ["exit", "Wax", "x"],
        ["exit", "Wax"],
    )
    scores = record.scores["e2e"]
    assert {label: each.scores["recall"] for label, each in scores.slices("script").items()} == {
        "Greek": 0,
        "Latin": 1,
    }
    assert (scores.pr_curve.best.min_confidence, scores.scores["character_error_rate"]) == (0.9, 1 / 7)
