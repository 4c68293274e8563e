"""A user's own folder or zip: its card, and the splits that its files form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from harness.data.cards import LOCAL, Card, Split, card_names
from harness.data.location import is_present
from harness.errors import InputError, unknown_name
from harness.formats.files import Source
from harness.formats.names import IMAGE_SUFFIXES, base_name, id_of_label_file, ids_of_images, some
from harness.formats.read import may_hold_boxes
from harness.support.toml_files import parse_tables, read_tables

CARD_FILE = "dataset.toml"
_MOST_SPLIT_FILES = 6
_SPLIT = re.compile(r"(?<![a-z])(test|val|train)(?:ing|id|idation)?(?![a-z])")
_LABEL_FOLDER = re.compile(r"(?<![a-z])(gts?|labels?|ann|annotations?|truth|groundtruth)(?![a-z])")
_OUTPUT_FOLDER = re.compile(r"(?:^|/)(results?|overlays|detections|predictions|preds?|masks|crop_img)/", re.I)


@dataclass(frozen=True)
class OwnFolder:
    """A user's folder or zip. It has the methods of `PublicCopy`."""

    path: Path

    def find(self, parts: Sequence[str]) -> list[Source]:
        return [source for source in self.require(parts) if source.path.exists()]

    def require(self, parts: Sequence[str], companions: Sequence[str] = ()) -> list[Source]:
        """An absent part raises when it is read."""
        return list(map(self._source, parts))

    def missing(self, parts: Sequence[str], cause: str) -> InputError:
        return InputError(cause)

    def _source(self, part: str) -> Source:
        if not self.path.is_dir():
            return Source(self.path, part)
        zipped = self.path / f"{part}.zip"
        return Source(zipped if zipped.exists() and not (self.path / part).exists() else self.path / part)


def own_card(path: str | Path) -> Card:
    """The folder's card, with whatever it leaves out worked out from the files."""
    if not path or not (folder := Path(path).expanduser()).exists():
        if Path(path).name != str(path):
            raise InputError(f"{path}: no such folder")
        raise unknown_name("data set or folder", str(path), card_names())
    name = folder.resolve().name.removesuffix(".zip")
    card = _read_card(folder, name)
    if card.name in card_names():
        # Runs on it must not be ranked with those on the public data set.
        card = card.model_copy(update={"name": card.name + LOCAL})
    if not card.splits:
        card = card.model_copy(update={"splits": _find_splits(folder)})
    for overlap in card.overlaps:
        if overlap.split not in card.splits:
            cause = unknown_name("split", overlap.split, card.splits)
            raise InputError(f"{folder / CARD_FILE}: overlaps: {cause}")
    return card


def refuse_hidden_folder(card: Card) -> None:
    """A user who names a folder of photos must not get a download of the public set of that name."""
    folder = Path(card.name)
    if folder.is_dir() and not is_present(card) and image_names(Source(folder).names()):
        raise InputError(
            f"{card.name} is both a folder here and a public data set that is not installed: write "
            f"./{card.name} for the folder, or first run `python -m harness data download {card.name}`"
        )


def image_names(names: Sequence[str]) -> list[str]:
    return _without_outputs([name for name in names if name.lower().endswith(IMAGE_SUFFIXES)])


def _read_card(folder: Path, name: str) -> Card:
    source = Source(folder)
    if folder.is_dir():
        path = folder / CARD_FILE
        return read_tables(path, Card, name=name) if path.is_file() else Card.model_construct(name=name)
    cards = [entry for entry in source.names() if base_name(entry) == CARD_FILE] if source.zipped else []
    if len(cards) > 1:
        raise InputError(f"{folder}: holds several cards ({some(cards)}); zip each data set on its own")
    if not cards:
        return Card.model_construct(name=name)
    card = parse_tables(source.read(cards)[0], source.describe(cards[0]), Card, name=name)
    # A zip of a folder has that folder at its top.
    top = cards[0].removesuffix(CARD_FILE)
    splits = {}
    for split, paths in card.splits.items():
        images = [_within(top, part) for part in paths.image_folders]
        splits[split] = paths.model_copy(update={"images": images, "labels": _within(top, paths.labels)})
    return card.model_copy(update={"splits": splits})


def _within(folder: str, part: str) -> str:
    return "/".join(PurePosixPath(folder, part).parts)


def _find_splits(folder: Path) -> dict[str, Split]:
    if not folder.is_dir() and not Source(folder).zipped:
        raise InputError(f"{folder}: a data set is a folder or a zip that holds images and their labels")
    names = everything = Source(folder).names()
    if folder.is_dir() and not (any(map(may_hold_boxes, names)) and image_names(names)):
        zips = [name for name in names if name.lower().endswith(".zip")]
        names = names + [f"{name}/{inner}" for name in zips for inner in Source(folder / name).names()]
    images = image_names(names)
    labels = _without_outputs(list(filter(may_hold_boxes, names)))
    stems = set(ids_of_images(images))
    labels = [name for name in labels if _called_labels(name, stems)] or labels
    if not labels:
        holds = f"it holds {some(everything)}" if everything else "it is empty"
        raise InputError(f"{folder}: no label file; {holds}")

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
            splits[split or "test"] = Split(
                images=_common_folder(own_images or images), labels=_up_to_zip(labels_path)
            )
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
