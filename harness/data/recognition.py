"""Finds the data set that some labels belong to, whatever they were called."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from harness.data.cards import card_names, load_card
from harness.data.dataset import Dataset, load_dataset
from harness.data.folder import own_card
from harness.data.location import find
from harness.errors import InputError


def recognise(digests: Mapping[str, str], folders: Sequence[Path] = ()) -> Dataset | None:
    """The installed split, or one of `folders`, that has all these labels. Nothing is downloaded.

    `digests` has `Boxes.digest()` for each image id, as a run record does. They may be part of the split.

    >>> truth = load_dataset("demo").truth
    >>> recognise({image_id: words.digest() for image_id, words in truth.items()}).name
    'demo'
    """
    if not digests:
        return None
    for name_or_folder, split in _candidates(digests, folders):
        # A damaged copy of one data set must not hide another.
        with suppress(InputError):
            dataset = load_dataset(name_or_folder, split, download=False)
            if _holds(dataset, digests):
                return dataset
    return None


def _candidates(digests: Mapping[str, str], folders: Sequence[Path]) -> Iterator[tuple[str | Path, str]]:
    """Most public splits are ruled out by their files' names, without reading any."""
    image_id = next(iter(digests))
    for card in map(load_card, card_names()):
        for split, paths in card.splits.items():
            if len(digests) > paths.expected or not (source := find(card, paths.labels)):
                continue
            with suppress(InputError):
                names = source.names()
                if len(names) == 1 or any(image_id in name for name in names):
                    yield card.name, split
    for folder in folders:
        with suppress(InputError):
            yield from ((Path(folder), split) for split in own_card(folder).splits)


def _holds(dataset: Dataset, digests: Mapping[str, str]) -> bool:
    truth = dataset.truth
    same = all(
        image_id in truth and truth[image_id].digest() == digest for image_id, digest in digests.items()
    )
    # Images without words look alike in every data set.
    return same and any(len(truth[image_id]) for image_id in digests)
