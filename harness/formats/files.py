"""A folder, a zip or a single file, seen as one set of named files. Nothing is ever unpacked to disk."""

import os
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from lzma import LZMAError
from pathlib import Path

from harness.errors import InputError
from harness.support import limits

_ENCRYPTED = 0x1
_UTF8_NAME = 0x800


@dataclass(frozen=True)
class Source:
    """`path`, or the file or folder `inner` within it. Names are relative to `path`, with `/`."""

    path: Path
    inner: str = ""

    def __str__(self) -> str:
        return self.describe(self.inner)

    def describe(self, name: str) -> str:
        return f"{self.path}/{name}" if name and self._holds_files else str(self.path)

    @cached_property
    def _holds_files(self) -> bool:
        return self.zipped or self.path.is_dir()

    @property
    def zipped(self) -> bool:
        return self.path.suffix.lower() == ".zip" and not self.path.is_dir()

    def names(self) -> list[str]:
        """Without the hidden files that operating systems add; a zip keeps its own order."""
        with self._errors():
            if self.zipped:
                folder = self.inner and f"{self.inner}/"
                entries = self._archive()[1]
                return [n for n in entries if (n.startswith(folder) or n == self.inner) and not _hidden(n)]
            start = self.path / self.inner
            if start.is_dir():
                return list(_walk(start, self.inner and f"{self.inner}/", frozenset()))
            start.stat()
            return [self.inner or self.path.name]

    def read(self, names: Sequence[str], limit: int | None = None) -> list[bytes]:
        """Sizes are checked first, so that a zip bomb is refused before it is inflated."""
        with self._errors():
            if self.zipped:
                archive, entries = self._archive()
                self._check_sizes(names, [entries[name].file_size for name in names], limit)
                return [_unzip(archive, entries[name]) for name in names]
            folder = self.path if self.path.is_dir() else self.path.parent
            paths = [f"{folder}/{name}" for name in names]
            # pathlib would treble the time for a folder of small files.
            sizes = [os.stat(path).st_size for path in paths]  # noqa: PTH116
            self._check_sizes(names, sizes, limit)
            return list(map(_read_file, paths))

    def _check_sizes(self, names: Sequence[str], sizes: Sequence[int], limit: int | None) -> None:
        if sizes:
            largest = max(sizes)
            name = self.describe(names[sizes.index(largest)])
            limits.check_size(name, largest, limit or limits.MAX_FILE_BYTES)
            limits.check_size(f"{self}, unpacked", sum(sizes), limits.MAX_UNPACKED_BYTES)

    def _archive(self) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
        status = self.path.stat()
        return _open_zip(
            self.path.absolute(), (os.getpid(), status.st_ino, status.st_size, status.st_mtime_ns)
        )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{error.filename or self}: {error.strerror or error}") from error
        except (
            zipfile.BadZipFile,
            zlib.error,
            LZMAError,
            struct.error,
            EOFError,
            ValueError,
            OverflowError,
        ) as error:
            raise InputError(f"{self.path}: damaged, or not a zip ({error})") from error
        except (RuntimeError, KeyError) as error:
            raise InputError(f"{self.path}: can't be read ({error})") from error


@lru_cache(maxsize=4)
def _open_zip(path: Path, _version: object) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
    """Cached, so that reading one image doesn't cost a pass over the zip's whole directory."""
    archive = zipfile.ZipFile(path)
    entries: dict[str, zipfile.ZipInfo] = {}
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/").removeprefix("./")
        if not name.isascii() and not entry.flag_bits & _UTF8_NAME:
            # macOS and Linux write UTF-8 names without saying so.
            name = name.encode("cp437").decode(errors="replace")
        if name.startswith("/") or (".." in name and ".." in name.split("/")):
            raise InputError(f"{path}: the entry {name!r} points outside the zip")
        if name.endswith("/"):
            continue
        if name in entries and not _hidden(name):
            raise InputError(f"{path}: holds two files named {name}")
        entries[name] = entry
    return archive, entries


def _unzip(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.flag_bits & _ENCRYPTED:
        raise InputError(f"{archive.filename}: is protected by a password; unpack it first")
    with archive.open(entry) as member:
        return member.read(entry.file_size + 1)  # The byte more makes `zipfile` verify the checksum.


def _read_file(path: str) -> bytes:
    with open(path, "rb", buffering=0) as stream:  # noqa: PTH123
        return stream.readall()


def _walk(folder: Path, prefix: str, above: frozenset[Path]) -> Iterator[str]:
    real = folder.resolve()
    if real in above:
        return
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if _hidden(entry.name):
            continue
        if entry.is_dir():
            yield from _walk(Path(entry.path), f"{prefix}{entry.name}/", above | {real})
        else:
            yield prefix + entry.name


def _hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX")) or "/." in name
