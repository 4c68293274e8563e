"""Detectors made from a user's function or program."""

from __future__ import annotations

import inspect
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from pydantic import create_model

from harness.api import Detector, Image, Settings
from harness.boxes import Boxes, Detections
from harness.errors import InputError


def as_detections(found: Any) -> Detections:
    """What a detector returned, checked: `Boxes`, or rows of coordinates, each perhaps with a confidence."""
    boxes = found if isinstance(found, Boxes) else _from_rows(found)
    if boxes.confidences is not None and boxes.confidences.shape != (len(boxes),):
        raise ValueError(f"returned {boxes.confidences.size} confidences for {len(boxes)} boxes")
    if not np.isfinite(
        np.append(boxes.vertices, [] if boxes.confidences is None else boxes.confidences)
    ).all():
        raise ValueError("returned NaN or infinity")
    if (np.diff(boxes.starts) < 3).any():
        raise ValueError("returned an outline of fewer than three points")
    return Boxes.from_rectangles(boxes.bounds, boxes.confidences) if boxes.rectangular else boxes


def _from_rows(found: Any) -> Boxes:
    try:
        rows = [np.asarray(row, dtype=np.float64).ravel() for row in found]
    except (TypeError, ValueError):
        raise ValueError(f"returned {found!r:.80}, which is not a list of boxes") from None
    if any(len(row) < 4 for row in rows) or len({(len(row) < 6, len(row) % 2) for row in rows}) > 1:
        raise ValueError(
            "returned rows that are not all `left, top, right, bottom` or all `x1, y1, x2, y2, x3, y3...`, "
            "with a confidence after each or none"
        )
    confidences = [row[-1] for row in rows if len(row) % 2] or None
    outlines = [row[: len(row) // 2 * 2] for row in rows]
    if all(len(outline) == 4 for outline in outlines):
        return Boxes.from_rectangles(outlines, confidences)
    return Boxes.from_polygons(outlines, confidences)


def function_detector(function: Callable[..., Any]) -> type[Detector[Any]]:
    """The function takes the image; its other parameters are the detector's settings."""
    fields: dict[str, Any] = {}
    for parameter in list(inspect.signature(function).parameters.values())[1:]:
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[parameter.name] = (
                type(default) if isinstance(default, bool | str | Path) else Any,
                default,
            )

    class FunctionDetector(Detector[Settings]):
        settings_type = create_model("FunctionSettings", __base__=Settings, **fields)

        def detect(self, image: Image) -> Detections:
            return as_detections(function(image, **dict(self.settings)))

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
            printed = output_of([part.replace("{image}", str(path)) for part in self.settings.arguments])
        return as_detections(line.replace(",", " ").split() for line in printed.splitlines() if line.strip())


def output_of(arguments: list[str], given: bytes = b"") -> str:
    """What a program prints; if it fails, an error with its last words."""
    done = subprocess.run(arguments, input=given, capture_output=True, check=False)
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise RuntimeError(f"{Path(arguments[0]).name} exited with status {done.returncode}: {last_line}")
    return done.stdout.decode("utf-8-sig", errors="replace")
