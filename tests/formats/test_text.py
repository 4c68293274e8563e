"""How the layout of text files is chosen, and what is refused."""

import pytest

from harness.errors import InputError
from harness.formats import ReadOptions, read_boxes, read_detections

RECT, QUAD, HEXAGON = "0,0,99,19", "0,0,100,0,100,20,0,20", "0,0,50,0,100,0,100,20,50,20,0,20"


@pytest.fixture
def read(write):
    def read(text, role="truth", format=None):
        return read_boxes(write("set", {"img_1.txt": text}), role, ReadOptions(format))

    return read


@pytest.mark.parametrize(
    ("text", "layout", "texts"),
    [
        (RECT, "rectangles", [""]),
        (f"{RECT},nan\n{RECT},Infinity", "rectangles with text", ["nan", "Infinity"]),
        (f"{RECT},4,000", "rectangles with text", ["4,000"]),
        (
            f"{RECT},a\n{RECT},1,000,000,000\n{RECT},3,b",
            "rectangles with text",
            ["a", "1,000,000,000", "3,b"],
        ),
        (f"{RECT},a\n{RECT},b\n{RECT},1,2,3,4", "rectangles with text", ["a", "b", "1,2,3,4"]),
        (f"{RECT}, a \n{RECT},Hello,", "rectangles with text", [" a ", "Hello,"]),
        (f'{RECT},###,\n{RECT},"a",', "rectangles with text", ["###", "a"]),
        (RECT + r', "a \"b\" \\"', "rectangles with text", ['a "b" \\']),
        ("0 0 99 19 24 hours", "rectangles with text", ["24 hours"]),
        ("0;0;99;19;4,5\n;;;;", "rectangles with text", ["4,5"]),
        ("0\t0\t99\t19\ttwo words", "rectangles with text", ["two words"]),
        ('"0","0","99","19","a"', "rectangles with text", ["a"]),
        (f"{RECT},caf\xe9".encode("latin-1"), "rectangles with text", ["caf\ufffd"]),
        (f"{QUAD},a\n{QUAD},4,50\n{QUAD},1,000,000", "quadrilaterals with text", ["a", "4,50", "1,000,000"]),
        (f"{QUAD},Latin,a\n{QUAD},None,###", "quadrilaterals with text", ["a", "###"]),
        (f"{QUAD},a\n{HEXAGON},1996", "polygons with text", ["a", "1996"]),
        (f"{QUAD}\n{QUAD},-5,110", "polygons", ["", ""]),
        ("0,0,100,0,50,20,a", "polygons with text", ["a"]),
    ],
)
def test_ground_truth_layouts(read, text, layout, texts):
    reading = read(text)
    assert (reading.layout, reading.boxes["img_1"].texts) == (layout, texts)
    assert reading.boxes["img_1"].bounds[0, 2] in (99, 100)


@pytest.mark.parametrize(
    ("text", "layout", "confidences"),
    [
        ("", "rectangles", None),
        (f"{RECT},", "rectangles", None),
        (f"{RECT},1e-05\n{RECT},.5,word", "rectangles with confidence and text", [1e-5, 0.5]),
        (f"{RECT},0.9,1\n{RECT},0.5,1", "rectangles with confidence and text", [0.9, 0.5]),
        (f"{RECT},1996\n{RECT},word", "rectangles with text", None),
        (f"{QUAD},0.9", "quadrilaterals with confidence", [0.9]),
        (f"{QUAD},0.9\n{HEXAGON},0.5", "polygons with confidence", [0.9, 0.5]),
        ("0,0,300,0,300,200,200,220\n0,0,300,0,300,200,200,220,120,200", "polygons", None),
    ],
)
def test_detection_layouts(read, text, layout, confidences):
    reading = read(text, "detections")
    found = reading.boxes.boxes.confidences
    assert (reading.layout, None if found is None else found.tolist()) == (layout, confidences)


@pytest.mark.parametrize(
    ("role", "text", "message"),
    [
        ("truth", f"{QUAD},a\n0,0,100,0,100,b\n{QUAD},c", "line 2: .* doesn't have more coordinates"),
        ("truth", f"{RECT},a\n{QUAD},b\n{RECT},c", "line 2: .* has more coordinates"),
        (
            "truth",
            f"{QUAD},1996\n0,0,100,0,100,20,0,2O,b",
            "line 2: .* 7 numbers, and a quadrilateral needs 8",
        ),
        ("truth", f"{RECT},a\n0,0,99", "line 2: '0,0,99' begins with 3 numbers"),
        ("truth", f"x1,y1,x2,y2,text\n{RECT},a", "line 1: .* header"),
        ("truth", "0,5;0;99;19;a", "line 1: .* a comma or a space"),
        ("truth", '0,0,"1,260",19,a', "line 1: .* a comma or a space"),
        ("truth", RECT.encode("utf-16"), "line 1: not UTF-8"),
        ("truth", "3 0.5 0.5 0.2 0.1", "give the images with --images"),
        ("detections", "0.1,0.1,0.5,0.2", "must be in pixels"),
        ("detections", f"{RECT},0.9\n{RECT}\n{RECT},0.8", "line 2: .* doesn't have a number after"),
        ("detections", f"{QUAD}\n{QUAD}\n0,0,100,0,100,20,0", "line 3: .* a quadrilateral needs 8"),
        ("detections", f"{RECT},nan", "line 1: nan can't be a confidence"),
        ("detections", f"0,0,{'9' * 30},19", "line 1: .* can't be a coordinate"),
    ],
)
def test_refusals_name_line_and_cause(read, role, text, message):
    with pytest.raises(InputError, match=message):
        read(text, role)


def test_one_layout_holds_across_files(write):
    folder = write("set", {"gt_a.txt": f"{RECT},1,2", "gt_b.txt": "", "gt_c.txt": f"\n{RECT},word"})
    boxes = read_boxes(folder, "truth").boxes
    assert {name: boxes[name].texts for name in boxes} == {"a": ["1,2"], "b": [], "c": ["word"]}


def test_a_stated_format_overrides(read):
    assert read(f"{QUAD},a", format="rect").boxes.boxes.texts == ["100,20,0,20,a"]
    with pytest.raises(InputError, match="a quadrilateral needs 8"):
        read(RECT, format="quad")
    with pytest.raises(InputError, match="did you mean quad"):
        read(RECT, format="qaud")


def test_ground_truth_and_results_may_share_a_folder(write):
    folder = write("set", {"gt_img_1.txt": f"{RECT},a", "res_img_1.txt": "1,1,9,9", "README.txt": "Hello"})
    assert read_detections(folder, read_boxes(folder, "truth")).boxes.boxes.bounds.tolist() == [[1, 1, 9, 9]]


@pytest.mark.parametrize(
    ("truth", "found"),
    [
        ("gt_100.txt", "res_img_100.txt"),
        ("gt_img_1.txt", "IMG_001.JPG.txt"),
        ("gt_caf\xe9.txt", "cafe\u0301.txt"),
        ("gt_photo_7.txt", "res_7.txt"),
        ("gt_a.b.txt", "a.b.csv"),
    ],
)
def test_names_are_matched(write, truth, found):
    labels = read_boxes(write("gt", {truth: RECT, "gt_other_2.txt": ""}), "truth")
    matched = read_detections(write("det", {found: RECT}), labels)
    assert list(matched.boxes) == [truth[3:-4]]


@pytest.mark.parametrize("found", ["res_1.txt", "c_2.txt"])
def test_names_are_not_guessed(write, found):
    labels = read_boxes(write("gt", {"gt_a_1.txt": RECT, "gt_b_1.txt": RECT, "gt_b_2.txt": RECT}), "truth")
    with pytest.raises(InputError, match="match no image"):
        read_detections(write("det", {found: RECT}), labels)
