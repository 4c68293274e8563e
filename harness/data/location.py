"""Finds a data set's files, downloads those that are absent, or says what to put where."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.data.cards import Archive, Card, load_card
from harness.errors import InputError, unknown_name
from harness.formats.files import Source
from harness.support.paths import bundled, cache_folder, data_folder


def locate(name: str) -> Path:
    """The folder of a data set whose files training code reads itself."""
    card = load_card(name)
    folder = folders(card)[0]
    if absent := [part for part in card.needs if not (folder / part).exists()]:
        raise missing(card, absent)
    if not folder.is_dir():
        raise missing(card, parts(card))
    return folder


def locate_file(name: str, archive: str) -> Path:
    """One of a card's archives, downloaded if need be; or its folder, if the user has unpacked it."""
    card = load_card(name)
    if archive not in (known := [entry.name for entry in card.archives]):
        raise unknown_name("file", archive, known)
    return require(card, archive.removesuffix(".zip")).path


def folders(card: Card) -> list[Path]:
    """Where to look. Downloads go to the last: the cache, when the data folder is read-only."""
    if card.bundled:
        return [bundled("datasets") / card.name]
    folder = data_folder() / card.name
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    return [folder] if os.access(nearest, os.W_OK) else [folder, cache_folder() / "data" / card.name]


def parts(card: Card) -> list[str]:
    paths = [path for split in card.splits.values() for path in (split.labels, split.images)]
    return list(dict.fromkeys([*paths, *card.needs]))


def archive_of(card: Card, part: str) -> Archive | None:
    top = part.partition("/")[0]
    return next((entry for entry in card.archives if top in (*entry.holds, entry.name[:-4])), None)


def find(card: Card, part: str) -> Source | None:
    archive = archive_of(card, part)
    for folder in folders(card):
        unpacked = [folder / part]
        if archive and archive.holds:
            # Many programs unpack a zip into a new folder of its name.
            unpacked.append(folder / archive.name.removesuffix(".zip") / part)
        for path in unpacked:
            if path.is_file() or (path.is_dir() and any(not p.name.startswith(".") for p in path.iterdir())):
                return Source(path)
        if (zipped := folder / f"{part}.zip").is_file():
            return Source(zipped)
        if archive and archive.holds and (folder / archive.name).is_file():
            return Source(folder / archive.name, part)
    return None


def require(card: Card, part: str, companions: Sequence[str] = ()) -> Source:
    """Download `part` if it is absent. The error also names the absent `companions`, to save a second try."""
    if source := find(card, part):
        return source
    cause = ""
    if (archive := archive_of(card, part)) and archive.url:
        from harness.data.download import download

        try:
            download(archive, folders(card)[-1])
        except InputError as error:
            cause = str(error)
    if source := find(card, part):
        return source
    raise missing(card, [part, *(other for other in companions if not find(card, other))], cause)


def fetch(card: Card, split: str | None = None) -> Iterator[Source]:
    """One split; or else the default split and whatever else has an address."""
    if split or card.splits:
        paths = card.split(split)[1]
        wanted = [paths.labels, paths.images]
    else:
        wanted = list(card.needs)
    if not split:
        wanted += [
            entry.name.removesuffix(".zip") for entry in card.archives if entry.url and not entry.holds
        ]
    for part in dict.fromkeys(wanted):
        yield require(card, part, wanted)


def missing(card: Card, absent: Sequence[str], cause: str = "") -> InputError:
    archives = [archive_of(card, part) for part in absent]
    wanted = [
        part if not archive else f"{archive.name} ({archive.url})" if archive.url else archive.name
        for part, archive in zip(absent, archives, strict=True)
    ]
    zipped = ", zipped or unpacked," if any(archives) else ""
    ask = "" if all(archive and archive.url for archive in archives) else card.source
    return InputError(
        f"the data set {card.name} lacks files{cause and f' ({cause})'}. "
        f"Put {' and '.join(dict.fromkeys(wanted))}{zipped} in {folders(card)[0]}, "
        f"or set HARNESS_DATA to the folder that holds {card.name}/.{ask and f' Get them from {ask}.'}"
    )
