"""What a visitor uploads: a photo to take through a detector's stages, or result files to score."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from harness import api
from harness.analysis.inspection import truth_of
from harness.boxes import Boxes
from harness.data import Dataset
from harness.errors import InputError, unknown_name
from harness.evaluation.submission import Submission, record_at
from harness.formats.arrays import as_boxes
from harness.plugins.registry import choose, detector_names, needing_extras
from harness.reporting.overlays import draw_boxes
from harness.support import limits
from harness.support.images import decode_image

MAX_UPLOAD_MB = 50
RESULT_SUFFIXES = (".zip", ".json", ".xml", ".txt")
_SIDE = 1024
_MOST_DRAWN = 20_000
_CONFIDENCES = {"under 0.7": "#D55E00", "0.7 to 0.9": "#F0E442", "over 0.9": "#56B4E9"}


@dataclass(frozen=True)
class Panel:
    title: str
    description: str
    picture: Image.Image
    legend: dict[str, str]
    """Each label's CSS colour."""


def detector_choices() -> list[str]:
    """Only installed detectors: a name from a URL must never choose a module or a command."""
    names = []
    for name in detector_names():
        with suppress(InputError):
            names += [name, *(f"{name}:{variant}" for variant in choose(name).kind.variants)]
    return sorted(names, key=lambda name: ":" in name)


def stages_of(detector: api.Detector[Any], content: bytes, name: str) -> list[Panel]:
    """A detector that names no stages shows only its words."""
    limits.check_size(name, len(content), MAX_UPLOAD_MB * 2**20)
    image = decode_image(content, name, upright=True)
    stages: Sequence[api.Stage]
    with needing_extras("this detector"):
        if isinstance(detector, api.Staged):
            stages = detector.stages(image)
        else:
            stages = [api.Stage("words", "The detections", as_boxes(detector.detect(image.copy())))]
    return [_panel(image, stage, stage is stages[-1]) for stage in stages]


def read_upload(content: bytes, name: str, dataset: Dataset) -> Submission:
    """Only the ending of `name` is used."""
    limits.check_size(name, len(content), MAX_UPLOAD_MB * 2**20)
    if (suffix := PurePosixPath(name).suffix.lower()) not in RESULT_SUFFIXES:
        raise unknown_name("kind of file", suffix, RESULT_SUFFIXES)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path, truth = Path(folder, f"upload{suffix}"), truth_of(dataset)
        path.write_bytes(content)
        try:
            record = record_at(path)
            submission = Submission.of_record(record, truth) if record else Submission.of_files(path, truth)
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from None
    found = submission.found
    warnings = [warning.replace(str(path), name) for warning in found.warnings]
    return replace(submission, found=replace(found, warnings=warnings))


def _panel(image: api.Image, stage: api.Stage, last: bool) -> Panel:
    legend = {label: "#{:02x}{:02x}{:02x}".format(*colour) for label, colour in stage.legend.items()}
    backdrop = image if stage.picture is None else stage.picture
    boxes = Boxes.from_rectangles([]) if stage.boxes is None else stage.boxes
    title = stage.name.capitalize() + ("" if stage.boxes is None else f" ({len(boxes):,})")
    if last or stage.boxes is None:
        return Panel(title, stage.description, draw_boxes(backdrop, boxes, _SIDE), legend)
    if boxes.confidences is not None and len(boxes):
        legend |= {f"score {label}": colour for label, colour in _CONFIDENCES.items()}
    return Panel(title, stage.description, _thin_outlines(backdrop, boxes), legend)


def _thin_outlines(image: api.Image, boxes: Boxes) -> Image.Image:
    """On a dimmed photo, so that thousands of them stay readable."""
    canvas = Image.fromarray(image)
    canvas.thumbnail((_SIDE, _SIDE))
    canvas, scale = canvas.point(lambda level: level // 2), canvas.width / image.shape[1]
    draw, colours = ImageDraw.Draw(canvas), list(_CONFIDENCES.values())
    scores = np.ones(len(boxes)) if boxes.confidences is None else boxes.confidences
    bands, width = np.searchsorted([0.7, 0.9], scores), 1 if boxes.confidences is None else 2
    for outline, band in zip(boxes.outlines()[:_MOST_DRAWN], bands, strict=False):
        draw.line((np.vstack([outline, outline[:1]]) * scale).ravel().tolist(), colours[band], width)
    return canvas
