"""Whatever a file holds, the readers return sound boxes or raise InputError."""

import contextlib
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import shapely
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness.boxes import Boxes
from harness.errors import InputError
from harness.formats import ReadOptions, read_boxes
from harness.formats.repairs import repaired

pytestmark = pytest.mark.filterwarnings("error")
quick = settings(
    max_examples=150, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
CASES = Path(__file__).with_name("cases")
roles = st.sampled_from(["truth", "detections"])
ODD = [
    "",
    " ",
    "nan",
    "-inf",
    "1e999",
    "1e",
    ".",
    "+1",
    "1.",
    "000",
    "9" * 25,
    "###",
    '"',
    "\0",
    "\xa07",
    "٣",
    "a",
]
fields = st.integers(-5, 300).map(str) | st.integers(0, 9).map(str) | st.sampled_from(ODD)
lines = st.builds(
    lambda separator, numbers, rest: separator.join([*map(str, numbers), *rest]),
    st.sampled_from([",", ",", ", ", " ", ";", "\t"]),
    st.lists(st.integers(-5, 300), min_size=3, max_size=12),
    st.lists(fields, max_size=3),
)
KEYS = ["id", "file_name", "image_id", "bbox", "segmentation", "score", "points", "text", "iscrowd"]
values = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.floats() | fields | st.just(10**400),
    lambda inner: st.lists(inner, max_size=8),
    max_leaves=10,
)
objects = st.lists(st.dictionaries(st.sampled_from(KEYS), values, max_size=4), max_size=3)
XML = (
    b'<?xml version="1.0" encoding="utf-8"?><tagset><image><imageName>a</imageName><taggedRectangles>'
    b'<taggedRectangle x="1" y="2" width="3" height="4"><tag>b</tag></taggedRectangle>'
    b"</taggedRectangles></image></tagset>"
)


@st.composite
def damaged(draw, content):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(content)))
        patch = draw(st.binary(max_size=4) | fields.map(str.encode))
        content = content[:start] + patch + content[start + draw(st.sampled_from([len(patch), 1, 9])) :]
    return content


@st.composite
def elements(draw, depth=0):
    tag = draw(st.sampled_from(["image", "imageName", "taggedRectangle", "tag", "tagset"]))
    sizes = " ".join(f'{name}="{draw(fields)}"' for name in ("x", "y", "width", "height"))
    children = draw(st.lists(elements(depth + 1), max_size=2)) if depth < 3 else []
    return f"<{tag} {sizes}>a{''.join(children)}</{tag}>"


def small_zip():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo("gt_a.txt"), "0,0,99,19,word", zipfile.ZIP_DEFLATED)
    return content.getvalue()


def check(path, content, role, format=None):
    path.unlink(missing_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with contextlib.suppress(InputError):
        images = read_boxes(path, role, ReadOptions(format)).boxes
        boxes = images.boxes
        assert np.isfinite(boxes.vertices).all()
        assert (images.starts[-1], boxes.starts[-1]) == (len(boxes), len(boxes.vertices))
        assert all(column is None or len(column) == len(boxes) for column in (boxes.texts, boxes.confidences))


@quick
@given(st.lists(lines, max_size=4).map("\n".join) | st.binary(), roles, st.sampled_from([None, None, "poly"]))
def test_text(tmp_path, content, role, format):
    check(tmp_path / "a.txt", content, role, format)


@quick
@given(
    damaged(XML) | elements().map("<tagset><image><imageName>a</imageName>{}</image></tagset>".format), roles
)
def test_xml(tmp_path, content, role):
    check(tmp_path / "a.xml", content, role)


@quick
@given(objects, roles)
def test_coco_and_paddle(tmp_path, items, role):
    items = [
        {"image_id": 1, "bbox": [1, 2, 3, 4], "points": [[0, 0], [9, 0], [5, 5]]} | item for item in items
    ]
    for document in (
        items,
        {"images": items, "annotations": []},
        {"images": [{"id": 1}], "annotations": items},
    ):
        check(tmp_path / "a.json", json.dumps(document), role)
    check(tmp_path / "a.txt", f"a.jpg\t{json.dumps(items)}", role)


@quick
@given(damaged(small_zip()))
def test_zip(tmp_path_factory, content):
    check(tmp_path_factory.mktemp("zip") / "a.zip", content, "truth")


@quick
@given(st.integers(0, 2**32), st.integers(4, 12))
def test_untangling_keeps_the_points_and_leaves_no_crossing(seed, size):
    outlines = np.random.default_rng(seed).uniform(0, 100, (3, size, 2))
    boxes, _ = repaired(Boxes.from_polygons(outlines), str)
    for before, after in zip(outlines, boxes.outlines(), strict=True):
        assert shapely.LinearRing(after).is_simple
        assert sorted(before.tolist()) == sorted(after.tolist())
        assert np.array_equal(before, after) == shapely.LinearRing(before).is_simple


def damaged_document(document, draw):
    """With one of its values, at any depth, replaced or removed."""
    if not isinstance(document, dict | list) or not document or draw(st.integers(0, 5)) == 0:
        return draw(values)
    copy = document.copy()
    key = draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    if draw(st.integers(0, 5)) == 0:
        del copy[key]
    else:
        copy[key] = damaged_document(copy[key], draw)
    return copy


@settings(quick, max_examples=500)
@given(
    st.sampled_from(sorted(CASES.glob("*/gt.json*")) + sorted(CASES.glob("*/gt/*.json"))), roles, st.data()
)
def test_json_formats(tmp_path, path, role, data):
    check(tmp_path / "a.json", json.dumps(damaged_document(json.loads(path.read_text()), data.draw)), role)


def test_an_outline_of_points_in_no_order_is_refused_quickly():
    outline = np.random.default_rng(0).uniform(0, 100, (1, 300, 2))
    with pytest.raises(InputError, match="crosses itself over 1,000 times"):
        repaired(Boxes.from_polygons(outline), str)
