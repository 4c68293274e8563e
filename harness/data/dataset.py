"""A split of a data set: its labels, and a sample for each image that is present."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness.boxes import Boxes, BoxesByImage
from harness.data.cards import Card, card_names, load_card
from harness.data.folder import find_own, own_card, photos
from harness.data.location import missing, require
from harness.errors import InputError
from harness.formats import ParsedBoxes, read_boxes
from harness.formats.files import Source
from harness.formats.names import natural_order, pair_images, some
from harness.support.limits import MAX_IMAGE_BYTES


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
        from harness.support.images import decode_image  # Scoring files needs no Pillow.

        return decode_image(self.read_bytes(), self.file, upright=self.upright)


@dataclass(frozen=True)
class Dataset:
    card: Card
    split: str
    labels: ParsedBoxes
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
        source, _, files = self._images
        if not files:
            found = some(source.names()) or "nothing"
            cause = f"{source}: no image matches the labels: found {found}; expected {some(self.truth.ids)}"
            images = self.card.splits[self.split].images
            raise missing(self.card, [images], cause) if self.card.archives else InputError(cause)
        ids = sorted(files, key=natural_order)
        return [Sample(name, self.truth[name], source, files[name], self.card.upright) for name in ids]

    @property
    def warnings(self) -> list[str]:
        """What a run should tell the user: repaired labels, and images or labels that are absent."""
        _, present, files = self._images
        notes = list(self.labels.warnings)
        if len(files) < self.expected:
            absent = some([name for name in self.truth if name not in files])
            lacking = f"missing: {absent}" if absent else "label files are missing"
            notes.append(f"{len(files)} of {self.expected} images are present; {lacking}")
        # Splits that share a folder of images each leave out the other's.
        images = self.card.splits[self.split].images
        if sum(split.images == images for split in self.card.splits.values()) == 1:
            spare = sorted(set(present) - set(files.values()))
            advice = "give an image with no text an empty label file"
            notes += [f"left out, because they have no labels: {some(spare)} ({advice})"] if spare else []
        return notes

    @cached_property
    def _images(self) -> tuple[Source, list[str], dict[str, str]]:
        """Where the images are, their files, and the file of each labelled image."""
        source = self.find_images()
        present = photos(source.names())
        return source, present, pair_images(self.truth.ids, present, self.labels.paths, str(source))


def load_dataset(name_or_folder: str | Path, split: str | None = None) -> Dataset:
    """A data set by its card's name, or a user's folder or zip. Only the labels are read now."""
    if isinstance(name_or_folder, str) and name_or_folder in card_names():
        card = load_card(name_or_folder)
        split, paths = card.split(split)
        labels = require(card, paths.labels, [paths.images])
        find_images = partial(require, card, paths.images)
    else:
        card = own_card(name_or_folder)
        split, paths = card.split(split)
        labels = find_own(name_or_folder, paths.labels)
        find_images = partial(find_own, name_or_folder, paths.images)
    return Dataset(card, split, read_boxes(labels, "truth", paths.format or None), find_images)
