"""Zips, folders and the limits on them."""

import subprocess
import sys
import zipfile

import pytest

from harness.errors import InputError
from harness.formats import read_boxes
from harness.support import limits

W = "0,0,99,19,word\n"


@pytest.mark.parametrize("name", ["gt", "gt.zip"])
@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_FILE_BYTES", 40, "gt_b.txt: .* over the limit"),
        ("MAX_UNPACKED_BYTES", 50, "unpacked: .* over the limit"),
        ("MAX_BOXES_PER_IMAGE", 2, "gt_b.txt, line 3: over the limit of 2 boxes per image"),
        ("MAX_BOXES_PER_IMAGE", 1, "gt_b.txt: over the limit of 1 boxes per image"),
        ("MAX_LINES", 3, "gt_b.txt: over the limit of 3 lines"),
    ],
)
def test_limits(write, monkeypatch, name, limit, value, message):
    path = write(name, {"gt_a.txt": W, "gt_b.txt": W * 3})
    assert len(read_boxes(path, "truth").boxes.boxes) == 4
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=message):
        read_boxes(path, "truth")


def test_too_many_points(write):
    with pytest.raises(InputError, match="line 1: a polygon has 3 to 5,000 points, not 5,001"):
        read_boxes(write("det", {"a.txt": "1,2," * 5001}), "detections")


@pytest.mark.parametrize(("declared", "message"), [(2**31, "over the limit"), (15, "damaged")])
def test_a_zip_is_never_inflated_past_its_declared_size(tmp_path, declared, message):
    with zipfile.ZipFile(tmp_path / "gt.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("gt_a.txt", W * 1000)
        archive.getinfo("gt_a.txt").file_size = declared - 1
    with pytest.raises(InputError, match=message):
        read_boxes(tmp_path / "gt.zip", "truth")


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_zips_keep_their_order_whatever_made_them(tmp_path, method):
    with zipfile.ZipFile(tmp_path / "gt.zip", "w", method) as archive:
        archive.writestr("windows\\gt_b.txt", W)
        archive.writestr("./gt_é.txt", "")
        archive.writestr("gt_a.txt", W * 2)
    boxes = read_boxes(tmp_path / "gt.zip", "truth").boxes
    assert [(name, len(boxes[name])) for name in boxes] == [("b", 1), ("é", 0), ("a", 2)]


def test_a_replaced_zip_is_read_afresh(write):
    assert read_boxes(write("gt.zip", {"gt_a.txt": W}), "truth").boxes.ids == ["a"]
    assert read_boxes(write("gt.zip", {"gt_bb.txt": W}), "truth").boxes.ids == ["bb"]


def test_bad_sources(write, tmp_path):
    cut = write("cut.zip", {"gt_a.txt": W})
    cut.write_bytes(cut.read_bytes()[:-30])
    cases = {
        cut: "damaged, or not a zip",
        tmp_path / "absent": "No such file",
        write("up.zip", {"../gt_a.txt": W}): "points outside the zip",
        write("many", dict.fromkeys(["a.json", "b.json"], '[{"image_id": 1}]')): "several JSON files",
    }
    for path, message in cases.items():
        with pytest.raises(InputError, match=message):
            read_boxes(path, "truth")


def test_linked_folders_are_followed_once(write):
    folder = write("gt", {})
    (folder / "link").symlink_to(write("elsewhere", {"gt_a.txt": W}))
    (folder / "loop").symlink_to(folder)
    assert read_boxes(folder, "truth").boxes.ids == ["a"]


def test_reading_labels_imports_nothing_slow():
    code = (
        "import sys; from harness.formats import read_boxes; read_boxes('datasets/demo', 'truth');"
        "print(*{'PIL', 'pydantic', 'requests', 'rich', 'shapely'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
