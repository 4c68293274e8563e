"""Saving, loading and finding run records."""

from __future__ import annotations

import hashlib
import os
import re
import secrets
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from pydantic import ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from harness.boxes import Boxes
from harness.errors import InputError, unknown_name
from harness.records.boxes import StoredBoxes
from harness.records.fields import Counts, Part
from harness.records.model import VERSION, RunRecord
from harness.support import limits
from harness.support.paths import bundled

RESULTS = Path("results")


class _BoxesInFile(Part):
    """Stands in for `StoredBoxes`."""

    model_config = ConfigDict(extra="ignore")
    per_image: Counts
    path: str = Field("", validate_default=True)

    @field_validator("path")
    @classmethod
    def _own_file(cls, _: str, validation: ValidationInfo) -> str:
        return str(validation.context)

    def boxes(self) -> Boxes:
        return self.read().boxes()

    def read(self) -> StoredBoxes:
        found = load(self.path).found
        if found is None or not np.array_equal(found.per_image, self.per_image):
            raise InputError(f"{self.path} has changed since it was opened")
        return found


class _LazyRecord(RunRecord):
    found: _BoxesInFile | None = None  # type: ignore[assignment]


def reference_folder() -> Path:
    return bundled("results") / "reference"


def slug(name: str) -> str:
    """A name made fit to be part of a file's name."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", name)[:80].strip("-") or "unnamed"


def save(record: RunRecord, folder: Path = RESULTS) -> Path:
    """The file appears whole or not at all, and its name holds a digest, so it replaces no other record."""
    if isinstance(record, _LazyRecord) and record.found:
        record = RunRecord(**{**dict(record), "found": record.found.read()})
    content = record.model_dump_json().encode() + b"\n"
    parts = slug(record.detector.label), slug(record.dataset.label), hashlib.sha256(content).hexdigest()[:10]
    path = folder / f"{'.'.join(parts)}.json"
    unfinished = folder / f".{secrets.token_hex(8)}.tmp"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with unfinished.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        return unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def is_record(path: Path) -> bool:
    """Also true of a damaged one, so that loading it can say what is wrong."""
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    limits.check_size(str(path), path.stat().st_size, limits.MAX_FILE_BYTES)
    return b'"truth_digests"' in path.read_bytes()


def load(path: Path | str, lazy: bool = False) -> RunRecord:
    """A `lazy` record goes back to its file for the detections, which most of a record's numbers are."""
    try:
        return parse(Path(path).read_bytes(), str(path), _LazyRecord if lazy else RunRecord)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def parse(content: bytes, name: str, model: type[RunRecord] = RunRecord) -> RunRecord:
    try:
        return model.model_validate_json(content.removeprefix(b"\xef\xbb\xbf"), context=name)
    except ValidationError as error:
        problems = error.errors(include_url=False)
        for problem in problems:
            if problem["loc"] == ("version",) and isinstance(problem["input"], int):
                raise InputError(
                    f"{name}: a record of version {problem['input']}, and this harness reads "
                    f"versions up to {VERSION}: upgrade it"
                ) from None
        place = ".".join(map(str, problems[0]["loc"]))
        cause = f"{place}: {problems[0]['msg']}".removeprefix(": ")
        raise InputError(f"{name}: not a run record, or a damaged one ({cause})") from None


def record_paths(folders: Iterable[Path]) -> list[Path]:
    """The JSON files directly in these folders, each once."""
    unique = {folder.resolve(): folder for folder in folders}.values()
    return [path for folder in unique for path in sorted(folder.glob("[!.]*.json"), key=str)]


def load_all(folders: Iterable[Path]) -> tuple[dict[Path, RunRecord], list[str]]:
    """The records in these folders, and a message for each file that is damaged."""
    records, damaged = _load_each(record_paths(folders))
    return records, list(damaged.values())


def _load_each(paths: Iterable[Path]) -> tuple[dict[Path, RunRecord], dict[Path, str]]:
    records, damaged = {}, {}
    for path in paths:
        try:
            records[path] = load(path)
        except InputError as error:
            damaged[path] = str(error)
    return records, damaged


def find(name: str | Path, results: Path = RESULTS, prefer_whole: bool = True) -> Path:
    """A record by path, by file name, or the newest by `DETECTOR[@DATASET]`, preferring the user's own.

    With `prefer_whole`, a run that was limited to some images is taken only if there is no other.
    """
    if Path(name).is_file():
        return Path(name)
    name, known = str(name), set()
    for folder in (results, reference_folder()):
        records, damaged = _load_each(record_paths([folder]))
        for path, message in damaged.items():
            if _may_be_named(path, name):
                raise InputError(f"{message}. It may be the newest run of {name}: delete it, or give a path")
        matches = {path: record for path, record in records.items() if name in _names(path, record)}
        datasets = sorted({record.dataset.label for record in matches.values()})
        if len(datasets) > 1:
            choices = " or ".join(f"{name.partition('@')[0]}@{dataset}" for dataset in datasets)
            raise InputError(f"{name!r} has records on several data sets; say {choices}")
        whole = {path: record for path, record in matches.items() if not record.dataset.limited}
        if candidates := whole if prefer_whole and whole else matches:
            return max(candidates, key=lambda path: records[path].created)
        known |= {f"{record.detector.label}@{record.dataset.label}" for record in records.values()}
    if name.endswith(".json"):
        raise InputError(f"{name}: no such file")
    raise unknown_name("record", name, known)


def _may_be_named(path: Path, name: str) -> bool:
    """By the name that `save` gave the file, which is all that is sure to be left of a damaged record."""
    detector, _, dataset = name.rpartition("@")
    prefixes = f"{slug(name)}.", f"{slug(detector)}.{slug(dataset)}.", f"{slug(detector)}.{slug(dataset)}-"
    return name in (path.name, path.stem) or path.name.startswith(prefixes)


def _names(path: Path, record: RunRecord) -> set[str]:
    label, dataset = record.detector.label, record.dataset
    return {path.name, path.stem, label, f"{label}@{dataset.name}", f"{label}@{dataset.label}"}
