"""Works out the splits of a user's own folder or zip from what it holds."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.data.cards import LOCAL, Card, Split, card_names, read_card
from harness.errors import InputError, unknown_name
from harness.formats.files import Source
from harness.formats.names import IMAGE_SUFFIXES, id_of_label_file, ids_of_images, some
from harness.formats.read import may_hold_boxes

CARD_FILE = "dataset.toml"
_MOST_SPLIT_FILES = 6
_SPLIT = re.compile(r"(?<![a-z])(test|val|train)(?:ing|id|idation)?(?![a-z])")
_LABEL_FOLDER = re.compile(r"(?<![a-z])(gts?|labels?|ann|annotations?|truth|groundtruth)(?![a-z])")
_OUTPUT_FOLDER = re.compile(r"(?:^|/)(results?|overlays|detections|predictions|preds?|masks|crop_img)/", re.I)


def own_card(path: str | Path) -> Card:
    if not path or not (folder := Path(path).expanduser()).exists():
        if Path(path).name != str(path):
            raise InputError(f"{path}: no such folder")
        raise unknown_name("data set or folder", str(path), card_names())
    name = folder.resolve().name.removesuffix(".zip")
    card = read_card(folder / CARD_FILE, name) if (folder / CARD_FILE).is_file() else Card(name)
    if card.name in card_names():
        # Runs on it must not be ranked with those on the public data set.
        card = replace(card, name=card.name + LOCAL)
    return card if card.splits else replace(card, splits=_find_splits(folder))


def find_own(path: str | Path, part: str) -> Source:
    folder = Path(path).expanduser().absolute()
    if not folder.is_dir():
        return Source(folder, part)
    zipped = folder / f"{part}.zip"
    return Source(zipped if not (folder / part).exists() and zipped.exists() else folder / part)


def photos(names: Sequence[str]) -> list[str]:
    return _without_outputs([name for name in names if name.lower().endswith(IMAGE_SUFFIXES)])


def _find_splits(folder: Path) -> dict[str, Split]:
    if not folder.is_dir() and not Source(folder).zipped:
        raise InputError(f"{folder}: a data set is a folder or a zip that holds images and their labels")
    names = everything = Source(folder).names()
    if folder.is_dir() and not (any(map(may_hold_boxes, names)) and photos(names)):
        zips = [name for name in names if name.lower().endswith(".zip")]
        names = names + [f"{name}/{inner}" for name in zips for inner in Source(folder / name).names()]
    images = photos(names)
    labels = _without_outputs(list(filter(may_hold_boxes, names)))
    stems = set(ids_of_images(images))
    labels = [name for name in labels if _called_labels(name, stems)] or labels
    if not labels:
        holds = f"it holds {some(everything)}" if everything else "it is empty"
        raise InputError(f"{folder}: no label file (.txt, .xml or .json); {holds}")

    # A split is named by a folder, or by a file of its own: `test/`, `ch4_test_gt/`, `train.xml`.
    by_split: dict[str, list[str]] = {}
    for name in labels:
        whole_set = len(labels) <= _MOST_SPLIT_FILES and id_of_label_file(name) not in stems
        by_split.setdefault(_split_of(name if whole_set else _parent(name)), []).append(name)
    strays = [name for name in by_split.get("", ()) if id_of_label_file(name) in stems]
    if strays and by_split.keys() == {"train", ""}:
        raise InputError(
            f"{folder}: {by_split['train'][0]} looks like a training split, and {strays[0]} is in no split; "
            f"name one sub-folder as the data set, or list the splits in {CARD_FILE}"
        )
    splits: dict[str, Split] = {}
    for split in ("test", "val", "train", ""):
        if (files := by_split.get(split)) and (split or not splits):
            own_images = [name for name in images if split and _split_of(_parent(name)) == split]
            labels_path = files[0] if len(files) == 1 else _common_folder(files)
            splits[split or "test"] = Split(_common_folder(own_images or images), _up_to_zip(labels_path))
    return splits


def _called_labels(name: str, images: set[str]) -> bool:
    """`label_3.txt` beside `label_3.jpg` is only named after its photo."""
    own_name = Path(name).stem in images
    return bool(_LABEL_FOLDER.search((_parent(name) if own_name else name).lower()))


def _without_outputs(names: list[str]) -> list[str]:
    return [name for name in names if not _OUTPUT_FOLDER.search(name)] or names


def _parent(name: str) -> str:
    return name.rpartition("/")[0]


def _split_of(path: str) -> str:
    found = _SPLIT.findall(path.lower())
    return found[-1] if found else ""


def _common_folder(names: Sequence[str]) -> str:
    levels = zip(*(parent.split("/") for parent in set(map(_parent, names))), strict=False)
    shared = []
    for level in levels:
        if len(set(level)) > 1:
            break
        shared.append(level[0])
    return _up_to_zip("/".join(shared))


def _up_to_zip(path: str) -> str:
    return re.sub(r"(?i)(?<=\.zip)/.*", "", path)
