"""What state a copy of a data set is in. Nothing here downloads."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from harness.data.cards import Card, card_names, load_card
from harness.data.dataset import Sample, load_dataset
from harness.data.download import fault
from harness.data.folder import own_card
from harness.data.location import find, folders, missing, parts
from harness.errors import InputError
from harness.support.images import decode_thumbnail


class Finding(NamedTuple):
    subject: str
    verdict: str
    sound: bool | None
    """None for a remark."""


def present(card: Card) -> bool:
    return any(find(card, part) for part in parts(card))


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
    if not present(card):
        raise missing(card, parts(card))
    for archive in card.archives:
        for folder in folders(card):
            if (path := folder / archive.name).is_file():
                problem = fault(archive, path)
                verdict = "the checksum is right" if archive.checksum else "a zip; no checksum is known"
                yield Finding(str(path), problem or verdict, not problem)
    if card.needs:
        absent = [part for part in card.needs if not find(card, part)]
        yield Finding(card.name, str(missing(card, absent)) if absent else "present", not absent)
    for split in card.splits:
        if absent := _absent(card, split):
            # A split that was never fetched is no fault of those that were.
            yield Finding(
                f"{card.name}:{split}", str(missing(card, absent)), None if len(absent) == 2 else False
            )
        else:
            yield from _verify_split(card.name, split)


def _absent(card: Card, split: str) -> list[str]:
    return [part for part in (card.splits[split].labels, card.splits[split].images) if not find(card, part)]


def _state(card: Card, split: str) -> str:
    if absent := _absent(card, split):
        return "absent" if card.splits[split].labels in absent else "labels only"
    try:
        dataset = load_dataset(card.name, split)
        return f"{len(dataset.samples)} of {dataset.expected} images"
    except InputError:
        return "unreadable: see `data verify`"


def _verify_split(name: str, split: str) -> Iterator[Finding]:
    subject = f"{name}:{split}"
    try:
        dataset = load_dataset(name, split)
        samples = dataset.samples
    except InputError as error:
        yield Finding(subject, str(error), False)
        return
    with ThreadPoolExecutor() as pool:
        damaged = list(filter(None, pool.map(_damage, samples)))
    yield from (Finding(subject, problem, False) for problem in damaged)
    yield from (Finding(subject, warning, None) for warning in dataset.warnings)
    sound = len(samples) - len(damaged)
    contents = f"{len(dataset.truth.boxes):,} boxes ({dataset.labels.layout})"
    yield Finding(subject, f"{sound} of {dataset.expected} images, {contents}", sound == dataset.expected)


def _damage(sample: Sample) -> str:
    try:
        decode_thumbnail(sample.read_bytes(), sample.source.describe(sample.file), 1)
    except InputError as error:
        return str(error)
    return ""
