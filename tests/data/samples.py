"""Small photos and labels for the tests of data sets."""

import io
import json
import pickle

import numpy as np
from PIL import Image

W = '0,0,9,9,"word"'


def photo(seed=0, size=(64, 48), turn=0):
    pixels = np.random.default_rng(seed).integers(0, 255, (9, 12, 3), dtype=np.uint8)
    content = io.BytesIO()
    Image.fromarray(pixels).resize(size).rotate(turn, expand=True).save(content, "JPEG")
    return content.getvalue()


def tagset(name):
    box = '<taggedRectangle x="0" y="0" width="10" height="10"><tag>word</tag></taggedRectangle>'
    return f"<tagset><image><imageName>{name}</imageName>{box}</image></tagset>"


def paddle(*names):
    box = json.dumps([{"transcription": "word", "points": [[0, 0], [9, 0], [9, 9], [0, 9]]}])
    return "".join(f"{name}\t{box}\n" for name in names)


JPEG = photo()
COCO = json.dumps(
    {
        "images": [{"id": 5, "file_name": "a.jpg"}],
        "annotations": [{"image_id": 5, "bbox": [0, 0, 9, 9], "text": "word"}],
    }
)
LABELME = json.dumps(
    {
        "imagePath": "a.jpg",
        "shapes": [{"label": "word", "shape_type": "rectangle", "points": [[0, 0], [9, 9]]}],
    }
)


def assert_one_word(dataset, image_id):
    (sample,) = pickle.loads(pickle.dumps(dataset.samples))
    assert (sample.id, sample.words.texts, sample.words.bounds.tolist()) == (
        image_id,
        ["word"],
        [[0, 0, 9, 9]],
    )
    assert sample.load_image().shape == (48, 64, 3)
