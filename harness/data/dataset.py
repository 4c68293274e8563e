"""A split of a data set: its labels, and a sample for each image that is present."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness.boxes import Boxes, BoxesByImage
from harness.data.cards import Card, Split, card_names, load_card
from harness.data.folder import find_own, own_card
from harness.data.location import require
from harness.errors import InputError, unknown_name
from harness.formats import Reading, read_boxes
from harness.formats.files import Source
from harness.formats.names import IMAGE_SUFFIXES, natural_order, pair_images, some
from harness.limits import MAX_IMAGE_BYTES


@dataclass(frozen=True)
class Sample:
    """Small and picklable: the image is read only when asked for."""

    id: str
    words: Boxes
    source: Source
    file: str
    upright: bool = False

    def read_bytes(self) -> bytes:
        return self.source.read([self.file], MAX_IMAGE_BYTES)[0]

    def load_image(self) -> NDArray[np.uint8]:
        from harness.images import decode_image  # Scoring files needs no Pillow.

        return decode_image(self.read_bytes(), self.file, upright=self.upright)


@dataclass(frozen=True)
class Dataset:
    card: Card
    split: str
    labels: Reading
    find_images: Callable[[], Source] = field(repr=False)

    @property
    def name(self) -> str:
        return self.card.name

    @property
    def truth(self) -> BoxesByImage:
        """The words of every labelled image, present or not."""
        return self.labels.boxes

    @property
    def expected(self) -> int:
        return max(self.card.splits[self.split].expected, len(self.truth))

    @cached_property
    def samples(self) -> list[Sample]:
        """The labelled images that are present, in natural order. The first use may download them."""
        source, files = self._images
        if not files:
            found = some(source.names()) or "nothing"
            raise InputError(
                f"{source}: no image matches the labels: found {found}; expected {some(self.truth.ids)}"
            )
        ids = sorted(files, key=natural_order)
        return [Sample(name, self.truth[name], source, files[name], self.card.upright) for name in ids]

    @property
    def warnings(self) -> list[str]:
        """What a run should tell the user: repaired labels, and images or labels that are absent."""
        source, files = self._images
        notes = list(self.labels.warnings)
        if len(files) < self.expected:
            absent = some([name for name in self.truth if name not in files])
            notes.append(
                f"{len(files)} of {self.expected} images are present{absent and f'; missing: {absent}'}"
            )
        images = self.card.splits[self.split].images
        if sum(split.images == images for split in self.card.splits.values()) == 1:
            used = set(files.values())
            if spare := [name for name in _image_files(source) if name not in used]:
                notes.append(
                    f"left out for want of labels (an image with no text needs an empty label file): {some(spare)}"
                )
        return notes

    @cached_property
    def _images(self) -> tuple[Source, dict[str, str]]:
        source = self.find_images()
        return source, pair_images(self.truth.ids, _image_files(source), self.labels.paths, str(source))


def load_dataset(name_or_folder: str | Path, split: str | None = None) -> Dataset:
    """A data set by its card's name, or a user's folder or zip. Only the labels are read now."""
    name = str(name_or_folder)
    if isinstance(name_or_folder, str) and name in card_names():
        card = load_card(name)
        split, paths = _choose(card, split)
        labels = require(card, paths.labels, [paths.images])
        find_images = partial(require, card, paths.images)
    elif name and (folder := Path(name).expanduser().absolute()).exists():
        card = own_card(folder)
        split, paths = _choose(card, split)
        labels = find_own(folder, paths.labels)
        find_images = partial(find_own, folder, paths.images)
    elif Path(name).name != name:
        raise InputError(f"{name}: no such folder")
    else:
        raise unknown_name("data set or folder", name, card_names())
    return Dataset(card, split, read_boxes(labels, "truth", paths.format or None), find_images)


def _choose(card: Card, split: str | None) -> tuple[str, Split]:
    if not card.splits:
        raise InputError(f"{card.name} is only a source for training; it has no split of words to score")
    split = split or next(iter(card.splits))
    if split not in card.splits:
        raise unknown_name(f"split of {card.name}", split, card.splits)
    return split, card.splits[split]


def _image_files(source: Source) -> list[str]:
    return [name for name in source.names() if name.lower().endswith(IMAGE_SUFFIXES)]
