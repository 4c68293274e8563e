"""Fetches an archive, and keeps it only if it is the right one. It is read in place, never unpacked."""

import hashlib
import tempfile
from pathlib import Path

import requests
from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

from harness.data.cards import Archive
from harness.errors import InputError
from harness.formats.files import Source
from harness.support.paths import offline

_TIMEOUT_SECONDS = 30
_ATTEMPTS = 3
_ADVICE = "the site may need an account, or a browser"


def download(archive: Archive, folder: Path) -> Path:
    if offline():
        raise InputError("HARNESS_OFFLINE forbids downloads")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Hidden and private, so that neither a killed nor a parallel download is ever taken for the data.
        with tempfile.TemporaryDirectory(dir=folder, prefix=".download-") as scratch:
            part = Path(scratch) / archive.name
            _fetch_with_retries(archive, part)
            if problem := archive_problem(archive, part):
                raise InputError(problem)
            return part.replace(folder / archive.name)
    except (OSError, InputError) as error:  # The errors of `requests` are OSErrors.
        raise InputError(f"the download of {archive.name} failed: {_cause(error)}; {_ADVICE}") from error


def archive_problem(archive: Archive, path: Path) -> str | None:
    """Why this file isn't the archive that the card describes."""
    with path.open("rb") as stream:
        if stream.read(512).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            return "it is a web page, not a zip"
        stream.seek(0)
        algorithm, _, expected = archive.checksum.partition(":")
        if expected and (found := hashlib.file_digest(stream, algorithm).hexdigest()) != expected:
            return f"its {algorithm} checksum is {found}, not {expected}"
    try:
        Source(path).names()
    except InputError as error:
        return str(error).removeprefix(f"{path.absolute()}: ")
    return None


def _fetch_with_retries(archive: Archive, target: Path) -> None:
    for attempts_left in reversed(range(_ATTEMPTS)):
        try:
            return _fetch(archive, target)
        except requests.exceptions.ChunkedEncodingError:
            if not attempts_left:
                raise


def _fetch(archive: Archive, target: Path) -> None:
    columns = (
        escape(archive.name),
        BarColumn(),
        DownloadColumn(),
        TransferSpeedColumn(),
        TimeRemainingColumn(),
    )
    with requests.get(archive.url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        length = response.headers.get("content-length", "")
        with Progress(*columns, console=Console(stderr=True)) as progress, target.open("wb") as stream:
            task = progress.add_task("", total=int(length) if length.isdecimal() else None)
            for chunk in response.iter_content(2**18):
                progress.advance(task, stream.write(chunk))


def _cause(error: Exception) -> str:
    causes = [
        (requests.exceptions.ChunkedEncodingError, "the connection was cut"),
        (requests.exceptions.SSLError, "the server's certificate can't be verified"),
        (requests.Timeout, "the server didn't answer in time"),
        (requests.ConnectionError, "the server can't be reached"),
    ]
    return next((cause for kind, cause in causes if isinstance(error, kind)), str(error))
