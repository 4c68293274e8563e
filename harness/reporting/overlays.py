"""Boxes drawn on their image. Here and in the charts, a colour always means one cause of lost credit."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from harness import api
from harness.boxes import Boxes, Floats
from harness.protocols import Match
from harness.records.store import slug
from harness.scoring import Cause, Outcomes, Scoring

MATCHED, IGNORED = "matched", "ignored"
COLOURS = {
    MATCHED: "#56B4E9",
    Cause.MISSED.label: "#F0E442",
    Cause.CUT_SHORT.label: "#E69F00",
    Cause.TOO_LOOSE.label: "#F2A0D0",
    Cause.SPLIT.label: "#00C48F",
    Cause.MERGED.label: "#9B6DFF",
    Cause.DUPLICATE.label: "#B5E655",
    Cause.BACKGROUND.label: "#F03B20",
    Cause.MISREAD.label: "#FF2BD6",
    IGNORED: "#999999",
}
"""By a box's status: see `statuses`."""
LONGEST_SIDE = 1280
OVERLAY_SUFFIX = ".overlay.jpg"
_WIDTH, _DASH = 2, 6
_CROP_SIZE = 200, 120


@dataclass(frozen=True)
class Outline:
    points: Floats
    colour: str
    dashed: bool = False


def statuses(outcomes: Outcomes) -> list[str]:
    """For each box, the cause of its lost credit, or else `MATCHED` or `IGNORED`."""
    found = []
    for kind, cause in zip(outcomes.kinds.tolist(), outcomes.causes.tolist(), strict=True):
        if cause != Cause.NONE:
            found.append(Cause(cause).label)
        else:
            found.append(IGNORED if kind == Match.IGNORED else MATCHED)
    return found


def outlines_of(outcomes: Outcomes, dashed: bool) -> list[Outline]:
    pairs = zip(outcomes.boxes.boxes.outlines(), statuses(outcomes), strict=True)
    return [Outline(points, COLOURS[status], dashed) for points, status in pairs]


def draw_boxes(image: api.Image, boxes: Boxes, side: int = LONGEST_SIDE) -> Image.Image:
    """The image, reduced to at most `side` pixels, with plain outlines."""
    return draw_outlines(image, [Outline(points, COLOURS[MATCHED]) for points in boxes.outlines()], side)


def draw_matches(
    image: api.Image, scoring: Scoring, image_id: str, side: int = LONGEST_SIDE, legend: bool = True
) -> Image.Image:
    """Detections solid and words dashed, each in the colour of its status."""
    words, detections = scoring.words.of_image(image_id), scoring.detections.of_image(image_id)
    canvas = draw_outlines(image, outlines_of(detections, False) + outlines_of(words, True), side)
    if not legend:
        return canvas
    present = {*statuses(words), *statuses(detections)}
    key = {status: colour for status, colour in COLOURS.items() if status in present}
    return _with_legend(canvas, key | {f"{scoring.label}: detections solid, words dashed": "white"})


def draw_outlines(image: api.Image, outlines: Sequence[Outline], side: int) -> Image.Image:
    canvas = Image.fromarray(image)
    canvas.thumbnail((side, side))
    _draw(canvas, outlines, np.zeros(2), max(canvas.size) / max(image.shape[:2]))
    return canvas


def draw_crop(photo: Image.Image, outlines: Sequence[Outline]) -> Image.Image:
    """The first outline with its surroundings, enlarged or reduced to one size. The others lie under it."""
    low, high = outlines[0].points.min(axis=0), outlines[0].points.max(axis=0)
    size = np.array(_CROP_SIZE)
    room = high - low + max((high - low).min(), 16)
    scale = float((size / room).min())
    corner = (low + high - size / scale) / 2
    extent = [*corner, *(corner + size / scale)]
    canvas = photo.transform(_CROP_SIZE, Image.Transform.EXTENT, extent, Image.Resampling.BICUBIC)
    _draw(canvas, outlines[::-1], corner, scale)
    return canvas


def save(overlay: Image.Image, path: Path) -> None:
    overlay.save(path, quality=90, subsampling=0)  # Subsampling would wash out the thin lines' colours.


def overlay_paths(folder: Path, names: Iterable[str]) -> list[Path]:
    """Distinct files directly in `folder`, whatever the names hold, and never a photo's own name."""
    taken: dict[str, Path] = {}
    for name in map(slug, names):
        stems = (f"{name}-{number}" if number > 1 else name for number in count(1))
        stem = next(stem for stem in stems if stem.lower() not in taken)
        taken[stem.lower()] = folder / f"{stem}{OVERLAY_SUFFIX}"
    return list(taken.values())


def _draw(canvas: Image.Image, outlines: Sequence[Outline], corner: Floats, scale: float) -> None:
    draw, reach = ImageDraw.Draw(canvas), max(canvas.size)
    for outline in outlines:
        points = (outline.points - corner) * scale
        ring = np.vstack([points, points[:1]]).clip(-4 * reach, 5 * reach)
        # A dark rim keeps the line visible on any background.
        for fill, thickness in ("black", _WIDTH + 2), (outline.colour, _WIDTH):
            for line in _dashes(ring) if outline.dashed else [ring]:
                draw.line(line.ravel().tolist(), fill, thickness, "curve")


def _dashes(ring: Floats) -> Floats:
    along = np.append(0, np.hypot(*np.diff(ring, axis=0).T).cumsum())
    stops = np.arange(0, along[-1] + 1, 2 * _DASH)[:, None] + [0, _DASH / 2, _DASH]
    return np.stack([np.interp(stops, along, axis) for axis in ring.T], axis=-1)


def _with_legend(canvas: Image.Image, key: Mapping[str, str]) -> Image.Image:
    size = max(12, canvas.width // 60)
    font, line = ImageFont.load_default(size), size * 3 // 2
    places, x, y = [], size, canvas.height + size // 3
    for label in key:
        length = int(font.getlength(label))
        if x > size and x + length > canvas.width:
            x, y = size, y + line
        places.append((x, y))
        x += length + size
    sheet = Image.new("RGB", (canvas.width, y + line))
    sheet.paste(canvas)
    for place, (label, colour) in zip(places, key.items(), strict=True):
        ImageDraw.Draw(sheet).text(place, label, colour, font)
    return sheet
