"""Finds a public data set's files, downloads those that are absent, or says what to put where.

A part is a path that a card names: a split's labels, or a folder of its images.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.data.cards import Archive, Card, load_card
from harness.errors import InputError, unknown_name
from harness.formats.files import Source
from harness.support.paths import bundled, cache_folder, data_folder


@dataclass(frozen=True)
class PublicCopy:
    """The user's copy of a public data set."""

    card: Card
    may_download: bool = True

    def find(self, parts: Sequence[str]) -> list[Source]:
        """Those that are present."""
        return [source for part in parts if (source := find(self.card, part))]

    def require(self, parts: Sequence[str], companions: Sequence[str] = ()) -> list[Source]:
        """Downloads the absent parts. Raises if none is then present, and names absent `companions` too."""
        cause = ""
        try:
            for part in parts if self.may_download else ():
                _download_if_absent(self.card, part)
        except InputError as error:
            cause = str(error)
        if sources := self.find(parts):
            return sources
        absent = [part for part in companions if not find(self.card, part)]
        raise self.missing([*parts, *absent], cause)

    def missing(self, parts: Sequence[str], cause: str) -> InputError:
        error = missing(self.card, parts, cause)
        archives = [_archive_of(self.card, part) for part in parts]
        if not self.may_download and all(archive and archive.url for archive in archives):
            return InputError(f"{error} Or run `python -m harness data download {self.card.name}`.")
        return error


def is_installed(name: str, split: str | None = None) -> bool:
    """Whether a public split's labels and some of its images are here."""
    card = load_card(name)
    paths = card.split(split)[1]
    return bool(find(card, paths.labels) and PublicCopy(card).find(paths.image_folders))


def locate(name: str) -> Path:
    """The folder of a data set whose files training code reads itself."""
    card = load_card(name)
    folder = folders(card)[0]
    if absent := [part for part in card.needs if not (folder / part).exists()]:
        raise missing(card, absent)
    if not folder.is_dir():
        raise missing(card, all_parts(card))
    return folder


def locate_file(name: str, archive: str) -> Path:
    """One of a card's archives, downloaded if need be; or its folder, if the user has unpacked it."""
    card = load_card(name)
    archives = {entry.name: entry for entry in card.archives}
    if archive not in archives:
        raise unknown_name("file", archive, archives)
    return PublicCopy(card).require([archives[archive].stem])[0].path


def fetch(card: Card, split: str | None = None) -> Iterator[Source]:
    """One split; or else the default split and whatever else has an address."""
    wanted = card.split(split)[1].parts if split or card.splits else list(card.needs)
    if not split:
        archives = {part: _archive_of(card, part) for part in all_parts(card)}
        wanted += [part for part, archive in archives.items() if archive and archive.url]
        wanted += [archive.stem for archive in card.archives if archive.url and not archive.holds]
    for part in dict.fromkeys(wanted):
        yield from PublicCopy(card).require([part], wanted)


def folders(card: Card) -> list[Path]:
    """Where to look. Downloads go to the last: the cache, when the data folder is read-only."""
    if card.bundled:
        return [bundled("datasets") / card.name]
    folder = data_folder() / card.name
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    return [folder] if os.access(nearest, os.W_OK) else [folder, cache_folder() / "data" / card.name]


def all_parts(card: Card) -> list[str]:
    parts = [part for split in card.splits.values() for part in split.parts]
    return list(dict.fromkeys([*parts, *card.needs]))


def is_present(card: Card) -> bool:
    """Whether any part is here."""
    return any(find(card, part) for part in all_parts(card))


def find(card: Card, part: str) -> Source | None:
    archive = _archive_of(card, part)
    for folder in folders(card):
        if _holds_files(folder / part):
            return Source(folder / part)
        if (zipped := folder / f"{part}.zip").is_file():
            return Source(zipped)
        if archive and archive.holds:
            # Many programs unpack a zip into a new folder of its name.
            if _holds_files(unpacked := folder / archive.stem / part):
                return Source(unpacked)
            if (folder / archive.name).is_file():
                return Source(folder / archive.name, part)
    return None


def missing(card: Card, absent: Sequence[str], cause: str = "") -> InputError:
    archives = [_archive_of(card, part) for part in absent]
    wanted = []
    for part, archive in zip(absent, archives, strict=True):
        if archive is None:
            wanted.append(part)
        else:
            wanted.append(f"{archive.name} ({archive.url})" if archive.url else archive.name)
    message = f"the data set {card.name} lacks files"
    if cause:
        message += f" ({cause})"
    message += f". Put {' and '.join(dict.fromkeys(wanted))}"
    if any(archives):
        message += ", zipped or unpacked,"
    message += f" in {folders(card)[0]}, or set HARNESS_DATA to the folder that holds {card.name}/."
    if card.source:
        message += f" Get them from {card.source}."
    return InputError(message)


def _archive_of(card: Card, part: str) -> Archive | None:
    top = part.partition("/")[0]
    return next((archive for archive in card.archives if top in (archive.stem, *archive.holds)), None)


def _holds_files(path: Path) -> bool:
    if path.is_dir():
        return any(not entry.name.startswith(".") for entry in path.iterdir())
    return path.is_file()


def _download_if_absent(card: Card, part: str) -> None:
    archive = _archive_of(card, part)
    if archive and archive.url and not find(card, part):
        from harness.data.download import download  # Brings in requests.

        download(archive, folders(card)[-1])
