"""Each tool's way to write the same word: EXIT, from 100,50 to 300,100 in an image of 1000 x 500."""

import io
import json

import numpy as np
import pytest
from PIL import Image

from harness.errors import InputError
from harness.formats import FORMATS, ReadOptions, read_boxes, read_detections
from harness.geometry.outlines import signed_areas

EDGES = [100, 50, 300, 100]
POINTS = [[100, 50], [300, 50], [300, 100], [100, 100]]
FLAT = [value for point in POINTS for value in point]
XY = [{"x": x, "y": y} for x, y in POINTS]
SIZES = {"a": (1000, 500)}
TEXTRACT = {"Polygon": [{"X": x / 1000, "Y": y / 500} for x, y in POINTS]}
TSV = (
    "level\tpage_num\tblock_num\tpar_num\tline_num\tword_num\tleft\ttop\twidth\theight\tconf\ttext\n"
    "1\t1\t0\t0\t0\t0\t0\t0\t1000\t500\t-1\t\n4\t1\t1\t1\t1\t0\t100\t50\t201\t51\t-1\t\n"
    "5\t1\t1\t1\t1\t1\t100\t50\t201\t51\t90\tEXIT\n5\t1\t2\t1\t1\t1\t0\t0\t1000\t9\t95\t \n"
)
PADDLE = {"input_path": "photos/a.jpg", "rec_polys": [POINTS], "rec_texts": ["EXIT"], "rec_scores": [0.9]}
GOOGLE_WORD = {"boundingBox": {"vertices": XY}, "symbols": [{"text": c} for c in "EXIT"], "confidence": 0.9}
AZURE_LINE = {"words": [{"text": "EXIT", "boundingPolygon": XY, "confidence": 0.9}]}
AZURE_PAGE = {"unit": "pixel", "words": [{"content": "EXIT", "polygon": FLAT, "confidence": 0.9}]}
AZURE_READ = {"lines": [{"words": [{"text": "EXIT", "bounding_box": FLAT, "confidence": 0.9}]}]}
DOCTR_WORD = {"value": "EXIT", "confidence": 0.9, "geometry": [[0.1, 0.1], [0.3, 0.2]]}
DOCTR_PAGE = {"dimensions": [500, 1000], "blocks": [{"lines": [{"words": [DOCTR_WORD]}]}]}
GEMINI = {"box_2d": [100, 100, 200, 300], "label": "EXIT", "confidence": 0.9}


def cvat(shapes):
    image = f'<image name="a.jpg" width="1000" height="500">{shapes}</image>'
    return f"<annotations><version>1.1</version><meta/>{image}</annotations>"


def cvat_word(tag, shape):
    return cvat(f'<{tag} label="w" {shape}><attribute name="Text">EXIT</attribute></{tag}>')


def label_studio(*values, **task):
    size = {"original_width": 1000, "original_height": 500}
    results = [{"id": "r", "from_name": "kind", **size, "value": value} for value in values]
    return [{"data": {"ocr": "/data/upload/1/0a1b2c3d-a.jpg"}, "annotations": [{"result": results}], **task}]


def labelme(*shapes):
    return {"imagePath": "a.jpg", "flags": {"night": True, "day": False}, "shapes": list(shapes)}


def coco(*annotations, categories=()):
    return {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 1000, "height": 500}],
        "categories": [{"id": number, "name": name} for number, name in enumerate(categories)],
        "annotations": [{"image_id": 1, "bbox": [100, 50, 200, 50]} | each for each in annotations],
    }


@pytest.fixture
def file(write):
    def file(name, content):
        return (
            write("files", {name: content if isinstance(content, str | bytes) else json.dumps(content)})
            / name
        )

    return file


@pytest.fixture
def words(file):
    def words(name, content, **options):
        return read_boxes(file(name, content), "truth", ReadOptions(**options)).boxes.boxes

    return words


@pytest.mark.parametrize(
    ("format", "name", "content"),
    [
        ("tesseract", "a.tsv", TSV),
        ("paddle3", "a_res.json", PADDLE),
        ("paddle3", "all.json", [{"res": PADDLE}]),
        ("easyocr", "a.json", [[POINTS, "EXIT", 0.9]]),
        ("easyocr", "a.json", [[[POINTS, ["EXIT", 0.9]]]]),
        ("easyocr", "all.json", {"a.jpg": [[POINTS, "EXIT", 0.9]]}),
        ("easyocr", "a.jsonl", {"boxes": POINTS, "text": "EXIT", "confident": 0.9}),
        ("easyocr", "a.txt", f"({POINTS}, 'EXIT', np.float64(0.9))\n".replace("300", "np.int32(300)")),
        ("doctr", "a.json", {"pages": [DOCTR_PAGE]}),
        (
            "google_vision",
            "a.json",
            {"fullTextAnnotation": {"pages": [{"blocks": [{"paragraphs": [{"words": [GOOGLE_WORD]}]}]}]}},
        ),
        (
            "textract",
            "a.json",
            {
                "Blocks": [
                    {"BlockType": kind, "Text": "EXIT", "Confidence": 90, "Geometry": TEXTRACT}
                    for kind in ("LINE", "WORD")
                ]
            },
        ),
        (
            "textract",
            "a.json",
            {
                "TextDetections": [
                    {"Type": "WORD", "DetectedText": "EXIT", "Confidence": 90, "Geometry": TEXTRACT}
                ]
            },
        ),
        ("azure", "a.json", {"readResult": {"blocks": [{"lines": [AZURE_LINE]}]}}),
        ("azure", "a.json", [{"lines": [AZURE_LINE]}]),
        ("azure", "a.json", {"status": "succeeded", "analyzeResult": {"pages": [AZURE_PAGE]}}),
        ("azure", "a.json", {"analyze_result": {"read_results": [AZURE_READ]}}),
        ("box_2d", "a.json", [GEMINI]),
        ("box_2d", "a.txt", f"Here you are:\n```json\n{json.dumps({'boxes': [GEMINI]})}\n```"),
        ("bbox_2d", "a.json", [{"bbox_2d": EDGES, "text_content": "EXIT", "score": 0.9}]),
        ("art", "all.json", {"res_a": [{"points": POINTS, "transcription": "EXIT", "confidence": 0.9}]}),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 14 else "",
)
def test_engines(file, format, name, content):
    truth = read_boxes(file("gt_a.txt", "0,0,9,9,a"), "truth")
    found = read_detections(file(name, content), truth, ReadOptions(images=SIZES))
    assert found.layout.startswith(FORMATS[format].title)
    boxes = found.boxes["a"]
    assert (boxes.bounds.round(6).tolist(), boxes.texts, boxes.confidences.tolist()) == (
        [EDGES],
        ["EXIT"],
        [0.9],
    )


def test_google_leaves_out_zeros_and_lists_all_the_text_first(file):
    corner = {"vertices": [{}, {"x": 9}, {"x": 9, "y": 5}, {"y": 5}]}
    entries = [{"description": text, "boundingPoly": corner} for text in ("a\n", "a")]
    boxes = read_boxes(file("a.json", {"responses": [{"textAnnotations": entries}]}), "detections").boxes["a"]
    assert (boxes.bounds.tolist(), boxes.texts) == ([[0, 0, 9, 5]], ["a"])


@pytest.mark.parametrize(
    ("content", "nothing"),
    [
        ([[POINTS, "EXIT", 0.9]], "[]"),
        ([GEMINI], "```json\n[]\n```"),
        ({"textAnnotations": []}, "{}"),
        ([], "[]"),
    ],
)
def test_an_image_with_no_text_does_not_decide_the_format(write, content, nothing):
    folder = write("det", {"0.json": nothing, "a.json": json.dumps(content)})
    found = read_boxes(folder, "detections", ReadOptions(images=SIZES)).boxes
    assert (found.ids, len(found["0"])) == (["0", "a"], 0)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xml", cvat_word("box", 'xtl="100" ytl="50" xbr="300" ybr="100"')),
        ("a.xml", cvat_word("box", 'xtl="175" ytl="-25" xbr="225" ybr="175" rotation="90"')),
        ("a.xml", cvat_word("polygon", 'points="100,50;300,50;300,100"')),
        ("a.xml", cvat_word("ellipse", 'cx="200" cy="75" rx="100" ry="25"')),
        ("a.xml", cvat_word("mask", 'rle="0, 10000" left="100" top="50" width="200" height="50"')),
        (
            "a.json",
            label_studio(
                {"x": 10, "y": 10, "width": 20, "height": 10, "labels": ["Text"]}, {"text": ["EXIT"]}
            ),
        ),
        (
            "a.json",
            label_studio({"x": 30, "y": 10, "width": 5, "height": 40, "rotation": 90, "text": ["EXIT"]}),
        ),
        ("a.json", label_studio({"points": [[10, 10], [30, 10], [30, 20]], "text": ["EXIT"]})),
        ("a.json", labelme({"label": "EXIT", "shape_type": "rectangle", "points": [[300, 50], [100, 100]]})),
        (
            "a.json",
            labelme({"label": "text", "description": "EXIT", "shape_type": "polygon", "points": POINTS}),
        ),
        (
            "a.json",
            coco(
                {
                    "bezier_pts": [
                        100,
                        50,
                        150,
                        50,
                        250,
                        50,
                        300,
                        50,
                        300,
                        100,
                        250,
                        100,
                        150,
                        100,
                        100,
                        100,
                    ],
                    "rec": [37, 56, 41, 52, 96],
                }
            ),
        ),
        ("a.txt", "x: [[100 300\n 300]], y: [[ 50  50 100]], ornt: [], transcriptions: [u'\\x45XIT'"),
    ],
    ids=lambda value: value if len(str(value)) < 9 else "",
)
def test_labelling_tools(words, name, content):
    boxes = words(name, content)
    assert (boxes.bounds.round(6).tolist(), boxes.texts) == ([EDGES], ["EXIT"])


def test_angles_are_clockwise_on_screen(words):
    for boxes in (
        words("a.xml", cvat('<box label="w" xtl="0" ytl="0" xbr="100" ybr="10" rotation="30"/>')),
        words("a.json", label_studio({"x": 10, "y": 10, "width": 20, "height": 2, "rotation": 30})),
        words("a.gt", f"0 0 0 0 100 10 {np.pi / 6}"),
    ):
        across, down = boxes.vertices[1] - boxes.vertices[0]
        assert np.degrees(np.arctan2(down, across)) == pytest.approx(30)


def test_tags_attributes_and_sizes(file):
    box = '<box label="w" xtl="1" ytl="1" xbr="9" ybr="9"><attribute name="font">serif</attribute></box>'
    labels = read_boxes(file("a.xml", cvat(f'<tag label="night"/>{box}')), "truth")
    assert (labels.tags, labels.sizes, labels.upright) == ({"a": ["night"]}, SIZES, True)
    assert labels.boxes["a"].attributes == {"font": ["serif"], "category": ["w"]}
    assert read_boxes(file("a.json", labelme()), "truth").tags == {"a": ["night"]}
    assert read_boxes(file("a.json", label_studio({"choices": ["night"]})), "truth").tags == {
        "0a1b2c3d-a": ["night"]
    }


@pytest.mark.parametrize(
    "mark",
    [
        {"iscrowd": 1},
        {"illegibility": True},
        {"difficult": "1"},
        {"legible": False},
        {"legibility": "illegible"},
        {"attributes": {"Ignore": "true"}},
        {"attributes": {"value": "###"}},
        {"category_id": 1},
    ],
)
def test_marks_ignore_a_word_and_keep_its_text(words, mark):
    word = {"text": "EXIT", "category_id": 0}
    boxes = words("a.json", coco(word, word | mark, categories=["text", "don't care"]))
    assert (boxes.ignore.tolist(), boxes.texts) == ([False, True], ["EXIT", "EXIT"])
    assert boxes.digest() == words("a.txt", "100,50,300,100,EXIT\n100,50,300,100,###").digest()


@pytest.mark.parametrize(
    "segmentation",
    [
        # An L of 600 pixels, as pycocotools packs it.
        {
            "size": [40, 60],
            "counts": "e<n0:" + "0" * 18 + "\\Od" + "0" * 58 + "[<",
        },
        {"size": [40, 60], "counts": [405, *[30, 10] * 10, *[10, 30] * 29, 10, 425]},
        [[10, 5, 50, 5, 50, 15, 10, 15], [10, 15, 20, 15, 20, 35, 10, 35]],
    ],
)
def test_masks_and_parts_keep_their_shape(words, segmentation):
    boxes = words("a.json", coco({"segmentation": segmentation}))
    assert (boxes.bounds.tolist(), abs(signed_areas(boxes)[0])) == ([[10, 5, 50, 35]], 600)


def test_a_mask_from_cvat_is_no_crowd(words):
    mask = {"segmentation": {"size": [9, 9], "counts": [0, 81]}, "iscrowd": 1}
    assert words("a.json", coco(mask, mask | {"attributes": {"occluded": False}})).ignore.tolist() == [
        True,
        False,
    ]


def test_categories_are_chosen_on_both_sides(file):
    labels = file("gt.json", coco({"category_id": 0}, {"category_id": 1}, categories=["word", "barcode"]))
    results = file("det.json", [{"image_id": 1, "bbox": [0, 0, 9 + n, 9], "category_id": n} for n in (1, 0)])
    for chosen, count in (["Word"], 1), (["0"], 1), (["all"], 2):
        truth = read_boxes(labels, "truth", ReadOptions(categories=chosen))
        found = read_detections(results, truth, ReadOptions(categories=chosen)).boxes.boxes
        assert (len(truth.boxes.boxes), len(found), found.bounds[-1, 2]) == (count, count, 9)
    with pytest.raises(InputError, match="did you mean word"):
        read_boxes(labels, "truth", ReadOptions(categories=["wrod"]))


@pytest.mark.parametrize(
    "line",
    ["0 0.2 0.15 0.2 0.1", "0 0.1 0.1 0.3 0.1 0.3 0.2 0.1 0.2", "0 0.1 0.1 0.2 0.1 0.3 0.1 0.3 0.2 0.1 0.2"],
)
def test_yolo_finds_its_images_and_takes_them_as_they_are_shown(write, line):
    photo, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    Image.new("L", (500, 1000)).save(photo, "JPEG", exif=exif)
    files = {"images/val/a.jpg": photo.getvalue(), "labels/val/a.txt": line, "val.txt": "images/val/a.jpg"}
    folder = write("set", files)
    for path in folder, folder / "labels/val":
        truth = read_boxes(path, "truth")
        found = read_detections(write("det", {"a.txt": f"{line} 0.9"}), truth).boxes.boxes
        assert truth.boxes.boxes.bounds.round(6).tolist() == found.bounds.round(6).tolist() == [EDGES]
        assert found.confidences.tolist() == [0.9]


def test_results_from_a_resized_copy_are_refused(file):
    truth = read_boxes(file("gt.json", coco({})), "truth")
    results = file("a.tsv", TSV.replace("1000\t500", "2000\t1000"))
    with pytest.raises(InputError, match="--det-scale 2000x1000"):
        read_detections(results, truth)
    assert read_detections(results, truth, ReadOptions(scale="2000x1000")).boxes["a"].bounds.tolist() == [
        [50, 25, 150, 50]
    ]


def test_a_tagset_rotation_must_be_explained(words):
    box = '<taggedRectangle x="0" y="40" width="101" height="21" rotation="90"/>'
    content = f"<tagset><image><imageName>a</imageName>{box}</image></tagset>"
    with pytest.raises(InputError, match="--gt-format tagset_turned"):
        words("a.xml", content)
    assert words("a.xml", content, format="tagset_turned").bounds.round(6).tolist() == [[40, 0, 60, 100]]
    assert words("a.xml", content, format="tagset_upright").bounds.tolist() == [[0, 40, 100, 60]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", PADDLE | {"doc_preprocessor_res": {"angle": 90}}, "use_doc_orientation_classify=False"),
        (
            "a.json",
            PADDLE | {"doc_preprocessor_res": {"model_settings": {"use_doc_unwarping": True}}},
            "unwarped",
        ),
        ("a.json", {"pages": [DOCTR_PAGE] * 2}, "holds 2 pages"),
        ("a.json", {"responses": [{"error": {"code": 3}}]}, "holds an error"),
        ("a.json", {"analyzeResult": {"pages": [AZURE_PAGE | {"unit": "inch"}]}}, "by the inch"),
        ("a.json", {"Response": {"TextDetections": [{"DetectedText": "a"}]}}, "`Blocks` is missing"),
        ("a.json", {"Blocks": [{"BlockType": "LINE"}]}, "lines but no words"),
        ("a.json", [GEMINI], "give the images with --images"),
        ("a.json", label_studio(annotations=[{"result": []}] * 2), "has 2 annotations"),
        ("a.json", [{"ocr": "a.jpg", "bbox": [{"original_width": 9}]}], "not JSON-MIN"),
        (
            "a.json",
            labelme({"label": "a", "shape_type": "line", "points": POINTS[:2]}),
            "box 1: a line can't",
        ),
        (
            "a.json",
            coco({"segmentation": {"size": [2, 2], "counts": [1, 9]}}),
            "annotation 1: the mask's runs",
        ),
        ("a.xml", cvat('<polyline label="w" points="0,0;9,9"/>'), "line 1: a <polyline> has no area"),
        ("a.xml", "<annotations><track/></annotations>", "CVAT for images"),
        ("a.txt", "0 0.2 0.2 0.1 0.1\n1 0.5 0.5 0.1 0.1", r"several categories \(0, 1\)"),
        ("a.gt", "0 2 0 0 9 9 0.0", "line 1: .* is not an index, a 0 or 1"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_what_cannot_be_read_rightly_is_refused(file, name, content, message):
    with pytest.raises(InputError, match=message):
        read_boxes(file(name, content), "detections")


def test_a_choice_that_would_drop_every_detection_is_refused(file):
    options = ReadOptions(categories=["word"])
    truth = read_boxes(
        file("gt.json", coco({"category_id": 1}, categories=["sign", "word"])), "truth", options
    )
    unknown_number = [{"image_id": 1, "bbox": [0, 0, 9, 9], "category_id": 7}]
    for results in file("a.txt", "0 0.2 0.15 0.2 0.1"), file("det.json", unknown_number):
        with pytest.raises(InputError, match="unknown category 'word'"):
            read_detections(results, truth, options)


def test_a_result_with_an_empty_mask_and_a_file_name_keeps_its_box(words):
    result = {"file_name": "a.jpg", "segmentation": {"size": [9, 9], "counts": [81]}}
    assert words("a.json", coco(result)).bounds.tolist() == [EDGES]
