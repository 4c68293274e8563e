"""Detectors made from a user's function or program."""

from __future__ import annotations

import inspect
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import PIL.Image
from pydantic import create_model

from harness.api import Detector, Image, Settings
from harness.boxes import Detections
from harness.errors import InputError
from harness.formats import read_boxes
from harness.formats.arrays import as_boxes


def function_detector(function: Callable[..., Any]) -> type[Detector[Any]]:
    """The function takes the image; its other parameters are the detector's settings."""
    if not (parameters := list(inspect.signature(function).parameters.values())):
        raise InputError("a detector function takes the image as its first parameter, and this one has none")
    fields: dict[str, Any] = {}
    for parameter in parameters[1:]:
        name, default = parameter.name, ... if parameter.default is parameter.empty else parameter.default
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if not name.startswith("_") and not hasattr(Settings, name):
            kind = type(default) if isinstance(default, bool | str | Path | tuple) else Any
            fields[name] = kind, default
        elif default is ...:
            raise InputError(f"a setting can't be called {name}: rename that parameter, or give it a default")

    class FunctionDetector(Detector[Settings]):
        __doc__ = function.__doc__
        settings_type = create_model("FunctionSettings", __base__=Settings, **fields)

        def detect(self, image: Image) -> Detections:
            found = function(image, **dict(self.settings))
            try:
                return as_boxes(found)
            except (TypeError, ValueError) as error:
                raise ValueError(f"returned {found!r:.60}, which is not boxes: {error}") from None

    return FunctionDetector


class CommandSettings(Settings):
    arguments: tuple[str, ...]


class Command(Detector[CommandSettings]):
    """Runs a program once an image, with no shell, and reads the boxes that it prints."""

    settings_type = CommandSettings

    def __init__(self, settings: CommandSettings) -> None:
        super().__init__(settings)
        if not any("{image}" in argument for argument in settings.arguments):
            raise InputError("the command needs {image} where the image's path goes")
        if not (program := shutil.which(settings.arguments[0])):
            raise InputError(
                f"cannot run {settings.arguments[0]!r}: no such program, or it is not executable"
            )
        self.program = Path(program)

    def weight_files(self) -> list[Path]:
        return [self.program]

    def detect(self, image: Image) -> Detections:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "image.png")
            PIL.Image.fromarray(image).save(path, compress_level=0)
            printed = Path(folder, "output.txt")
            arguments = [part.replace("{image}", str(path)) for part in self.settings.arguments]
            printed.write_bytes(output_of(arguments))
            try:
                return read_boxes(printed, "detections").boxes.boxes
            except InputError as error:
                raise ValueError(error) from None  # Bad output costs this image, not the run.


def output_of(arguments: list[str], given: bytes = b"") -> bytes:
    """What a program prints; if it fails, an error with its last words."""
    done = subprocess.run(arguments, input=given, capture_output=True, check=False)
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise RuntimeError(f"{Path(arguments[0]).name} exited with status {done.returncode}: {last_line}")
    return done.stdout
