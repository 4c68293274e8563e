"""Cards, the public data sets' layouts, and users' own folders."""

import io
import json
import pickle

import numpy as np
import pytest
from PIL import Image

from harness.data import card_names, contamination, load_card, load_dataset, locate, locate_file
from harness.errors import InputError
from harness.support.paths import bundled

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


@pytest.fixture
def data(tmp_path, monkeypatch, write):
    """Writes into the data folder."""
    monkeypatch.setenv("HARNESS_DATA", str(tmp_path))

    def data(name, files):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        return write(name, files)

    return data


def assert_one_word(dataset, image_id):
    (sample,) = pickle.loads(pickle.dumps(dataset.samples))
    assert (sample.id, sample.words.texts, sample.words.bounds.tolist()) == (
        image_id,
        ["word"],
        [[0, 0, 9, 9]],
    )
    assert sample.load_image().shape == (48, 64, 3)


@pytest.mark.parametrize("suffix", ["", ".zip"])
@pytest.mark.parametrize(
    ("name", "split", "image_id", "parts"),
    [
        ("icdar11", "test", "101", {"test-textloc-gt": {"101.jpg": JPEG, "gt_101.txt": W}}),
        ("icdar11", "train", "100", {"train-textloc": {"x/100.jpg": JPEG, "x/gt_100.txt": W}}),
        (
            "icdar13",
            "train",
            "100",
            {
                "Challenge2_Training_Task12_Images": {"100.jpg": JPEG},
                "Challenge2_Training_Task1_GT": {"gt_100.txt": '0 0 9 9 "word"\r\n'},
            },
        ),
        (
            "icdar15",
            "test",
            "img_1",
            {
                "ch4_test_images": {"img_1.jpg": JPEG},
                "Challenge4_Test_Task4_GT": {"gt_img_1.txt": "\ufeff0,0,9,0,9,9,0,9,word\r\n"},
            },
        ),
    ],
)
def test_public_layouts(data, suffix, name, split, image_id, parts):
    for part, files in parts.items():
        data(f"{name}/{part}{suffix}", files)
    assert_one_word(load_dataset(name, split), image_id)


@pytest.mark.parametrize("where", ["svt", "svt/svt.zip"])
def test_svt(data, where):
    files = {"svt1/test.xml": tagset("img/00_01.jpg"), "svt1/train.xml": tagset("img/00_02.jpg")}
    data(where, files | {"svt1/img/00_01.jpg": JPEG, "svt1/img/00_02.jpg": JPEG})
    assert_one_word(load_dataset("svt"), "00_01")
    assert_one_word(load_dataset("svt", "train"), "00_02")


def test_an_incomplete_copy_is_counted_and_labels_need_no_images(data):
    data("icdar13/Challenge2_Test_Task1_GT", {f"gt_img_{n}.txt": W for n in (1, 2, 10)})
    dataset = load_dataset("icdar13")
    assert len(dataset.truth) == 3
    with pytest.raises(InputError, match=r"Put Challenge2_Test_Task12_Images\.zip"):
        len(dataset.samples)
    data("icdar13/Challenge2_Test_Task12_Images", {"img_10.jpg": JPEG, "img_2.jpg": JPEG})
    assert [sample.id for sample in dataset.samples] == ["img_2", "img_10"]
    assert dataset.warnings == ["2 of 233 images are present; missing: img_1", "3 of 233 images have labels"]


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


def test_unlabelled_images_are_reported(write):
    (warning,) = load_dataset(write("mine", {"a.jpg": JPEG, "a.txt": W, "b.jpg": JPEG})).warnings
    assert "no labels: b.jpg" in warning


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


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["icdar31"], "did you mean icdar1"),
        (["icdar13", "tset"], "did you mean test"),
        (["no/such"], "no such folder"),
        (["msrc"], "only a source for training"),
        (["icdar11"], r"Put test-textloc-gt\.zip, zipped or unpacked, in .*icdar11.* Get them from"),
        (
            ["icdar13"],
            "HARNESS_OFFLINE forbids downloads.*Task1_GT.zip.* and Challenge2_Test_Task12_Images.zip",
        ),
    ],
)
def test_unknown_and_absent(arguments, message):
    with pytest.raises(InputError, match=message):
        load_dataset(*arguments)


def test_training_sources(data):
    folder = data("cocostuff", {"images/a.jpg": JPEG})
    with pytest.raises(InputError, match="Put annotations in"):
        locate("cocostuff")
    data("cocostuff", {"annotations/a.png": JPEG})
    assert locate("cocostuff") == folder
    masks = data("icdar13/Challenge2_Training_Task2_GT.zip", {"100_GT.txt": ""})
    assert locate_file("icdar13", masks.name) == masks


def test_cards_are_complete_and_never_python():
    for card in map(load_card, card_names()):
        assert card.title and card.licence and (card.splits or card.needs)
        assert all(archive.checksum for archive in card.archives if archive.url)
    assert not list(bundled("datasets").rglob("*.py"))
    assert load_card("demo").synthetic


@pytest.mark.parametrize(
    ("trained", "scored", "marked"),
    [
        ("icdar13:train", "icdar13:test", False),
        ("icdar13:train", "icdar13:train", True),
        ("icdar13:train", "icdar11:test", True),
        ("icdar11:test", "icdar13:test", True),
        ("icdar03", "icdar13:test", True),
        ("icdar13:train", "svt:test", False),
        ("svt:train", "svt-local:train", True),
        ("mine:test", "mine:test", True),
    ],
)
def test_contamination(trained, scored, marked):
    assert bool(contamination([trained, "synthetic"], *scored.split(":"))) == marked


def test_overlap_finds_resized_and_turned_copies(write, cli):
    def folder(name, photos):
        labels = {f"{stem}.txt": W for stem in photos}
        return write(name, labels | {f"{stem}.jpg": content for stem, content in photos.items()})

    first = folder("first", {f"a{seed}": photo(seed, (320, 240)) for seed in range(4)} | {"again": photo(3)})
    second = folder("second", {"small": photo(1, (100, 75)), "turned": photo(2, turn=90), "other": photo(9)})

    def pairs(*sets):
        found = cli("data", "overlap", *sets, "--json").json["pairs"]
        return [(pair["first"], pair["second"]) for pair in found]

    assert pairs(first, f"{second}:test") == [("a1", "small"), ("a2", "turned")]
    assert pairs(first, first) == [("a3", "again")]


def test_list_and_verify(data, cli):
    folder = data("icdar11/test-textloc-gt", {"1.jpg": JPEG, "gt_1.txt": W})
    states = cli("data", "list", "--json").json["datasets"]
    assert states["icdar11"] == {"test": "1 of 255 images", "train": "absent"}
    assert "1 of 255 images" in cli("data", "list").out
    assert [cli("data", "verify", name).status for name in ("icdar11", "svt", folder)] == [1, 2, 0]
    (folder / "1.jpg").write_bytes(JPEG[:-200])
    result = cli("data", "verify", folder)
    assert result.status == 1 and "1.jpg: damaged image" in result.out


@pytest.mark.parametrize(
    ("name", "split", "labelled", "words"),
    [("icdar13", "test", 233, 1095), ("icdar13", "train", 229, 849), ("svt", "test", 249, 647)],
)
def test_real_labels(real_data, name, split, labelled, words):
    dataset = load_dataset(name, split)
    assert (len(dataset.truth), len(dataset.truth.boxes), dataset.labels.warnings) == (labelled, words, [])


def test_a_split_whose_images_are_absent_from_a_shared_folder_says_what_to_get(write, monkeypatch):
    labels = "<tagset><image><imageName>img/01.jpg</imageName><taggedRectangles/></image></tagset>"
    monkeypatch.setenv(
        "HARNESS_DATA", str(write("data", {"svt/svt1/test.xml": labels, "svt/svt1/img/02.jpg": JPEG}))
    )
    with pytest.raises(InputError, match=r"found 02\.jpg.*Put svt\.zip"):
        _ = load_dataset("svt").samples
