"""A split of a data set: its labels, and a sample for each image that is present."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness.boxes import Boxes, BoxesByImage
from harness.data.cards import Card, Split, card_names, load_card
from harness.data.folder import CARD_FILE, OwnFolder, own_card, refuse_hidden_folder
from harness.data.image_files import ImageFile, SizesFromFiles, labelled_files, list_images
from harness.data.location import PublicCopy
from harness.data.orientation import upright_images
from harness.data.resizing import refuse_resized
from harness.data.stamps import stamp_of
from harness.errors import InputError
from harness.formats import ParsedBoxes, ReadOptions, Size, read_boxes
from harness.formats.files import Source
from harness.formats.names import ids_of_images, natural_order, some
from harness.formats.options import DEFAULT_OPTIONS
from harness.formats.sizes import Scale


@dataclass(frozen=True)
class Sample:
    """An image and its words. Small and picklable: the image is read only when asked for."""

    id: str
    words: Boxes
    source: Source
    file: str
    upright: bool = False
    """Whether the words are labelled on the photo as its EXIF orientation turns it."""

    def read_bytes(self) -> bytes:
        return ImageFile(self.source, self.file).read_bytes()

    def load_image(self) -> NDArray[np.uint8]:
        """RGB, height x width x 3, turned as it was for labelling."""
        from harness.support.images import decode_image  # Scoring files needs no Pillow.

        return decode_image(self.read_bytes(), self.file, upright=self.upright)


@dataclass(frozen=True)
class Dataset:
    card: Card
    split: str
    labels: ParsedBoxes = field(repr=False)
    location: PublicCopy | OwnFolder = field(repr=False)
    relative: bool = False
    """Whether the labels' coordinates were scaled by the images' sizes."""

    @property
    def name(self) -> str:
        return self.card.name

    @property
    def truth(self) -> BoxesByImage:
        """The words of every labelled image, present or not."""
        return self.labels.boxes

    @property
    def expected(self) -> int:
        """The number of images in a complete copy. Those without labels count, as absent ones."""
        if stated := self._paths.expected:
            return max(stated, len(self.truth))
        return len(self.truth) + len(self.unlabelled)

    @cached_property
    def samples(self) -> list[Sample]:
        """The labelled images that are present, in natural order. The first use may download them."""
        if isinstance(self.location, OwnFolder):
            refuse_resized(self.labels, self.files)
        return [
            Sample(image_id, self.truth[image_id], file.source, file.name, self._is_upright(image_id))
            for image_id, file in self.files.items()
        ]

    @cached_property
    def files(self) -> dict[str, ImageFile]:
        """The file of each sample."""
        folders = self._paths.image_folders
        sources = self.location.require(folders)
        files = labelled_files(self.labels, list_images(sources))
        if not files:
            found = some([name for source in sources for name in source.names()]) or "nothing"
            cause = (
                f"{sources[0]}: no image matches the labels: found {found}; expected {some(self.truth.ids)}"
            )
            raise self.location.missing(folders, cause)
        return {image_id: files[image_id] for image_id in sorted(files, key=natural_order)}

    @cached_property
    def unlabelled(self) -> list[ImageFile]:
        """The images that no split has labels for."""
        labelled = set(self._present.values())
        spare = [file for file in self._listing if file not in labelled]
        if spare:
            for other in _splits_sharing_images(self.card, self.split):
                # Another split's faults are reported when that split is used.
                with suppress(InputError):
                    taken = set(map(str, _open(self.card, other, self.location)._present.values()))
                    spare = [file for file in spare if str(file) not in taken]
        return spare

    @property
    def warnings(self) -> list[str]:
        """What a run should tell the user: repaired labels, and images or labels that are absent."""
        notes = list(self.labels.warnings)
        absent = [image_id for image_id in self.truth if image_id not in self.files]
        if absent:
            notes.append(f"{len(self.files)} of {self.expected} images are present; missing: {some(absent)}")
        if len(self.truth) < self.expected:
            note = f"{len(self.truth)} of {self.expected} images have labels"
            if self.unlabelled:
                note += f"; no labels: {some([file.name for file in self.unlabelled])}"
            if self.unlabelled and self.name not in card_names():
                note += f'. If they hold no text, write `unlabelled_images = "no_text"` in {CARD_FILE}'
            notes.append(note)
        return notes

    @cached_property
    def tags(self) -> dict[str, list[str]]:
        """The tags of each image that has any, from its labels and from the card."""
        tags = {image_id: list(own) for image_id, own in self.labels.tags.items()}
        for image_id in self.truth if self.card.tags else ():
            names = [image_id]
            if file := self._present.get(image_id):
                names.append(file.name)
                names += [f"{folder}/{file.name}" for folder in self._paths.image_folders]
            for tag, patterns in self.card.tags.items():
                matches = any(fnmatchcase(name, pattern) for name in names for pattern in patterns)
                if matches and tag not in tags.get(image_id, ()):
                    tags.setdefault(image_id, []).append(tag)
        return tags

    def image_size(self, image_id: str) -> Size | None:
        """Width and height as labelled, or None if neither labels nor image tell. Nothing is downloaded."""
        stated = self.labels.sizes.get(image_id)
        file = self._present.get(image_id)
        header = file.header() if file else None
        if header is None or stated not in (None, header.stored_size, header.upright_size):
            return stated
        return header.upright_size if header.turned and self._is_upright(image_id) else header.stored_size

    def stamp(self) -> Hashable:
        """Changes when the card, a label file or an image changes on disk. It reads no file's content."""
        return stamp_of(self.location.find([CARD_FILE, *self._paths.parts]))

    @property
    def _paths(self) -> Split:
        return self.card.splits[self.split]

    @cached_property
    def _listing(self) -> list[ImageFile]:
        """Without downloading."""
        return list_images(self.location.find(self._paths.image_folders))

    @cached_property
    def _present(self) -> dict[str, ImageFile]:
        return labelled_files(self.labels, self._listing)

    def _is_upright(self, image_id: str) -> bool:
        return image_id in self._shown_upright if self.card.upright is None else self.card.upright

    @cached_property
    def _shown_upright(self) -> set[str]:
        return upright_images(self.labels, self.files, relative=self.relative)


def load_dataset(
    name_or_folder: str | Path,
    split: str | None = None,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    download: bool = True,
) -> Dataset:
    """A public data set by name, or a user's folder or zip. Images are read only when asked for.

    `options` override the card's. Raises `InputError` if the labels are absent or can't be read.

    >>> demo = load_dataset("demo")
    >>> demo.split, len(demo.samples), demo.samples[0].load_image().ndim
    ('test', 24, 3)
    """
    location: PublicCopy | OwnFolder
    if isinstance(name_or_folder, str) and name_or_folder in card_names():
        card = load_card(name_or_folder)
        location = PublicCopy(card, download)
        if download:
            refuse_hidden_folder(card)
    else:
        card = own_card(name_or_folder)
        location = OwnFolder(Path(name_or_folder).expanduser().absolute())
    dataset = _open(card, card.split(split)[0], location, options)
    return _with_empty_images(dataset) if card.unlabelled_images == "no_text" else dataset


def _open(
    card: Card, split: str, location: PublicCopy | OwnFolder, overrides: ReadOptions = DEFAULT_OPTIONS
) -> Dataset:
    paths = card.splits[split]
    (source,) = location.require([paths.labels], paths.image_folders)
    sizes = SizesFromFiles(partial(location.find, paths.image_folders), upright=card.upright is not False)
    options = card.read_options(split, overrides)
    labels = read_boxes(source, "truth", replace(options, images=options.images or sizes))
    if options.scale is not None and Scale.parse(options.scale).factor != 1:
        labels = replace(labels, sizes={})  # They are those of the resized copies that were labelled.
    return Dataset(card, split, labels, location, relative=sizes.asked)


def _with_empty_images(dataset: Dataset) -> Dataset:
    """The unlabelled images become labelled ones without words."""
    spare = [file.name for file in dataset.unlabelled]
    if not spare:
        return dataset
    if others := _splits_sharing_images(dataset.card, dataset.split):
        raise InputError(
            f"{dataset.unlabelled[0]} has no labels, and could belong to the split {dataset.split} or "
            f"{others[0]}: give each split its own folder of images, or list the image in one's labels"
        )
    labels, truth = dataset.labels, dataset.truth
    # Named together with the others, so that a repeated file name keeps its folder.
    taken = [dataset._present[name].name if name in dataset._present else name for name in truth]
    ids = [*truth.ids, *ids_of_images([*taken, *spare])[len(taken) :]]
    paths = [*(labels.paths or taken), *spare]
    return replace(dataset, labels=replace(labels, boxes=truth.select(ids), paths=paths))


def _splits_sharing_images(card: Card, split: str) -> list[str]:
    own = [Path(folder) for folder in card.splits[split].image_folders]

    def shares(folder: str) -> bool:
        return any(path.is_relative_to(folder) or Path(folder).is_relative_to(path) for path in own)

    return [
        name for name, other in card.splits.items() if name != split and any(map(shares, other.image_folders))
    ]
