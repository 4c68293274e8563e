"""The files that users bring, each with its right result."""

import io
import zipfile

import pytest
from PIL import Image

from harness.data import load_dataset
from harness.formats import read_boxes

W = "0,0,99,19,word"
Q = "0,0,100,0,100,20,0,20,word"
AREA_PROTOCOLS = ("icdar13", "deteval", "wolf", "iou")
PERFECT = dict.fromkeys(AREA_PROTOCOLS, 1)


@pytest.fixture
def evaluate(write, cli):
    def evaluate(truth, found, *, as_json=True, suffix=""):
        truth = write(f"gt{suffix}", truth if isinstance(truth, dict) else {"gt_img_1.txt": truth})
        found = write(f"det{suffix}", found if isinstance(found, dict) else {"res_img_1.txt": found})
        protocols = [part for name in AREA_PROTOCOLS for part in ("--protocol", name)]
        return cli("evaluate", "--gt", truth, "--detections", found, *protocols, *["--json"] * as_json)

    return evaluate


@pytest.fixture
def words(write):
    return lambda text: read_boxes(write("gt", {"gt_img_1.txt": text}), "truth")


def hmeans(result):
    assert result.status == 0, result.err
    return {name: pytest.approx(score["hmean"], abs=1e-3) for name, score in result.json["scores"].items()}


@pytest.mark.parametrize(
    "text", [f"\ufeff{W}", f"{W}\r\n", f"\n  \n{W}\n\t\n\n", f"\ufeff\r\n{W}\r \r", '0 0 99 19 "word"']
)
def test_saved_differently_it_is_the_clean_line(words, text):
    assert words(text).boxes["img_1"].digest() == words(W).boxes["img_1"].digest()


def test_quoted_text_keeps_its_comma(words):
    assert words('0, 0, 99, 19, "4,000"').boxes["img_1"].texts == ["4,000"]


def test_unquoted_amount_among_rectangles(words):
    boxes = words(f"{W}\n197,290,221,297,4,000").boxes["img_1"]
    assert boxes.texts == ["word", "4,000"]
    assert boxes.bounds[1].tolist() == [197, 290, 221, 297]


def test_dont_care_after_a_blank(words):
    reading = words("0,0,99,19, ###")
    assert reading.boxes["img_1"].ignore.tolist() == [True]
    assert "gt_img_1.txt, line 1" in reading.warnings[0]


def test_quadrilateral_with_a_year_as_text(words):
    reading = words(Q.replace("word", "1996"))
    assert (reading.layout, reading.boxes["img_1"].texts) == ("quadrilaterals with text", ["1996"])


def test_anticlockwise_scores_and_exports_clockwise(evaluate, cli, tmp_path):
    assert hmeans(evaluate(Q, "0,0,0,20,100,20,100,0")) == PERFECT
    assert cli("export", "--detections", tmp_path / "det", "--out", tmp_path / "out.zip").status == 0
    assert zipfile.ZipFile(tmp_path / "out.zip").read("res_img_1.txt") == b"0,0,100,0,100,20,0,20\r\n"


def test_self_crossing_is_repaired_and_counts(evaluate):
    result = evaluate(Q, "\n0,0,100,0,0,20,100,20")
    assert hmeans(result) == PERFECT
    assert "res_img_1.txt, line 2: the outline crossed itself" in result.err


def test_swapped_corners_are_ordered(evaluate):
    result = evaluate(W, "99,0,0,19")
    assert hmeans(result) == PERFECT
    assert "res_img_1.txt, line 1: corners were swapped" in result.err


@pytest.mark.parametrize(
    ("line", "bounds", "confidences"),
    [
        ("0.0,0.0,99.0,19.0", [0, 0, 99, 19], None),
        ("-2,-1,99,19", [-2, -1, 99, 19], None),
        ("0,0,99,19,0.9", [0, 0, 99, 19], [0.9]),
        ("0,0,99,19,word", [0, 0, 99, 19], None),
    ],
)
def test_detection_lines(evaluate, tmp_path, line, bounds, confidences):
    assert hmeans(evaluate(W, line)) == PERFECT
    boxes = read_boxes(tmp_path / "det", "detections").boxes["img_1"]
    assert boxes.bounds.tolist() == [bounds]
    assert boxes.confidences == confidences


@pytest.mark.parametrize(
    "line",
    ["nan,0,99,19", "0,0,99,inf", "0,0,-Infinity,19", "0,0,100,0,NaN,20,0,20", "0,0,100,0,100,20,0,nan"],
)
def test_nan_and_inf_name_file_and_line(evaluate, line):
    result = evaluate(W, f"\n\n{line}")
    assert result.status == 2
    assert "res_img_1.txt, line 3" in result.err


@pytest.mark.parametrize(("truth", "found"), [(W, "0,0,99,0,99,19,0,19"), (Q, "0,0,100,20")])
def test_shapes_may_differ_between_the_sides(evaluate, truth, found):
    assert hmeans(evaluate(truth, found)) == PERFECT
    result = evaluate(truth, found, as_json=False)
    assert "bounding rectangle" in result.out + result.err


@pytest.mark.parametrize(
    ("truth", "found"),
    [("gt_img_1.txt", "img_1.txt"), ("gt_img_1.txt", "res_1.txt"), ("poly_gt_img1.txt", "img1.txt")],
)
def test_result_names(evaluate, truth, found):
    assert hmeans(evaluate({truth: W}, {found: "0,0,99,19"})) == PERFECT


def test_unmatched_names_are_shown_beside_the_expected(evaluate):
    result = evaluate(W, {"holiday.txt": "0,0,99,19"})
    assert result.status == 2
    assert "found holiday; expected img_1" in result.err


def test_zip_of_the_folder_from_a_mac(evaluate):
    clutter = {"a/": "", "a/.DS_Store": b"\0\1", "__MACOSX/a/._res_img_1.txt": b"\0\5"}
    result = evaluate(
        {"a/gt_img_1.txt": W} | clutter, {"a/res_img_1.txt": "0,0,99,19"} | clutter, suffix=".zip"
    )
    assert (hmeans(result), result.err) == (PERFECT, "")


@pytest.mark.parametrize("other", ["old/res_img_1.txt", "img_1.txt", "res_1.txt"])
def test_two_files_for_one_image(evaluate, other):
    result = evaluate(W, {"res_img_1.txt": "0,0,99,19", other: "0,0,99,19"}, suffix=".zip")
    assert result.status == 2
    assert "for the image img_1" in result.err


def test_missing_result_file_costs_recall_only(evaluate):
    result = evaluate({"gt_img_1.txt": W, "gt_img_2.txt": W}, "0,0,99,19")
    assert {(score["precision"], score["recall"]) for score in result.json["scores"].values()} == {(1, 0.5)}
    assert "missing for 1 of 2 images (img_2)" in result.err


@pytest.mark.parametrize(
    "files", [{}, {"gt_img_1.doc": W}, {"gt_img_1.txt": b"\x89PNG\0"}, {"README.txt": "hi"}]
)
def test_unreadable_ground_truth_is_never_a_zero_score(evaluate, files):
    result = evaluate(files, "0,0,99,19")
    assert (result.status, result.out) == (2, "")


def test_ten_copies_score_as_defined_and_are_reported(evaluate):
    scores = evaluate(W, "0,0,99,19\n" * 10).json["scores"]["deteval"]
    assert (scores["precision"], scores["recall"]) == pytest.approx((0.8, 0.8))
    result = evaluate(W, "0,0,99,19\n" * 10, as_json=False)
    assert "duplicate" in result.out + result.err


def test_one_box_round_two_words_depends_on_the_protocol(evaluate):
    truth = "0,0,44,19,ab\n55,0,99,19,cd"
    assert hmeans(evaluate(truth, "0,0,99,19")) == {"icdar13": 0.533, "deteval": 1, "wolf": 0.8, "iou": 0}
    printed = evaluate(truth, "0,0,99,19", as_json=False).out
    assert any("icdar13" in line and "53.3" in line for line in printed.splitlines())


def test_crowded_image(evaluate):
    rows = [(x * 120, y * 30, x * 120 + 99, y * 30 + 19) for x in range(10) for y in range(10)]
    truth = "".join("{},{},{},{},word\n".format(*row) for row in rows)
    found = "".join(f"{a + shift},{b},{c + shift},{d}\n" for a, b, c, d in rows for shift in range(10))
    scores = evaluate(truth, found).json["scores"]["iou"]
    assert (scores["precision"], scores["recall"]) == (0.1, 1)


def encoded(mode, size, format, **options):
    content = io.BytesIO()
    Image.new(mode, size).save(content, format, **options)
    return content.getvalue()


def test_exif_turns_a_photo_but_not_a_data_set(write, cli, detector):
    exif = Image.Exif()
    exif[0x0112] = 8
    folder = write("set", {"a.jpg": encoded("RGB", (137, 53), "JPEG", exif=exif), "gt_a.txt": W})
    assert load_dataset(folder).samples[0].load_image().shape == (53, 137, 3)
    photo = cli("detect", folder / "a.jpg", "--detector", detector, "--json")
    assert "52, 136]" in photo.out.replace(".0", "")
    write("set", {"dataset.toml": "upright = true"})
    assert load_dataset(folder).samples[0].load_image().shape == (137, 53, 3)


def test_unusual_images_and_accents_are_detected_as_usual(write, cli, detector):
    kinds = {"gris.jpg": "L", "16.png": "I;16", "cmyk.jpg": "CMYK", "alpha.png": "RGBA", "été.png": "RGB"}
    files = {"dot.png": encoded("RGB", (1, 1), "PNG"), "dot.txt": "0,0,0,0,a"}
    for name, mode in kinds.items():
        files |= {name: encoded(mode, (100, 20), "PNG" if "png" in name else "JPEG"), f"{name[:-4]}.txt": W}
    options = "--protocol", "icdar13", "--workers", 1, "--json"
    result = cli("run", "--detector", detector, "--dataset", write("données", files), *options)
    assert (result.json["images"], result.json["failed"], hmeans(result)) == (6, 0, {"icdar13": 1})
