"""Photos that a scored split shares with another."""

import pytest

from harness.data import contamination, load_dataset
from harness.errors import InputError
from tests.data.samples import JPEG, W, photo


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
        ("svt-local:train", "svt-local:train", True),
        ("icdar13:train", "icdar11:train", True),
        ("icdar11:train", "icdar13:train", True),
        ("icdar11:train", "icdar11:test", True),
        ("icdar11:train", "icdar13:test", False),
        ("ICDAR 2013:train", "icdar11:test", True),
        ("Total-Text", "totaltext:test", True),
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


def test_a_card_may_name_a_whole_data_set_as_sharing_its_photos(write):
    card = '[[overlaps]]\nsplit = "test"\nother = "svt"\nnote = "some photos are from SVT"'
    dataset = load_dataset(write("mine", {"dataset.toml": card, "a.jpg": JPEG, "a.txt": W}))
    assert contamination(["svt:train"], dataset.card, "test") == ["trained on svt: some photos are from SVT"]
    with pytest.raises(InputError, match="unknown split 'tset'"):
        load_dataset(write("mine", {"dataset.toml": card.replace("test", "tset")}))
