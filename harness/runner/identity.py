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

_PATH_START = r"(?<![\w.:/\\])"
_FOLDERS = re.compile(_PATH_START + r"""(?:[A-Za-z]:\\|/)(?:[^/\\\s'"][^/\\'"\n:]*[/\\])+""")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(plain(parts), sort_keys=True).encode()).hexdigest()[:24]


def plain(value: Any) -> Any:
    """As JSON would hold it."""
    return json.loads(json.dumps(value, default=_as_json), parse_constant=str)


def _as_json(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    return to_jsonable_python(value, fallback=lambda other: re.sub(r" at 0x\w+", "", repr(other)))


def without_folders(value: Any) -> Any:
    """Records get shared, so a path in the current folder becomes relative, and another its last part."""
    if isinstance(value, dict):
        return {key: without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(without_folders, value))
    if isinstance(value, str):
        relative = re.sub(_PATH_START + re.escape(f"{Path.cwd()}{os.sep}"), "", value)
        return _FOLDERS.sub("", relative).encode(errors="replace").decode()
    return value


def digests(resolved: ResolvedDetector, detector: Detector[Any]) -> tuple[str | None, str | None]:
    """Of the detector's source and of its weights, as far as it declares them or its settings name them."""
    sources = [*module_files(resolved.module), *(detector.source_files() or ())]
    weights = [*detector.weight_files(), *_files_named(plain(dict(detector.settings)))]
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


def _path_digest(path: Path) -> str:
    if path.is_dir():
        inside = [each for each in path.glob("[!.]*") if each.name != "__pycache__"]
        return digest({each.name: _path_digest(each) for each in inside})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files_named(value: Any) -> Iterator[Path]:
    """The files among settings, also in the form `--model=FILE`."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _files_named(item)
    elif isinstance(value, str):
        for text in value, value.partition("=")[2]:
            # Unlike Path's test, this one doesn't raise on text that can't be a path.
            if os.path.isfile(text):  # noqa: PTH113
                yield Path(text)
