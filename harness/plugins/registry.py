"""From the names that users type to detectors and classification tasks."""

from __future__ import annotations

import json
import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from harness.api import Detector, Settings, Task
from harness.errors import InputError, unknown_name
from harness.plugins.adapters import Command, function_detector

_EXTRAS = {
    "detectors": ("cv2", "onnxruntime" if sys.version_info < (3, 15) else "onnx", "scipy"),
    "densecrf": ("pydensecrf",),
    "train": ("huggingface_hub", "onnx", "safetensors", "sklearn", "torch"),
    "dashboard": ("pandas", "streamlit"),
    "cluster": ("dask", "distributed"),
    "rapidocr": ("onnxruntime", "rapidocr"),
}


def detector_names() -> list[str]:
    return sorted(entry_points(group="harness.detectors").names)


def task_names() -> list[str]:
    return sorted(entry_points(group="harness.tasks").names)


@contextmanager
def needing_extras(user: str, extra: str | None = None) -> Iterator[None]:
    """Turns the lack of an optional package into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        extras = [name for name, packages in _EXTRAS.items() if package in packages]
        if not extras:
            raise
        needed = extra if extra and extras != ["densecrf"] else extras[0]
        advice = f'run `pip install ".[{needed}]"` in a clone of this project'
        if needed == "densecrf":
            advice += ", with a C++ compiler installed"
        raise InputError(f"{user} needs {package}: {advice}") from error


@dataclass(frozen=True)
class ResolvedDetector:
    """The class and the variant that a name stands for."""

    name: str
    variant: str | None
    kind: type[Detector[Any]]
    module: str | None
    """Where its code starts."""
    preset: Mapping[str, Any]

    @property
    def defaults_for_rectangles(self) -> dict[str, Any]:
        """The class's, except for the settings that the variant fixes."""
        defaults = self.kind.defaults_for_rectangles
        return {key: value for key, value in defaults.items() if key not in self.preset}

    def settings(self, overrides: Mapping[str, Any]) -> Settings:
        """Overrides may be text, as typed after `--set`."""
        fields = self.kind.settings_type.model_fields
        values = dict(self.preset)
        for key, value in overrides.items():
            if key not in fields:
                raise unknown_name(f"{self.name} setting", key, fields)
            values[key] = _from_text(value, fields[key].annotation) if isinstance(value, str) else value
        try:
            return self.kind.settings_type(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            place = "settings"
            if problem["loc"]:
                key = str(problem["loc"][0])
                place = f"setting {key}={overrides[key]}" if key in overrides else f"setting {key}"
            cause = problem["msg"].removeprefix("Value error, ")
            raise InputError(f"{self.name} {place}: {cause}") from None

    def build(self, overrides: Mapping[str, Any]) -> Detector[Any]:
        settings = self.settings(overrides)
        try:
            with needing_extras(self.name), redirect_stdout(sys.stderr):
                return self.kind(settings)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"cannot build {self.name}: {type(error).__name__}: {error}") from error


def load_detector(spec: str, overrides: Mapping[str, Any] | None = None) -> Detector[Any]:
    """`spec` is `NAME[:VARIANT]`, `MODULE:CALLABLE[:VARIANT]` or `command:PROGRAM ARGUMENT...`."""
    return resolve_detector(spec).build(overrides or {})


def resolve_detector(spec: str) -> ResolvedDetector:
    name, _, rest = spec.partition(":")
    if name == "command":
        try:
            arguments = shlex.split(rest)
        except ValueError as error:
            raise InputError(f"cannot split the command {rest!r}: {error}") from None
        words = [Path(word).name for word in arguments if word != "{image}"]
        return ResolvedDetector(" ".join(words), None, Command, None, {"arguments": arguments})
    registered = entry_points(group="harness.detectors")
    if name in registered.names:
        point, variant = registered[name], rest
    else:
        module = _module_of(name)
        if not _importable(module):
            hint = " (nor is it a module that can be imported from here)" if rest else ""
            raise InputError(f"{unknown_name('detector', name, registered.names)}{hint}")
        attribute, _, variant = rest.partition(":")
        if not all(part.isidentifier() for part in attribute.split(".")):
            raise InputError(f"{name} is a module: name the detector in it, as in {module}:detect")
        point = EntryPoint(f"{module}:{attribute}", f"{module}:{attribute}", "")
    kind = _detector_type(point)
    return ResolvedDetector(
        point.name, variant or None, kind, point.module, _preset(point.name, kind, variant)
    )


def load_task(name: str, split: str | None = None) -> Task:
    kind: type[Task] = _load(entry_points(group="harness.tasks")[name])
    if split is not None and split not in kind.splits:
        raise unknown_name(f"{name} split", split, kind.splits)
    return kind(split or kind.splits[0])


def _module_of(name: str) -> str:
    """A Python file stands for its module."""
    path = Path(name).expanduser()
    if path.suffix != ".py" or not path.is_file():
        return name
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.insert(0, folder)
    return path.stem


def _importable(module: str) -> bool:
    return all(part.isidentifier() for part in module.split(".")) and bool(find_spec(module.split(".")[0]))


def _load(point: EntryPoint) -> Any:
    try:
        # Standard output is kept for results, whatever a user's module prints as it loads.
        with needing_extras(point.name), redirect_stdout(sys.stderr):
            found = import_module(point.module)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import {point.module}: {type(error).__name__}: {error}") from error
    for part in point.attr.split("."):
        if not hasattr(found, part):
            public = [key for key, value in vars(found).items() if callable(value) and key[0] != "_"]
            raise unknown_name(f"{point.module} attribute", part, public)
        found = getattr(found, part)
    return found


def _detector_type(point: EntryPoint) -> type[Detector[Any]]:
    found = _load(point)
    if isinstance(found, type) and issubclass(found, Detector):
        return found
    if isinstance(found, type) or not callable(found):
        raise InputError(f"{point.value} is neither a function nor a subclass of harness.api.Detector")
    return function_detector(found)


def _preset(name: str, kind: type[Detector[Any]], variant: str | None) -> dict[str, Any]:
    if not variant:
        return {}
    if variant not in kind.variants:
        raise unknown_name(f"{name} variant", variant, kind.variants)
    return _preset(name, kind, kind.variants[variant].base) | dict(kind.variants[variant].changes)


def _from_text(text: str, annotation: Any) -> Any:
    if annotation in (str, Path, str | None, Path | None):
        return text
    with suppress(ValueError):
        return json.loads(text)
    if "," in text or getattr(annotation, "__origin__", None) in (tuple, list, frozenset):
        return [_from_text(part.strip(), None) for part in text.split(",")]
    return {"True": True, "False": False, "None": None}.get(text, text)
