"""What state a copy of a data set is in. Nothing here downloads."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from enum import StrEnum
from typing import NamedTuple

from harness.data.cards import Card, card_names, load_card
from harness.data.dataset import load_dataset
from harness.data.download import archive_problem
from harness.data.folder import own_card
from harness.data.image_files import ImageFile
from harness.data.location import all_parts, find, folders, is_installed, is_present, missing
from harness.errors import InputError
from harness.support.images import decode_thumbnail


class Status(StrEnum):
    OK = "ok"
    FAULT = "FAULT"
    NOTE = "note"


class Finding(NamedTuple):
    status: Status
    subject: str
    message: str


def states(card: Card) -> dict[str, str]:
    """A few words for each split, from the file names and labels alone."""
    if not card.splits:
        return {"": "present" if all(find(card, part) for part in card.needs) else "absent"}
    return {split: _state(card, split) for split in card.splits}


def verify(name_or_folder: str) -> Iterator[Finding]:
    """Check the archives' checksums, read every label and decode every image."""
    if name_or_folder not in card_names():
        for split in own_card(name_or_folder).splits:
            yield from _verify_split(name_or_folder, split)
        return
    card = load_card(name_or_folder)
    if not is_present(card):
        raise missing(card, all_parts(card))
    yield from _verify_archives(card)
    if not card.splits:
        if absent := [part for part in card.needs if not find(card, part)]:
            yield Finding(Status.FAULT, card.name, str(missing(card, absent)))
        else:
            yield Finding(Status.OK, card.name, "present")
    for split, paths in card.splits.items():
        if is_installed(card.name, split):
            yield from _verify_split(card.name, split)
            continue
        absent = [part for part in paths.parts if not find(card, part)]
        # A split that was never fetched is no fault of those that were.
        status = Status.NOTE if absent == paths.parts else Status.FAULT
        yield Finding(status, f"{card.name}:{split}", str(missing(card, absent)))


def _state(card: Card, split: str) -> str:
    if not is_installed(card.name, split):
        return "labels only" if find(card, card.splits[split].labels) else "absent"
    try:
        dataset = load_dataset(card.name, split, download=False)
        return f"{len(dataset.files)} of {dataset.expected} images"
    except InputError:
        return "unreadable: see `data verify`"


def _verify_archives(card: Card) -> Iterator[Finding]:
    for archive in card.archives:
        for folder in folders(card):
            path = folder / archive.name
            if not path.is_file():
                continue
            if problem := archive_problem(archive, path):
                yield Finding(Status.FAULT, str(path), problem)
            elif archive.checksum:
                yield Finding(Status.OK, str(path), "the checksum is right")
            else:
                yield Finding(Status.OK, str(path), "a zip; no checksum is known")


def _verify_split(name: str, split: str) -> Iterator[Finding]:
    subject = f"{name}:{split}"
    try:
        dataset = load_dataset(name, split, download=False)
        samples = dataset.samples
    except InputError as error:
        yield Finding(Status.FAULT, subject, str(error))
        return
    with ThreadPoolExecutor() as pool:
        damaged = list(filter(None, pool.map(_damage, dataset.files.values())))
    yield from (Finding(Status.FAULT, subject, problem) for problem in damaged)
    yield from (Finding(Status.NOTE, subject, warning) for warning in dataset.warnings)
    if dataset.card.upright is None and (turned := sum(sample.upright for sample in samples)):
        note = f"the labels of {turned} of {len(samples)} images are on the photo as EXIF turns it"
        yield Finding(Status.NOTE, subject, note)
    sound = len(samples) - len(damaged)
    contents = f"{len(dataset.truth.boxes):,} boxes ({dataset.labels.layout})"
    status = Status.OK if sound == dataset.expected else Status.FAULT
    yield Finding(status, subject, f"{sound} of {dataset.expected} images, {contents}")


def _damage(file: ImageFile) -> str:
    try:
        decode_thumbnail(file.read_bytes(), str(file), 1)
    except InputError as error:
        return str(error)
    return ""
