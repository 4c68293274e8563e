"""The formats. To add one, write its file under `readers/` and give it a row here."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness.errors import InputError, unknown_name
from harness.formats.label_file import LabelFile
from harness.formats.options import option
from harness.formats.parsed import RawBoxes, Request
from harness.formats.readers import (
    art,
    azure,
    box_2d,
    coco,
    coco_text,
    ctw1500,
    ctw1500_xml,
    cvat,
    doctr,
    doctr_labels,
    easyocr,
    google_vision,
    hiertext,
    label_studio,
    labelme,
    mmocr,
    paddle,
    paddle3,
    tagset,
    td500,
    tesseract,
    text,
    textract,
    totaltext,
    yolo,
)
from harness.formats.xml_tree import is_xml

TEXT, XML, JSON = (".txt", ".csv", ".tsv"), (".xml",), (".json", ".jsonl")
GT = (".gt",)
SUFFIX_GROUPS = GT, TEXT, XML, JSON
"""In a folder that holds several of these, the first is read."""


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    """For the summary."""
    suffixes: tuple[str, ...]
    recognises: Callable[[LabelFile], bool] | None
    """None for a format that is read only when it is named."""
    read: Callable[[Sequence[LabelFile], Request], RawBoxes]
    scale: float | None = None
    """The coordinate of the image's far edges, if coordinates are relative."""
    upright: bool = False
    """Its tool always turns a photo as the EXIF orientation says."""
    one_file: bool = False
    """One file is a whole set, so that two would be two splits."""
    takes_columns: bool = False


# The first row that recognises a file reads it.
# fmt: off
_ROWS = [
    Format("tagset", "tagset XML", XML, tagset.recognises, tagset.read),
    Format("tagset_upright", "tagset XML", XML, None, tagset.read_upright),
    Format("tagset_turned", "tagset XML", XML, None, tagset.read_turned),
    Format("ctw1500_xml", "CTW1500 XML", XML, ctw1500_xml.recognises, ctw1500_xml.read),
    Format("cvat", "CVAT XML", XML, cvat.recognises, cvat.read, upright=True),
    Format("coco_text", "COCO-Text", JSON, coco_text.recognises, coco_text.read, one_file=True),
    Format("hiertext", "HierText", JSON, hiertext.recognises, hiertext.read, one_file=True),
    Format("label_studio", "Label Studio", JSON, label_studio.recognises, label_studio.read, upright=True),
    Format("coco", "COCO", JSON, coco.recognises, coco.read, one_file=True, takes_columns=True),
    Format("mmocr", "MMOCR", JSON, mmocr.recognises, mmocr.read, one_file=True),
    Format("labelme", "LabelMe", JSON, labelme.recognises, labelme.read, upright=True),
    Format("doctr_labels", "docTR labels", JSON, doctr_labels.recognises, doctr_labels.read, one_file=True),
    Format("doctr", "docTR", JSON, doctr.recognises, doctr.read, scale=1),
    Format("paddle3", "PaddleOCR 3", JSON, paddle3.recognises, paddle3.read),
    Format("google_vision", "Google Vision", JSON, google_vision.recognises, google_vision.read),
    Format("textract", "Amazon Textract", JSON, textract.recognises, textract.read, scale=1),
    Format("azure", "Azure", JSON, azure.recognises, azure.read),
    Format("box_2d", "box_2d", JSON + TEXT, box_2d.recognises, box_2d.read, scale=1000, takes_columns=True),
    Format("bbox_2d", "bbox_2d", JSON + TEXT, box_2d.recognises_x_first, box_2d.read_x_first,
           takes_columns=True),
    Format("art", "ArT", JSON, art.recognises, art.read, one_file=True),
    Format("easyocr", "EasyOCR", JSON + TEXT, easyocr.recognises, easyocr.read),
    Format("paddle", "PaddleOCR", TEXT, paddle.recognises, paddle.read),
    Format("tesseract", "Tesseract TSV", TEXT, tesseract.recognises, tesseract.read),
    Format("totaltext", "Total-Text", TEXT, totaltext.recognises, totaltext.read),
    Format("td500", "MSRA-TD500", GT + TEXT, td500.recognises, td500.read),
    Format("ctw1500", "CTW1500", TEXT, ctw1500.recognises, ctw1500.read),
    Format("yolo", "YOLO", TEXT, yolo.recognises, yolo.read, scale=1, upright=True),
    Format("lines", "", TEXT, text.recognises, text.read, takes_columns=True),
    Format("rect", "", TEXT, None, text.read_rectangles, takes_columns=True),
    Format("xywh", "", TEXT, None, text.read_xywh, takes_columns=True),
    Format("quad", "", TEXT, None, text.read_quadrilaterals, takes_columns=True),
    Format("poly", "", TEXT, None, text.read_polygons, takes_columns=True),
]
# fmt: on
FORMATS = {format.name: format for format in _ROWS}
_SYNONYMS = {
    "rectangle": "rect",
    "ltrb": "rect",
    "quadrilateral": "quad",
    "polygon": "poly",
    "xml": "tagset",
    "paddleocr": "paddle",
    "paddleocr3": "paddle3",
    "textocr": "coco_text",
    "lsvt": "art",
    "mlt": "quad",
    "msra_td500": "td500",
}
_NOTHING = re.compile(rb"(?:\xef\xbb\xbf|[][{}`\s]|json|null)*+")
"""How any tool may say that it found no text."""


def named_format(name: str | None) -> Format | None:
    if not name or name == "auto":
        return None
    key = name.lower().replace("-", "_")
    for spelling in key, key.removesuffix("s"):
        if format := FORMATS.get(_SYNONYMS.get(spelling, spelling)):
            return format
    raise unknown_name("format", name, FORMATS)


def format_of(files: Sequence[LabelFile], request: Request) -> Format:
    """By the first file that holds anything."""
    for file in files:
        if _NOTHING.fullmatch(file.data):
            continue
        if request.columns and not request.columns.only_points and text.recognises(file):
            return FORMATS["lines"]
        for format in _ROWS:
            if format.recognises and format.recognises(file):
                return format
        raise _unknown_format(file, request)
    if not (written := [file for file in files if file.first_line()]):
        return FORMATS["lines"]
    if request.role == "truth":
        raise _unknown_format(written[0], request)
    # An empty list of all results, or of each image's.
    return FORMATS["coco" if len(files) == 1 and written[0].first_line().startswith(b"[") else "bbox_2d"]


def _unknown_format(file: LabelFile, request: Request) -> InputError:
    if file.has_keys("truth_digests"):
        return InputError(f"{file}: a run record holds detections, not ground truth; name the file itself")
    if not is_xml(file):
        file.json_values()  # A fault of syntax is the likelier cause.
    suffix = XML[0] if is_xml(file) else JSON[0]
    names = [format.name for format in _ROWS if format.recognises and suffix in format.suffixes]
    others = [name for name in FORMATS if name not in names]
    return InputError(
        f"{file}: not in a format that is known. The {suffix[1:].upper()} formats are {', '.join(names)}; "
        f"the others are {', '.join(others)}. To see why it is not one of them, name that one with "
        f"{option(request.role, 'format', 'NAME')}"
    )
