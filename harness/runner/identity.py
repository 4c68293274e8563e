"""What makes two runs the same: the digests that keep stale work from being reused."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from harness.api import Detector
from harness.errors import InputError
from harness.plugins.registry import ResolvedDetector


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(plain(parts), sort_keys=True).encode()).hexdigest()[:24]


def plain(value: Any) -> Any:
    """As JSON would hold it."""
    return json.loads(json.dumps(value, default=_as_json), parse_constant=str)


def _as_json(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    return to_jsonable_python(value, fallback=lambda other: re.sub(r" at 0x\w+", "", repr(other)))


def digests(resolved: ResolvedDetector, detector: Detector[Any]) -> tuple[str | None, str | None]:
    """Of the detector's source and of its weights, as far as it declares them or its settings name them."""
    sources = [*module_files(resolved.module), *(detector.source_files() or ())]
    weights = [*detector.weight_files(), *filter(Path.is_file, _paths_in_settings(detector))]
    try:
        return files_digest(sources), files_digest(weights)
    except OSError as error:
        raise InputError(f"{resolved.name} depends on {error.filename}: {error.strerror}") from None


def module_files(module: str | None) -> list[Path]:
    """The file of an imported module, if it has one."""
    file = getattr(sys.modules.get(module or ""), "__file__", None)
    return [Path(file)] if file else []


def files_digest(paths: Iterable[Path]) -> str | None:
    """Of the files' contents, and not of where they lie, so that it is the same on every machine."""
    found = [_path_digest(path) for path in dict.fromkeys(Path(path).absolute() for path in paths)]
    return digest(sorted(found)) if found else None


def declares_all_files(detector: Detector[Any]) -> bool:
    """A setting may name a folder, such as a model's, that a fixed declaration could not foresee."""
    if (sources := detector.source_files()) is None:
        return False
    declared = [Path(path).resolve() for path in (*sources, *detector.weight_files())]
    folders = [path.resolve() for path in _paths_in_settings(detector) if path.is_dir()]
    return all(any(folder.is_relative_to(path) for path in declared) for folder in folders)


def _path_digest(path: Path) -> str:
    if path.is_dir():
        return digest({file.relative_to(path).as_posix(): _path_digest(file) for file in _files_in(path)})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files_in(folder: Path) -> Iterator[Path]:
    """Without hidden ones and Python's caches."""
    for path in folder.glob("[!.]*"):
        if not path.is_dir():
            yield path
        elif path.name != "__pycache__":
            yield from _files_in(path)


def _paths_in_settings(detector: Detector[Any]) -> Iterator[Path]:
    """The files and folders that its settings name, also in the form `--model=FILE`."""
    for value in _texts_in(plain(dict(detector.settings))):
        for text in value, value.partition("=")[2]:
            # Unlike Path's methods, these don't raise on text that can't be a path.
            if os.path.exists(path := os.path.expanduser(text)):  # noqa: PTH110, PTH111
                yield Path(path)


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
