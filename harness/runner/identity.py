"""What makes two runs the same: the digests that keep stale work from being reused."""

from __future__ import annotations

import ast
import hashlib
import json
import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from harness.api import Detector
from harness.plugins.registry import ResolvedDetector

_MODEL_FILE = re.compile(
    r".+\.(pt|pth|ckpt|onnx|safetensors|np[yz]|pkl|joblib|h5|keras|pb|tflite|pdi?params|bin|ya?ml)"
)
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
    """Of the detector's source and of its weights.

    A detector that declares no weights is taken to depend on the model files that its source names.
    """
    sources, literals = source_files(resolved.module) if resolved.module else ([], [])
    declared = list(detector.weight_files())
    weights = declared or [path for path in literals if os.path.isfile(path)]  # noqa: PTH113
    return files_digest(sources), files_digest([*weights, *_files_named(plain(dict(detector.settings)))])


def files_digest(paths: Iterable[Path]) -> str | None:
    """By content alone, so that it is the same on every machine."""
    found = set()
    for path in paths:
        with Path(path).open("rb") as file:
            found.add(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(found) if found else None


def _files_named(value: Any) -> Iterator[Path]:
    """The files among settings, and the model files in any folder among them."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _files_named(item)
    elif isinstance(value, str):
        for text in {value, value.partition("=")[2]} - {""}:
            # Unlike Path's tests, these don't raise on text that can't be a path.
            if os.path.isfile(text):  # noqa: PTH113
                yield Path(text)
            elif os.path.isdir(text):  # noqa: PTH112
                yield from (path for path in Path(text).iterdir() if _is_model(path))


def _is_model(path: Path) -> bool:
    return bool(_MODEL_FILE.fullmatch(path.name)) and path.is_file()


def source_files(module: str) -> tuple[list[Path], list[Path]]:
    """The module's file and those of its project that it imports; and where their model files could be.

    Libraries are left to their version numbers, and so is the harness.
    """
    top = module.partition(".")[0]
    spec = find_spec(top)
    locations = list(spec.submodule_search_locations or [spec.origin or "."]) if spec else []
    roots = [Path(location).parent for location in locations]
    roots += [Path(entry) for entry in sys.path if not Path(entry).name.endswith("-packages")]
    files: dict[str, Path | None] = {}
    literals: list[Path] = []
    pending = [module]
    while pending:
        name = pending.pop()
        package = name.partition(".")[0]
        if name in files or package == "harness" or (package != top and package in sys.stdlib_module_names):
            continue
        path = files[name] = _file_of(name, roots if package == top else roots[len(locations) :])
        if "." in name:
            pending.append(name.rpartition(".")[0])
        if path:
            imports, names = _mentions(path.read_bytes())
            home = name if path.name == "__init__.py" else name.rpartition(".")[0]
            depth = len(home.split(".")) if home else 0
            pending += [
                resolve_name(each, home) for each in imports if not each.startswith("." * (depth + 1))
            ]
            literals += [folder / each for each in names for folder in (Path(), path.parent)]
    return [path for path in files.values() if path], literals


def _file_of(module: str, roots: list[Path]) -> Path | None:
    """Found without importing it: a detector's training code may be heavy, or need what isn't installed."""
    stems = [root.joinpath(*module.split(".")) for root in roots]
    candidates = (path for stem in stems for path in (stem / "__init__.py", Path(f"{stem}.py")))
    return next((path for path in candidates if path.is_file()), None)


@lru_cache(maxsize=1024)
def _mentions(source: bytes) -> tuple[list[str], list[str]]:
    """The modules that this source may import, and the names of model files in it."""
    imports, names = [], []
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return [], []
    for node in nodes:
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = "." * node.level + (f"{node.module}." if node.module else "")
            imports += [parent + alias.name for alias in node.names]
        elif (
            isinstance(node, ast.Constant)
            and isinstance(node.value, str)
            and _MODEL_FILE.fullmatch(node.value)
        ):
            names.append(node.value)
    return imports, names
