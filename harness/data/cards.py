"""Data set cards: the TOML files in datasets/, or a `dataset.toml` in a user's folder."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from harness.errors import InputError, unknown_name
from harness.support.paths import bundled

T = TypeVar("T")

LOCAL = "-local"
"""Ends the name of a user's folder that is called like a public data set."""


@dataclass(frozen=True)
class Split:
    """Paths are relative to the data set's folder; a folder may also be a zip of that name."""

    images: str
    labels: str
    expected: int = 0
    """Images in a complete copy; 0 if the labels say."""
    format: str = ""


@dataclass(frozen=True)
class Archive:
    name: str
    url: str = ""
    checksum: str = ""
    """`md5:...` or `sha256:...`."""
    holds: Sequence[str] = ()
    """Its top folders, if the splits' paths start with them."""


@dataclass(frozen=True)
class Overlap:
    """`split` shares photos with `other`, which is `dataset:split`."""

    split: str
    other: str
    note: str


@dataclass(frozen=True)
class Card:
    name: str
    title: str = ""
    protocol: str = "iou"
    """The default."""
    licence: str = ""
    citation: str = ""
    source: str = ""
    """Where to ask for the files."""
    note: str = ""
    synthetic: bool = False
    bundled: bool = False
    upright: bool = False
    """The labels are on the image turned as its EXIF orientation says, not on its stored pixels."""
    precision_is_lower_bound: bool = False
    needs: Sequence[str] = ()
    """For a source that only training code reads: the paths that its folder must hold."""
    splits: Mapping[str, Split] = field(default_factory=dict)
    """The first is the default."""
    archives: Sequence[Archive] = ()
    overlaps: Sequence[Overlap] = ()

    def split(self, name: str | None) -> tuple[str, Split]:
        if not self.splits:
            raise InputError(f"{self.name} is only a source for training; it has no split of words to score")
        name = name or next(iter(self.splits))
        if name not in self.splits:
            raise unknown_name(f"split of {self.name}", name, self.splits)
        return name, self.splits[name]


def card_names() -> list[str]:
    return sorted(path.stem for path in bundled("datasets").glob("*.toml"))


def load_card(name: str) -> Card:
    if name not in card_names():
        raise unknown_name("data set", name, card_names())
    return read_card(bundled("datasets") / f"{name}.toml", name)


def read_card(path: Path, name: str) -> Card:
    try:
        table: dict[str, Any] = {"name": name} | tomllib.loads(path.read_text(encoding="utf-8-sig"))
        table["splits"] = {key: _build(Split, split) for key, split in table.get("splits", {}).items()}
        table["archives"] = [_build(Archive, archive) for archive in table.get("archives", ())]
        table["overlaps"] = [_build(Overlap, overlap) for overlap in table.get("overlaps", ())]
        return _build(Card, table)
    except (InputError, OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
    except (AttributeError, TypeError):
        raise InputError(f"{path}: expected tables as [splits.NAME], [[archives]] and [[overlaps]]") from None


def _build(kind: type[T], table: dict[str, Any]) -> T:
    """By hand, because importing pydantic would double the time that `evaluate --dataset` takes."""
    known = {entry.name: entry for entry in fields(kind)}  # type: ignore[arg-type]
    for key, value in table.items():
        if key not in known:
            raise unknown_name("key", key, known)
        if isinstance(wanted := known[key].type, type) and not isinstance(value, wanted):
            raise InputError(f"{key} must be of type {wanted.__name__}, not {value!r}")
    for key, entry in known.items():
        if key not in table and entry.default is entry.default_factory is MISSING:
            raise InputError(f"{kind.__name__.lower()} needs the key {key!r}")
    return kind(**table)


def contamination(training_sets: Iterable[str], dataset: str | Card, split: str) -> list[str]:
    """A sentence for each training set (`dataset:split`, or all of `dataset`) with photos of this split."""
    cards = {name: load_card(name) for name in card_names()}
    if isinstance(dataset, Card):
        cards[dataset.name], dataset = dataset, dataset.name
    scored = f"{dataset.removesuffix(LOCAL)}:{split}"
    shared = {scored: "the split that is scored"}
    for name, card in cards.items():
        for overlap in card.overlaps:
            sides = {f"{name}:{overlap.split}", overlap.other}
            if scored in sides:
                shared |= dict.fromkeys(sides - {scored}, overlap.note)
    return [
        f"trained on {other}: {note}"
        for trained in training_sets
        for other, note in shared.items()
        if trained in (other, other.rpartition(":")[0])
    ]
