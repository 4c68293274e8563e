"""Tagset XML, COCO JSON and PaddleOCR."""

import json

import pytest

from harness.errors import InputError
from harness.formats import read_boxes, read_detections

BOX = '<taggedRectangle x="10" y="20" width="100" height="30"><tag>A &amp; B</tag></taggedRectangle>'
POINTS = [[0, 0], [100, 0], [100, 20], [0, 20]]
COCO = {
    "images": [{"id": 2, "file_name": "imgs/img_1.jpg"}, {"id": 1, "file_name": "imgs/img_2.jpg"}],
    "annotations": [
        {"image_id": 2, "bbox": [10, 20, 100, 30], "text": "word", "iscrowd": "0"},
        {"image_id": 2, "bbox": [0, 0, 5, 5], "iscrowd": 1},
    ],
}


def tagset(images):
    body = "".join(
        f"<image><imageName>{name}</imageName>\n{boxes}</image>\n" for name, boxes in images.items()
    )
    return f"<tagset>\n{body}</tagset>"


@pytest.fixture
def file(write):
    def file(name, content):
        return write("files", {name: content if isinstance(content, str) else json.dumps(content)}) / name

    return file


def test_tagset_counts_pixels(file):
    boxes = read_boxes(file("a.xml", tagset({"img/a.jpg": BOX, "img\\b.JPG": ""})), "truth").boxes
    assert (boxes["a"].bounds.tolist(), boxes["a"].texts) == ([[10, 20, 109, 49]], ["A & B"])
    assert len(boxes["b"]) == 0


def test_equal_file_names_keep_their_folders(file):
    truth = read_boxes(file("a.xml", tagset({"x/1.jpg": BOX, "y/1.jpg": BOX, "y/2.jpg": ""})), "truth")
    assert truth.boxes.ids == ["x/1", "y/1", "2"]
    assert read_detections(file("b.xml", tagset({"y/1.jpg": BOX})), truth).boxes.ids == ["y/1"]


def test_coco_boxes_are_continuous(file):
    boxes = read_boxes(file("a.json", COCO), "truth").boxes
    assert (boxes["img_1"].bounds[0].tolist(), boxes["img_1"].texts) == ([10, 20, 110, 50], ["word", ""])
    assert boxes["img_1"].ignore.tolist() == [False, True]
    assert len(boxes["img_2"]) == 0


def test_coco_results_go_by_image_id_and_prefer_the_polygon(file):
    truth = read_boxes(file("a.json", COCO), "truth")
    result = {"image_id": 2, "bbox": [0, 0, 9, 9], "segmentation": [[0, 0, 8, 0, 4, 4]], "score": 0.5}
    found = read_detections(file("b.json", [result]), truth)
    assert (found.boxes.ids, found.layout) == (["img_1"], "COCO, polygons with confidence")
    with pytest.raises(InputError, match="found 7; expected 2, 1"):
        read_detections(file("b.json", [result, result | {"image_id": 7}]), truth)


def test_coco_results_against_text_labels_say_what_was_assumed(file):
    truth = read_boxes(file("gt_img_1.txt", "0,0,9,9,a"), "truth")
    found = read_detections(file("b.json", [{"image_id": 1, "bbox": [0, 0, 9, 9]}]), truth)
    assert "image_id 1 is taken for img_1" in found.warnings[0]


@pytest.mark.parametrize("quoted", [False, True])
def test_paddle(file, quoted):
    boxes = json.dumps([{"transcription": text, "points": POINTS} for text in ("été", "###", "*")])
    boxes = '"' + boxes.replace('"', '""') + '"' if quoted else boxes
    reading = read_boxes(file("Label.txt", f"\ufeffmy photos/a.jpg\t{boxes}\r\n\r\nb.jpg\t[]\r\n"), "truth")
    assert (reading.boxes.ids, reading.boxes["a"].texts) == (["a", "b"], ["été", "###", "*"])
    assert reading.boxes["a"].ignore.tolist() == [False, True, True]
    assert reading.boxes["a"].outlines()[0].tolist() == POINTS


def test_brackets_in_a_text_are_not_paddle(file):
    assert read_boxes(file("a.txt", "0\t0\t99\t19\t[]"), "truth").boxes["a"].texts == ["[]"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", tagset({"a": BOX.replace('"100"', '"wide"')}), "line 3: width is 'wide', not a number"),
        ("a.xml", tagset({"a": BOX.replace('x="10"', "")}), "line 3: x is missing"),
        ("a.xml", tagset({"a": BOX.replace('"20"', '"nan"')}), "line 3: nan can't be"),
        ("a.xml", tagset({"a": BOX})[:-4], "line 4: not valid XML"),
        ("a.xml", tagset({"a": BOX, " a": BOX}), "two entries for the image a"),
        ("a.xml", "<annotation/>", "The XML formats are tagset, ctw1500_xml, cvat"),
        ("a.xml", "<tagset/>", "lists no image"),
        ("a.xml", '<!DOCTYPE t [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><tagset>&b;</tagset>', "entity"),
        ("a.xml", '<!DOCTYPE t [<!ENTITY a SYSTEM "other.xml">]><tagset>&a;</tagset>', "entity"),
        ("a.json", '{\n"images": [,]}', "line 2: not valid JSON"),
        ("a.json", "[" * 5000, "not valid JSON"),
        ("a.json", {"shapes": []}, "The JSON formats are .*coco, mmocr, labelme"),
        ("a.json", COCO | {"images": []}, "annotation 1: no image has the id 2"),
        ("a.json", COCO | {"annotations": [{"image_id": 1, "bbox": [1]}]}, "needs `bbox`"),
        ("a.txt", 'a.jpg\t[]\nb.jpg\t[{"points": [[1, 2]]}]', "line 2: an outline is three or more"),
        ("a.txt", "a.jpg\t[]\nb.jpg\t[{'points': 1}]", "line 2: not valid JSON"),
        ("a.txt", "a.jpg\t[]\nb.jpg", "line 2: expected an image's path"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_refusals_name_place_and_cause(file, name, content, message):
    with pytest.raises(InputError, match=message):
        read_boxes(file(name, content), "truth")
