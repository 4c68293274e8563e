"""Detectors made from a user's function or program."""

from __future__ import annotations

import inspect
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import PIL.Image
from pydantic import Field, create_model

from harness.api import Detector, Image, Settings
from harness.boxes import Boxes, Detections
from harness.errors import InputError
from harness.formats import ReadOptions, read_boxes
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
            return _returned_boxes(function(image, **dict(self.settings)))

        def source_files(self) -> list[Path] | None:
            return getattr(function, "harness_files", None)

    class BatchFunctionDetector(FunctionDetector):
        __doc__ = function.__doc__

        def detect(self, image: Image) -> Detections:
            return self.detect_batch([image])[0]

        def detect_batch(self, images: Sequence[Image]) -> list[Detections]:
            found = function(list(images), **dict(self.settings))
            if found is None or isinstance(found, Mapping | Boxes):
                raise ValueError(f"returned {found!r:.60}, which is not a list with one result per image")
            return [_returned_boxes(entry) for entry in found]

    return BatchFunctionDetector if getattr(function, "harness_batched", False) else FunctionDetector


def _returned_boxes(found: object) -> Boxes:
    if found is None:
        raise ValueError("returned None; for an image without text, return []")
    try:
        return as_boxes(found)
    except (InputError, TypeError, ValueError) as error:
        raise ValueError(f"returned {found!r:.60}, which is not boxes: {error}") from None


class CommandSettings(Settings):
    arguments: tuple[str, ...]
    columns: str | None = Field(None, description="What each field of a line is, as for --det-columns.")
    scale: str | None = Field(None, description="For coordinates that are not pixels, as for --det-scale.")


class Command(Detector[CommandSettings]):
    """Runs a program once per image, with no shell, and reads the boxes that it prints."""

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

    def load_models(self) -> None:
        """The program starts anew for each image, so there is nothing to warm up."""

    def detect(self, image: Image) -> Detections:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "image.png")
            PIL.Image.fromarray(image).save(path, compress_level=0)
            printed = Path(folder, "output.txt")
            arguments = [part.replace("{image}", str(path)) for part in self.settings.arguments]
            printed.write_bytes(output_of(arguments))
            size = image.shape[1], image.shape[0]
            options = ReadOptions(
                columns=self.settings.columns, scale=self.settings.scale, images=lambda _: size
            )
            try:
                parsed = read_boxes(printed, "detections", options)
            except InputError as error:
                raise ValueError(error) from None  # Bad output costs this image, not the run.
        boxes = parsed.boxes.boxes
        return replace(boxes, texts=None) if parsed.not_utf8 else boxes


def output_of(arguments: list[str], given: bytes = b"") -> bytes:
    """What a program prints; if it fails, an error with its last words."""
    # Not pipes: a child that the program leaves behind would hold them open, and we would wait for it.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        status = subprocess.run(arguments, input=given, stdout=output, stderr=errors, check=False).returncode
        if status:
            errors.seek(0)
            last_line = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise RuntimeError(f"{Path(arguments[0]).name} exited with status {status}: {last_line}")
        output.seek(0)
        return output.read()
