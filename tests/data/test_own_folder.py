"""Users' own folders: their layouts, cards, tags, and images without labels."""

import json
import pickle

import pytest

from harness.data import load_dataset
from harness.errors import InputError
from harness.formats import ReadOptions
from tests.data.samples import COCO, JPEG, LABELME, W, assert_one_word, paddle, tagset


@pytest.mark.parametrize("name", ["mine", "mine.zip"])
@pytest.mark.parametrize(
    "files",
    [
        {"a.jpg": JPEG, "a.txt": W, "README.txt": "Hello", "overlays/a.jpg": JPEG, "results/run.json": "{}"},
        {"images/a.JPG": JPEG, "labels/gt_a.txt": W, "list.txt": "a.JPG", "masks/a.png": JPEG},
        {"top/img/a.jpg": JPEG, "top/gt/a.jpg.txt": W},
        {"a.jpg": JPEG, "gt_a.txt": W, "res_a.txt": "1,1,5,5"},
        {"imgs/a.jpg": JPEG, "annotations/instances.json": COCO},
        {"a.jpg": JPEG, "_annotations.coco.json": COCO},
        {"a.jpg": JPEG, "Label.txt": paddle("mine/a.jpg"), "fileState.txt": "mine/a.jpg\t1"},
        {"x/a.jpg": JPEG, "y/a.jpg": b"", "words.xml": tagset("x/a.jpg")},
    ],
    ids=lambda files: " ".join(files),
)
def test_own_folder(write, name, files):
    dataset = load_dataset(write(name, files))
    assert (dataset.name, dataset.split) == ("mine", "test")
    assert_one_word(dataset, "a")


@pytest.mark.parametrize(
    "files",
    [
        {"test/a.jpg": JPEG, "test/a.txt": W, "train/a.jpg": b"", "train/a.txt": ""},
        {
            "images/val/a.jpg": JPEG,
            "labels/val/a.txt": W,
            "images/train/a.jpg": b"",
            "labels/train/a.txt": "",
        },
        {
            "test_images/a.jpg": JPEG,
            "test_gts/a.jpg.txt": W,
            "train_images/a.jpg": b"",
            "train_gts/a.jpg.txt": "",
        },
        {
            "img/a.jpg": JPEG,
            "img/b.jpg": b"",
            "test.txt": paddle("img/a.jpg"),
            "train.txt": paddle("img/b.jpg"),
        },
        {"img/a.jpg": JPEG, "img/b.jpg": b"", "test.xml": tagset("a.jpg"), "train.xml": tagset("b.jpg")},
    ],
    ids=lambda files: " ".join(files),
)
def test_own_splits_default_to_the_held_out_one(write, files):
    folder = write("mine", files)
    assert_one_word(load_dataset(folder), "a")
    assert [sample.read_bytes() for sample in load_dataset(folder, "train").samples] == [b""]


def test_own_folder_of_two_zips(data):
    data("mine/images.zip", {"a.jpg": JPEG})
    assert_one_word(load_dataset(data("mine/gt.zip", {"gt/gt_a.txt": W}).parent), "a")


def test_own_card(write):
    card = 'name = "signs"\nprotocol = "deteval"\n[splits.night]\nimages = "x"\nlabels = "y"'
    dataset = load_dataset(write("mine", {"dataset.toml": card, "x/a.jpg": JPEG, "y/a.txt": W}))
    assert (dataset.name, dataset.split, dataset.card.protocol) == ("signs", "night", "deteval")
    assert_one_word(dataset, "a")


def test_own_folder_never_passes_for_a_public_set(write):
    assert load_dataset(write("svt", {"a.jpg": JPEG, "a.txt": W})).name == "svt-local"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.jpg": JPEG}, "no label file"),
        ({"a.jpg": JPEG, "b.txt": W}, "no image matches the labels: found a.jpg.*; expected b"),
        ({"a.jpg": JPEG, "a.png": JPEG, "a.txt": W}, "two images for the labels of a"),
        ({"b.jpg": JPEG, "Label.txt": paddle("../outside.jpg")}, "no image matches"),
        ({"dataset.toml": "protcol = 'iou'"}, "did you mean protocol"),
        ({"dataset.toml": "upright = 'no'"}, "upright: Input should be a valid boolean"),
        ({"dataset.toml": "[splits.test]\nimages = 'x'"}, "splits test labels: Field required"),
        ({"dataset.toml": "splits = 3"}, "splits: Input should be a valid dictionary"),
    ],
)
def test_own_folder_errors(write, tmp_path, files, message):
    (tmp_path / "outside.jpg").write_bytes(JPEG)
    with pytest.raises(InputError, match=message):
        len(load_dataset(write("mine", files)).samples)


@pytest.mark.parametrize("top", ["", "signs/"])
def test_a_card_in_a_zip_is_read(write, top):
    card = 'protocol = "deteval"\n[splits.night]\nimages = "."\nlabels = "y"'
    files = {"dataset.toml": card, "a.jpg": JPEG, "y/a.txt": W}
    dataset = load_dataset(write("mine.zip", {top + name: content for name, content in files.items()}))
    assert (dataset.split, dataset.card.protocol) == ("night", "deteval")
    assert_one_word(dataset, "a")


def test_a_folder_called_like_an_absent_public_set_is_not_passed_over(write, monkeypatch):
    monkeypatch.chdir(write("totaltext", {"a.jpg": JPEG, "a.txt": W}).parent)
    with pytest.raises(InputError, match=r"write \./totaltext for the folder"):
        load_dataset("totaltext")
    assert_one_word(load_dataset("./totaltext"), "a")


PARTLY_LABELLED = {
    "images/a.jpg": JPEG,
    "images/b.jpg": JPEG,
    "images/c.jpg": JPEG,
    "labels/a.txt": "0,0,63,47,x",
}
NO_TEXT = {"dataset.toml": 'unlabelled_images = "no_text"'}


def test_images_without_labels_count_as_absent(write, cli, detector):
    folder = write("mine", PARTLY_LABELLED)
    (warning,) = load_dataset(folder).warnings
    assert "1 of 3 images have labels; no labels: b.jpg, c.jpg" in warning
    assert 'unlabelled_images = "no_text"' in warning
    assert "1 of 3 images" in cli("run", "--detector", detector, "--dataset", folder, "--workers", 1).out
    results = write("found", {"a.txt": "0,0,63,47"})
    assert "1 of 3 images" in cli("evaluate", "--dataset", folder, "--detections", results).out
    verified = cli("data", "verify", folder)
    assert verified.status == 1 and "1 of 3 images" in verified.out


def test_a_card_can_say_that_they_hold_no_text(write, cli, detector):
    folder = write("mine", PARTLY_LABELLED | NO_TEXT)
    result = cli("run", "--detector", detector, "--dataset", folder, "--workers", 1, "--json").json
    assert (result["images"], result["expected"]) == (3, 3)
    assert result["scores"]["iou"]["precision"] == pytest.approx(1 / 3)
    assert load_dataset(folder).warnings == []


def test_an_image_without_text_may_repeat_the_name_of_a_labelled_one(write):
    files = {"x/a.jpg": JPEG, "y/a.jpg": JPEG, "words.xml": tagset("x/a.jpg")}
    samples = load_dataset(write("mine", files | NO_TEXT)).samples
    assert [(sample.file, len(sample.words)) for sample in samples] == [("x/a.jpg", 1), ("y/a.jpg", 0)]


def test_the_images_of_another_split_are_not_absent_ones(write):
    files = {"img/a.jpg": JPEG, "img/b.jpg": JPEG, "test.xml": tagset("a.jpg"), "train.xml": tagset("b.jpg")}
    assert load_dataset(write("mine", files)).expected == 1
    assert load_dataset(write("mine", {"img/c.jpg": JPEG})).expected == 2
    with pytest.raises(
        InputError, match=r"c\.jpg has no labels, and could belong to the split test or train"
    ):
        load_dataset(write("mine", NO_TEXT))


def test_tags_match_ids_and_paths(write):
    card = '[tags]\nnight = ["night/*"]\nblurred = ["b", "img/day/c.*"]'
    images = {"img/night/a.jpg": JPEG, "img/night/b.jpg": JPEG, "img/day/c.jpg": JPEG, "img/day/d.jpg": JPEG}
    labels = {f"gt/{name}.txt": W for name in "abcd"}
    dataset = load_dataset(write("mine", {"dataset.toml": card} | images | labels))
    assert dataset.tags == {"a": ["night"], "b": ["night", "blurred"], "c": ["blurred"]}


@pytest.mark.parametrize("name", ["mine", "mine.zip"])
def test_image_sizes(write, name):
    dataset = load_dataset(
        write(name, {"a.jpg": JPEG, "a.txt": W, "b.jpg": b"damaged", "b.txt": W, "c.txt": W})
    )
    assert list(map(dataset.image_size, "abc")) == [(64, 48), None, None]


@pytest.mark.parametrize("changed", ["labels/a.txt", "labels/b.txt", "images/b.jpg", "dataset.toml"])
def test_the_stamp_changes_with_the_files(write, changed):
    dataset = load_dataset(write("mine", PARTLY_LABELLED))
    before = dataset.stamp()
    write("mine", {"notes.md": "No part of the data"})
    assert dataset.stamp() == before
    write("mine", {changed: "other"})
    assert dataset.stamp() != before


@pytest.mark.parametrize("name", ["mine", "mine.zip"])
@pytest.mark.parametrize(
    "layout",
    [
        ("images/val/a.jpg", "labels/val/a.txt", "images/train/b.jpg", "labels/train/b.txt"),
        ("valid/images/a.jpg", "valid/labels/a.txt", "train/images/b.jpg", "train/labels/b.txt"),
    ],
)
def test_yolo_labels_take_their_sizes_from_the_images(write, name, layout):
    files = dict(zip(layout, [JPEG, "0 0.5 0.25 0.5 0.25"] * 2, strict=True))
    extras = {"data.yaml": "names: [text]", "classes.txt": "text", "README.roboflow.txt": "Exported"}
    dataset = pickle.loads(pickle.dumps(load_dataset(write(name, files | extras))))
    assert (dataset.split, dataset.expected) == ("val", 1)
    assert dataset.truth["a"].bounds[0] == pytest.approx([16, 6, 48, 18], abs=1)


def test_a_split_overrides_its_card_and_a_caller_overrides_both(write):
    card = 'columns = "x,y,w,h"\n[splits.test]\nimages = "."\nlabels = "."\n'
    folder = write("mine", {"dataset.toml": card, "a.jpg": JPEG, "a.txt": "1,2,30,40"})

    def far_corner(**options):
        return load_dataset(folder, options=ReadOptions(**options)).truth["a"].bounds[0, 2:]

    assert far_corner() == pytest.approx([31, 42], abs=1)
    write("mine", {"dataset.toml": card + 'columns = "y1,x1,y2,x2"'})
    assert far_corner().tolist() == [40, 30]
    assert far_corner(columns="x1,y1,x2,y2").tolist() == [30, 40]


@pytest.mark.parametrize(
    "files",
    [
        {"test/a.JPG": JPEG, "test/a.gt": "0 0 1 1 20 9 0.1"},
        {"a.jpg": JPEG, "a.json": LABELME, "b.jpg": JPEG, "b.json": LABELME.replace("a.jpg", "b.jpg")},
        {
            "obj_train_data/a.jpg": JPEG,
            "obj_train_data/a.txt": "0 0.5 0.5 0.2 0.2",
            "train.txt": "data/obj_train_data/a.jpg",
            "obj.names": "text",
        },
        {
            "images/a.jpg": JPEG,
            "labels/a.txt": "0 0.5 0.5 0.2 0.2",
            "classes.txt": "text",
            "notes.json": "{}",
        },
        {
            "train/a.jpg": JPEG,
            "train/_annotations.coco.json": COCO,
            "test/a.jpg": JPEG,
            "test/_annotations.coco.json": COCO,
        },
    ],
    ids=["MSRA-TD500", "LabelMe", "CVAT's YOLO", "Label Studio's YOLO", "Roboflow's COCO"],
)
def test_the_exports_of_labelling_tools_need_no_card(write, files):
    dataset = load_dataset(write("mine", files))
    assert (dataset.samples[0].id, len(dataset.samples[0].words), dataset.warnings) == ("a", 1, [])


def labelled_at(width, height, box):
    image = {"id": 5, "file_name": "a.jpg", "width": width, "height": height}
    labels = {"images": [image], "annotations": [{"image_id": 5, "bbox": box}]}
    return {"a.jpg": JPEG, "labels.json": json.dumps(labels)}


@pytest.mark.parametrize(
    ("width", "height", "box"),
    [
        (256, 192, [0, 0, 40, 40]),
        (32, 24, [0, 0, 20, 20]),
        (640, 640, [0, 0, 300, 300]),
        (48, 64, [0, 0, 40, 60]),
    ],
)
def test_a_photo_that_was_resized_after_labelling_is_refused(write, width, height, box):
    with pytest.raises(InputError, match=f"is 64x48 pixels, but was labelled at {width}x{height}"):
        len(load_dataset(write("mine", labelled_at(width, height, box))).samples)


@pytest.mark.parametrize(("width", "height"), [(64, 48), (48, 64), (32, 24), (640, 640), (0, 0)])
def test_a_stated_size_that_the_boxes_do_not_bear_out_is_no_fault(write, width, height):
    (sample,) = load_dataset(write("mine", labelled_at(width, height, [0, 0, 40, 40]))).samples
    assert sample.words.bounds.tolist() == [[0, 0, 40, 40]]


def test_a_card_can_say_how_the_photos_were_resized(write):
    dataset = load_dataset(
        write("mine", labelled_at(256, 192, [0, 0, 40, 40]) | {"dataset.toml": 'scale = "4x"'})
    )
    assert (dataset.samples[0].words.bounds.tolist(), dataset.image_size("a")) == ([[0, 0, 10, 10]], (64, 48))
