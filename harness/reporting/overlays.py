"""Boxes drawn on their image, in Okabe and Ito's colours, which colour-blind readers can tell apart."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from harness import api
from harness.boxes import Boxes, Floats
from harness.protocols import Match, Scoring
from harness.records.store import slug

COLOURS = {
    Match.ONE_TO_ONE: "#56B4E9",
    Match.ONE_TO_MANY: "#009E73",
    Match.MANY_TO_ONE: "#CC79A7",
    Match.MISSED: "#F0E442",
    Match.FALSE: "#D55E00",
    Match.IGNORED: "#999999",
}
LONGEST_SIDE = 1280
OVERLAY_SUFFIX = ".overlay.jpg"
_DASH = 7


def draw_boxes(image: api.Image, boxes: Boxes, side: int = LONGEST_SIDE) -> Image.Image:
    """The image, reduced to at most `side` pixels, with plain outlines."""
    canvas, scale = _canvas(image, side)
    _outline(canvas, [(outline * scale, COLOURS[Match.ONE_TO_ONE]) for outline in boxes.outlines()])
    return canvas


def draw_matches(
    image: api.Image, scoring: Scoring, image_id: str, side: int = LONGEST_SIDE, legend: bool = True
) -> Image.Image:
    """Detections solid and words dashed, each in the colour of its match kind."""
    canvas, scale = _canvas(image, side)
    kinds = set()
    for outcomes, dashed in (scoring.detections, False), (scoring.words, True):
        own = outcomes.of_image(image_id)
        pairs = zip(own.boxes.boxes.outlines(), map(Match, own.kinds), strict=True)
        _outline(canvas, [(outline * scale, COLOURS[kind]) for outline, kind in pairs], dashed)
        kinds |= set(own.kinds.tolist())
    if not legend:
        return canvas
    key = {kind.label: colour for kind, colour in COLOURS.items() if kind in kinds}
    return _with_legend(canvas, key | {f"{scoring.label}: detections solid, words dashed": "white"})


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


def _canvas(image: api.Image, side: int) -> tuple[Image.Image, float]:
    canvas = Image.fromarray(image)
    canvas.thumbnail((side, side))
    return canvas, max(canvas.size) / max(image.shape[:2])


def _outline(canvas: Image.Image, outlines: list[tuple[Floats, str]], dashed: bool = False) -> None:
    draw = ImageDraw.Draw(canvas)
    width = 2 if dashed else max(3, round(max(canvas.size) / 350))
    for outline, colour in outlines:
        ring = np.vstack([outline, outline[:1]]).clip(-max(canvas.size), 2 * max(canvas.size))
        # A dark rim keeps the line visible on any background.
        for fill, thickness in ("black", width + 2), (colour, width):
            for line in _dashes(ring) if dashed else [ring]:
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
