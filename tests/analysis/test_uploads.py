import csv

import pytest

from harness.analysis import uploads
from harness.analysis.uploads import Upload
from harness.boxes import Boxes
from harness.data import load_dataset
from harness.errors import InputError


@pytest.fixture(scope="module")
def demo():
    return load_dataset("demo")


def test_one_result_file_keeps_the_name_of_its_image_which_is_no_path(demo, tmp_path):
    target = tmp_path / "res_img_2.txt"
    evaluation = uploads.evaluate_upload(demo, Upload(str(target), b"1,1,9,9"))
    assert len(evaluation.submission.found.boxes["img_2"]) == 1
    assert not target.exists()
    assert evaluation.warnings and not any("tmp" in warning for warning in evaluation.warnings)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("res_img_1.txt", b"", "^res_img_1.txt: the file is empty"),
        ("res_img_1.txt", b"1,2,x", "^res_img_1.txt, line 1"),
        ("r.zip", bytes(2**20 + 1), "^r.zip.*over the limit"),
        ("r.pdf", b"%PDF-1.7\n\x00\xff", "^r.pdf"),
        ("..", b"1,1,9,9", "cannot keep a file of this name"),
    ],
    ids=["empty", "malformed", "large", "other type", "no name"],
)
def test_a_refusal_names_the_file_and_the_cause(demo, monkeypatch, name, content, message):
    monkeypatch.setattr(uploads, "MAX_UPLOAD_MB", 1)
    with pytest.raises(InputError, match=message):
        uploads.evaluate_upload(demo, Upload(name, content))


def test_a_photos_coordinates_keep_text_as_text(demo):
    class Reader:
        def detect(self, image):
            return Boxes.from_rectangles([[1, 2, 30, 14]], [0.5], ["=1+1"])

    found = uploads.detect_in(Upload("a.jpg", demo.samples[0].read_bytes()), "reader", lambda name: Reader())
    (row,) = csv.DictReader(found.as_csv().splitlines())
    assert list(row.values()) == ["1.0", "2.0", "30.0", "14.0", "1 2 30 2 30 14 1 14", "0.5", "'=1+1"]
