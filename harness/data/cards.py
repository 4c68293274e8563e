"""Data set cards: the TOML files in datasets/, or a `dataset.toml` in a user's folder."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, NonNegativeInt, StrictBool

from harness.errors import InputError, unknown_name
from harness.formats import ReadOptions
from harness.support.paths import bundled
from harness.support.toml_files import StrictTable, read_tables

LOCAL = "-local"
"""Ends the name of a user's folder that is called like a public data set."""


class _Table(StrictTable):
    model_config = ConfigDict(frozen=True, defer_build=True, coerce_numbers_to_str=True)


class _LabelKeys(_Table):
    """How to read labels, as in `ReadOptions`. A split's keys override those at the top of its card."""

    format: str | None = None
    columns: str | list[str] | None = None
    scale: str | None = None
    categories: Sequence[str] = ()


class Split(_LabelKeys):
    """Paths are relative to the data set's folder. A folder may also be a zip of that name."""

    images: str | list[str]
    labels: str
    expected: NonNegativeInt = 0
    """The number of images in a complete copy; 0 to count the files."""

    @property
    def image_folders(self) -> list[str]:
        return [self.images] if isinstance(self.images, str) else self.images

    @property
    def parts(self) -> list[str]:
        return list(dict.fromkeys([self.labels, *self.image_folders]))


class Archive(_Table):
    name: str
    url: str = ""
    checksum: str = ""
    """`md5:...` or `sha256:...`."""
    holds: Sequence[str] = ()
    """Its top folders, if the splits' paths start with them."""

    @property
    def stem(self) -> str:
        return self.name.removesuffix(".zip")


class Overlap(_Table):
    """`split` shares photos with `other`, which is `dataset:split`."""

    split: str
    other: str
    note: str


class Card(_LabelKeys):
    name: str
    title: str = ""
    protocol: str = "iou"
    """The default."""
    licence: str = ""
    citation: str = ""
    source: str = ""
    """Where to ask for the files."""
    note: str = ""
    synthetic: StrictBool = False
    bundled: StrictBool = False
    upright: StrictBool | None = None
    """Whether the labels are on the photos as EXIF turns them. If None, the labels must show it."""
    unlabelled_images: Literal["absent", "no_text"] = "absent"
    """What an image without labels counts as."""
    precision_is_lower_bound: StrictBool = False
    tags: Mapping[str, Sequence[str]] = {}
    """For each image tag, patterns such as `night/*` that match its images' ids or paths."""
    needs: Sequence[str] = ()
    """The paths that training code reads for itself."""
    splits: Mapping[str, Split] = {}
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

    def read_options(self, split: str, overrides: ReadOptions) -> ReadOptions:
        """Each option comes from the first that gives it: the caller, the split, or the card."""
        sources = overrides, self.splits[split], self
        options = {}
        for key in _LabelKeys.model_fields:
            if given := [getattr(source, key) for source in sources if getattr(source, key)]:
                options[key] = given[0]
        return ReadOptions(**options, images=overrides.images)


def card_names() -> list[str]:
    """The public data sets.

    >>> "icdar15" in card_names()
    True
    """
    return sorted(path.stem for path in bundled("datasets").glob("*.toml"))


def load_card(name: str) -> Card:
    """The card of a public data set.

    >>> load_card("icdar15").splits["test"].expected
    500
    """
    if name not in card_names():
        raise unknown_name("data set", name, card_names())
    return _read_public_card(bundled("datasets") / f"{name}.toml")


@cache
def _read_public_card(path: Path) -> Card:
    return read_tables(path, Card, name=path.stem)
