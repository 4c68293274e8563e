"""Photos with an EXIF orientation."""

import io
import json

import pytest
from PIL import Image

from harness.data import (
    card_names,
    load_card,
    load_dataset,
)
from tests.data.samples import COCO, JPEG, LABELME, W

UPRIGHT, STORED = (64, 48, 3), (48, 64, 3)
FITS_UPRIGHT, FITS_STORED = "0,50,9,60,word", "50,0,60,9,word"


def phone_photo(orientation=6):
    """Stored 64 pixels wide and 48 high."""
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = io.BytesIO()
    Image.open(io.BytesIO(JPEG)).save(content, "JPEG", exif=exif)
    return content.getvalue()


def coco(width, height):
    document = json.loads(COCO)
    document["images"][0] |= {"width": width, "height": height}
    return json.dumps(document)


@pytest.mark.parametrize(
    ("files", "shape"),
    [
        ({"a.txt": FITS_UPRIGHT}, UPRIGHT),
        ({"a.txt": FITS_STORED}, STORED),
        ({"a.txt": FITS_STORED, "dataset.toml": "upright = true"}, UPRIGHT),
        ({"a.txt": FITS_UPRIGHT, "dataset.toml": "upright = false"}, STORED),
        ({"labels.json": coco(48, 64)}, UPRIGHT),
        ({"labels.json": coco(64, 48)}, STORED),
        ({"labels.json": coco(64, 48).replace("[0, 0, 9, 9]", "[0, 50, 9, 9]")}, UPRIGHT),
        ({"a.json": LABELME}, UPRIGHT),
        ({"a.txt": W, "b.jpg": phone_photo(8), "b.txt": FITS_UPRIGHT}, UPRIGHT),
        ({"a.txt": W, "b.jpg": phone_photo(8), "b.txt": FITS_STORED}, STORED),
        ({"a.txt": "", "b.jpg": JPEG, "b.txt": W}, UPRIGHT),
    ],
    ids=lambda value: " ".join(map(str, value)),
)
def test_the_card_or_else_the_labels_decide(write, files, shape):
    dataset = load_dataset(write("mine", {"a.jpg": phone_photo()} | files))
    assert dataset.samples[0].load_image().shape == shape
    assert dataset.image_size("a") == (shape[1], shape[0])


@pytest.mark.parametrize(
    "files",
    [
        {"a.jpg": phone_photo(), "a.txt": W},
        {"a.jpg": phone_photo(), "a.txt": "0,40,9,49,word"},
        {"a.jpg": phone_photo(3), "a.txt": FITS_STORED},
        {"a.jpg": phone_photo(3), "labels.json": coco(64, 48)},
        {"a.jpg": phone_photo(), "a.txt": "0,0.9,0.1,1,word", "dataset.toml": "scale = 1"},
        {
            **dict.fromkeys(["a.jpg", "b.jpg", "c.jpg"], phone_photo()),
            **{"a.txt": W, "b.txt": FITS_UPRIGHT, "c.txt": FITS_STORED},
        },
    ],
    ids=["fits both", "overhangs", "upside down", "size fits both", "relative", "others disagree"],
)
def test_where_they_cannot_the_error_names_the_key(write, cli, detector, files):
    folder = write("mine", files)
    run = cli("run", "--detector", detector, "--dataset", folder, "--workers", 1)
    verified = cli("data", "verify", folder)
    assert (run.status, verified.status) == (2, 1)
    for message in run.err, verified.out:
        assert "a.jpg" in message and "upright = true" in message


def test_a_phone_photo_labelled_upright_scores(write, cli, detector):
    folder = write(
        "mine", {"a.jpg": phone_photo(), "a.txt": "0,0,47,63,word", "b.jpg": JPEG, "b.txt": "0,0,63,47,x"}
    )
    result = cli(
        "run", "--detector", detector, "--dataset", folder, "--workers", 1, "--protocol", "deteval", "--json"
    )
    assert result.json["scores"]["deteval"]["hmean"] == 1


@pytest.mark.parametrize(("upright", "size"), [("true", [48, 64]), ("false", [64, 48])])
def test_relative_coordinates_take_the_size_of_the_photo_as_labelled(write, upright, size):
    card = f'upright = {upright}\nscale = 1000\ncolumns = "y1,x1,y2,x2,text"'
    folder = write("mine", {"a.jpg": phone_photo(), "a.txt": "250,0,500,750,word", "dataset.toml": card})
    width, height = size
    expected = [0, height / 4, width * 3 / 4, height / 2]
    assert load_dataset(folder).truth["a"].bounds[0] == pytest.approx(expected, abs=1)


def test_public_sets_keep_their_stored_pixels(data):
    data("icdar13/Challenge2_Test_Task1_GT", {"gt_img_39.txt": W})
    data("icdar13/Challenge2_Test_Task12_Images", {"img_39.jpg": phone_photo(8)})
    assert load_dataset("icdar13").samples[0].load_image().shape == STORED
    assert all(card.upright is False for card in map(load_card, card_names()) if card.splits)
