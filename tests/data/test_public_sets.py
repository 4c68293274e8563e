"""The public data sets: their cards, and their official layouts."""

import re
from pathlib import Path

import pytest

from harness.data import card_names, is_installed, load_card, load_dataset, locate, locate_file, recognise
from harness.data.folder import own_card
from harness.errors import InputError
from harness.support.paths import bundled
from tests.data.samples import JPEG, W, assert_one_word, photo, tagset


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


@pytest.mark.parametrize(
    ("name", "split", "labelled", "counted"),
    [
        ("totaltext", "test", 300, 2215),
        ("msra_td500", "test", 200, 582),
        ("icdar15", "train", 1000, 4468),
        ("mlt17", "train", 7200, 68818),
    ],
)
def test_real_labels_with_dont_care_words(real_data, name, split, labelled, counted):
    if not is_installed(name, split):
        pytest.skip(f"needs {name} in HARNESS_DATA")
    truth = load_dataset(name, split).truth
    assert (len(truth), (~truth.boxes.ignore).sum()) == (labelled, counted)


def test_a_split_whose_images_are_absent_from_a_shared_folder_says_what_to_get(write, monkeypatch):
    labels = "<tagset><image><imageName>img/01.jpg</imageName><taggedRectangles/></image></tagset>"
    monkeypatch.setenv(
        "HARNESS_DATA", str(write("data", {"svt/svt1/test.xml": labels, "svt/svt1/img/02.jpg": JPEG}))
    )
    with pytest.raises(InputError, match=r"found 02\.jpg.*Put svt\.zip"):
        _ = load_dataset("svt").samples


QUAD = "0,0,9,0,9,9,0,9"
CURVE = "0,0,1,0,2,0,4,0,6,0,8,0,9,0,9,9,8,9,6,9,4,9,2,9,1,9,0,9"
TOTALTEXT = "x: [[0 9 9 0]], y: [[0 0 9 9]], ornt: [u'h'], transcriptions: [u'word']"
CTW_XML = (
    '<Annotations><image file="0001.jpg"><box height="9" width="9" top="0" left="0">'
    f"<label>word</label><segs>{CURVE}</segs></box></image></Annotations>"
)
DOWNLOADS = {
    "totaltext": {
        "totaltext": {"Images/Test/img1.jpg": JPEG, "Images/Train/img11.JPG": JPEG},
        "txt_format": {"Test/poly_gt_img1.txt": TOTALTEXT, "Train/poly_gt_img11.txt": TOTALTEXT},
    },
    "ctw1500": {
        "test_images": {"test_images/1001.jpg": JPEG},
        "test_labels": {"0001001.txt": f"{CURVE},####word"},
        "train_images": {"train_images/0001.jpg": JPEG},
        "train_labels": {"ctw1500_train_labels/0001.xml": CTW_XML},
    },
    "mlt17": {
        "ch8_validation_images": {"img_1.jpg": JPEG},
        "ch8_validation_localization_transcription_gt_v2": {"gt_img_1.txt": f"{QUAD},Latin,word"},
        "ch8_training_images_2": {"img_1001.png": JPEG},
        "ch8_training_localization_transcription_gt_v2": {"gt_img_1001.txt": f"{QUAD},Latin,word"},
    },
}


@pytest.mark.parametrize("suffix", ["", ".zip"])
@pytest.mark.parametrize(
    ("name", "split", "image_id"),
    [
        ("totaltext", "test", "img1"),
        ("totaltext", "train", "img11"),
        ("ctw1500", "test", "0001001"),
        ("ctw1500", "train", "0001"),
        ("mlt17", "val", "img_1"),
        ("mlt17", "train", "img_1001"),
    ],
)
def test_official_downloads(data, suffix, name, split, image_id):
    assert not is_installed(name, split)
    for archive, files in DOWNLOADS[name].items():
        data(f"{name}/{archive}{suffix}", files)
    assert is_installed(name, split)
    assert_one_word(load_dataset(name, split), image_id)


def test_the_images_of_a_split_may_come_in_several_archives(data):
    data("mlt17/ch8_training_images_1.zip", {"img_1.jpg": photo(1)})
    data("mlt17/ch8_training_images_8", {"img_7001.jpg": photo(2)})
    labels = {f"gt_img_{number}.txt": f"{QUAD},Latin,word" for number in (1, 2001, 7001)}
    data("mlt17/ch8_training_localization_transcription_gt_v2.zip", labels)
    assert [sample.read_bytes() for sample in load_dataset("mlt17", "train").samples] == [photo(1), photo(2)]


@pytest.mark.parametrize("where", ["msra_td500", "msra_td500/MSRA-TD500.zip"])
def test_msra_td500(data, where):
    lines = "0 0 10 20 30 10 1.5707963\r\n1 1 0 0 9 9 0\r\n"
    data(where, {"MSRA-TD500/test/IMG_0059.JPG": JPEG, "MSRA-TD500/test/IMG_0059.gt": lines})
    (sample,) = load_dataset("msra_td500").samples
    assert sample.words.ignore.tolist() == [False, True]
    assert sample.words.bounds[0] == pytest.approx([20, 10, 30, 40], abs=1)


def digests(words):
    return {image_id: boxes.digest() for image_id, boxes in words.items()}


def test_labels_are_recognised_by_their_digests(data, write):
    data("icdar15/Challenge4_Test_Task4_GT", {"gt_img_1.txt": "damaged"})
    data("icdar13/Challenge2_Test_Task1_GT", {"gt_img_1.txt": "1,1,9,9,other", "gt_img_2.txt": ""})
    data(
        "icdar15/ch4_training_localization_transcription_gt",
        {"gt_img_1.txt": f"{QUAD},word", "gt_img_2.txt": ""},
    )
    known = digests(load_dataset("icdar15", "train").truth)
    for labels in known, {"img_1": known["img_1"]}:
        dataset = recognise(labels)
        assert (dataset.name, dataset.split) == ("icdar15", "train")
    assert recognise(known | {"img_2": known["img_1"]}) is None
    assert recognise({"img_2": known["img_2"]}) is None, "an image without words could be anyone's"

    folder = write("mine", {"a.jpg": JPEG, "a.txt": W})
    own = digests(load_dataset(folder).truth)
    assert recognise(own) is None
    assert recognise(own, [folder]).name == "mine"


def test_the_manual_lists_every_data_set_and_its_card_is_valid(write):
    manual = (Path(__file__).parents[2] / "docs/datasets.md").read_text("utf-8")
    for card in map(load_card, card_names()):
        (row,) = [
            line
            for line in manual.splitlines()
            if line.startswith("| `") and f"`{card.name}`" in line.split("|")[1]
        ]
        assert all(f"`{name}` ({split.expected:,})" in row for name, split in card.splits.items())
    examples = re.findall(r"```toml\n(.*?)```", manual, re.S)
    card = own_card(write("mine", {"dataset.toml": "\n".join(examples)}))
    assert (card.name, card.overlaps[0].split) == ("signs", "night")
