"""What follows the coordinates on a line, and lines with declared columns."""

import pytest

from harness.errors import InputError
from harness.formats import ReadOptions, read_boxes, read_detections

RECT, QUAD, HEXAGON = "0,0,99,19", "0,0,99,0,99,19,0,19", "0,0,50,0,99,0,99,19,50,19,0,19"


@pytest.fixture
def read(write):
    def read(lines, role="truth", **options):
        return read_boxes(write("set", {"a.txt": "\n".join(lines)}), role, ReadOptions(**options)).boxes["a"]

    return read


@pytest.mark.parametrize("shape", [RECT, QUAD, HEXAGON])
@pytest.mark.parametrize(
    "tails",
    [
        ("####EXIT", "#######"),
        ("####EXIT", "###"),
        ('0,"EXIT"', '1,"###"'),
        ("0,EXIT", "0,###"),
        ("Latin,EXIT", "None,###"),
        ("en,EXIT", "en,###"),
    ],
)
def test_marks_behind_a_prefix_or_a_column(read, shape, tails):
    words = read([f"{shape},{tail}" for tail in tails])
    assert (words.texts, words.ignore.tolist(), words.bounds[0, 2]) == (["EXIT", "###"], [False, True], 99)


def test_one_hash_marks_a_polygon_and_is_a_word_beside_three(read):
    assert read([f"{HEXAGON},a", f"{QUAD},#"]).ignore.tolist() == [False, True]
    assert read([f"{HEXAGON},###", f"{QUAD},#"]).ignore.tolist() == [True, False]


@pytest.mark.parametrize(
    ("tails", "columns"),
    [
        (("0", "1"), "ignore"),
        (("EXIT,0", "a,b,1"), "text,ignore"),
        (("0,EXIT", "1,SHOP"), "ignore,text"),
        (("EXIT,Latin", "###,Latin"), "text,script"),
        (("c,EXIT", "#,#"), "orientation,text"),
    ],
)
def test_an_unclear_mark_is_refused_until_the_columns_are_declared(read, tails, columns):
    lines = [f"{QUAD},{tail}" for tail in tails]
    with pytest.raises(InputError, match=r"line 2: .*--gt-columns x,y\.\.\.,"):
        read(lines)
    assert read(lines, columns=f"x,y...,{columns}").ignore.tolist() == [False, True]


def test_one_hash_among_quadrilaterals_is_unclear(read):
    with pytest.raises(InputError, match="write ### for #"):
        read([f"{QUAD},a", f"{QUAD},#"])
    assert not read([f"{QUAD},a", f"{QUAD},#"], columns="x,y...,text").ignore.any()


def test_dont_care_points_are_left_out(write):
    labels = read_boxes(
        write("gt", {"a.txt": f"{HEXAGON},a\n7,9,###\n1,2,3,4,#######\n{QUAD},b\n{QUAD},c"}), "truth"
    )
    assert labels.boxes["a"].texts == ["a", "b", "c"]
    assert (
        "line 2; " in labels.warnings[0] and "line 3: a don't-care word of one or two" in labels.warnings[0]
    )


@pytest.mark.parametrize("shape", [RECT, QUAD, HEXAGON])
@pytest.mark.parametrize(
    ("tails", "confidences", "texts"),
    [
        (["2024"], None, ["2024"]),
        (["007", "12"], None, ["007", "12"]),
        (['"12"'], None, ["12"]),
        (["24 hours"], None, ["24 hours"]),
        (["2024", "", "EXIT"], None, ["2024", "", "EXIT"]),
        (["####12", "####a,b"], None, ["12", "a,b"]),
        (["0.9,2024", "0.5,12"], [0.9, 0.5], ["2024", "12"]),
        (["0.9,2024", "1,EXIT", "0.5,12"], [0.9, 1, 0.5], ["2024", "EXIT", "12"]),
        (['0.9,"a,b"'], [0.9], ["a,b"]),
        (["95", "7"], [95, 7], None),
    ],
)
def test_detections_with_text(read, shape, tails, confidences, texts):
    found = read([f"{shape},{tail}" for tail in tails], "detections")
    assert (None if found.confidences is None else found.confidences.tolist(), found.texts) == (
        confidences,
        texts,
    )
    assert found.bounds.tolist() == [[0, 0, 99, 19]] * len(tails)


def test_small_numbers_are_text_where_the_words_are_numbers(write):
    truth = read_boxes(write("gt", {"a.txt": f"{RECT},12"}), "truth")
    found = read_detections(write("det", {"a.txt": f"{RECT},12"}), truth).boxes["a"]
    assert (found.texts, found.confidences) == (["12"], None)


def test_a_lost_confidence_does_not_turn_the_others_into_text(read):
    with pytest.raises(InputError, match=r"line 3: .* doesn't have a number"):
        read([f"{RECT},0.9,a", f"{RECT},0.8,b", f"{RECT},c"], "detections")


@pytest.mark.parametrize(
    ("line", "columns"),
    [
        ("20,10,40,110,0.9,a b", "y,x..."),
        ("text 0.9 20 10 40 110 a b", "class confidence ymin xmin ymax xmax"),
        ("3;10;20;100;20;0.9;a b", "_,left,top,width,height"),
        ("a b,60,30,20,100,90,0.9", ["text", "cx", "cy", "w", "h", "degrees", "score"]),
        ("0.9\t20\t10\t20\t110\t40\t110\ta b", "confidence,y,x...,text"),
    ],
)
def test_declared_columns(read, line, columns):
    found = read([line], "detections", columns=columns)
    assert found.bounds.round(6).tolist() == [[10, 20, 110, 40]]
    assert (found.confidences.tolist(), found.texts) == ([0.9], ["a b"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "x1,y1,x2"}, "a box is x1,y1,x2,y2 or"),
        ({"columns": "x,y,w,h,angle"}, "`degrees` or `radians`"),
        ({"columns": "x,y,w,h,txet"}, "did you mean text"),
        ({"columns": "x,y,x,y"}, "x comes twice"),
        ({"columns": "_,x,y,w,h"}, "line 1: .* it has 4 fields, and needs 5"),
        ({"columns": "x,y,w,h", "format": "td500"}, "don't apply"),
        ({"scale": "0"}, "far corner"),
        ({"scale": "1000"}, "the size of a is not known"),
    ],
)
def test_mistaken_options(read, options, message):
    with pytest.raises(InputError, match=message):
        read([RECT], **options)


@pytest.mark.parametrize(("scale", "right"), [(1000, 198), ("500x250", 396), ("0.5x", 198), ("pixels", 99)])
def test_scales(read, scale, right):
    assert read([RECT], scale=scale, images={"photos/a.jpg": (2000, 1000)}).bounds[0, 2] == right


def test_files_that_are_not_utf8_are_reported(write):
    files = {"a.txt": f"{RECT},café".encode("latin-1"), "b.txt": f"{RECT},café \ufffd"}
    assert [name[-5:] for name in read_boxes(write("gt", files), "truth").not_utf8] == ["a.txt"]


@pytest.mark.parametrize(
    "lines",
    [
        [f"{QUAD},0,a", f"{QUAD},0,12"],
        [f"{QUAD},0,a,", f"{QUAD},0,12,"],
        [",".join(f'"{field}"' for field in f"{QUAD},0,{text}".split(",")) for text in ("a", "12")],
        [",".join(f'"{field}"' for field in f"{QUAD},####{text}".split(",")) for text in ("a", "12")],
    ],
)
def test_a_column_before_the_text_as_spreadsheets_save_it(read, lines):
    assert read(lines).texts == ["a", "12"]


def test_a_confidence_with_a_decimal_comma_is_not_taken_for_text(read):
    with pytest.raises(InputError, match="a number with a comma"):
        read(["0;0;99;19;0,95"], "detections")


def test_total_texts_own_mark_is_kept_behind_the_prefix(write):
    labels = write("gt", {"a.txt": f"{HEXAGON},####EXIT\n{HEXAGON},#####"})
    assert read_boxes(labels, "truth").boxes["a"].ignore.tolist() == [False, True]
