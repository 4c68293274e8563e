"""The installed fonts, and their glyphs as arrays."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from harness.errors import InputError

NOT_LATIN_TEXT = re.compile(
    r"symbol|math|d050000l|tamil|weather|keyb|_K\.|_I\.|initial|hairline|dseg7|unrespon", re.I
)
# Most real signs are set in a grotesque.
SIGN_FACES = re.compile(
    r"liberationsans|nimbussans|heros|freesans|gillius|roadgeek|din|urwgothic|roboto", re.I
)


@dataclass(frozen=True)
class Glyph:
    ink: NDArray[np.uint8]
    left: int
    top: int
    """From the baseline, so negative."""
    advance: float


@cache
def font_families() -> list[list[Path]]:
    """Grouped by folder, so that a family with a hundred weights counts once."""
    folder = Path(os.environ.get("HARNESS_FONTS", "/usr/share/fonts"))
    families = defaultdict(list)
    for path in sorted(folder.rglob("*.[ot]tf")):
        if not NOT_LATIN_TEXT.search(path.name):
            families[path.parent].append(path)
    if not families:
        raise InputError(
            f"no .ttf or .otf fonts in {folder}: install some, or set HARNESS_FONTS to a folder of them"
        )
    return list(families.values())


@cache
def _sign_faces() -> list[Path]:
    return [path for family in font_families() for path in family if SIGN_FACES.search(path.name)]


def choose_font(random: np.random.Generator, plain: bool = False) -> Path:
    families = font_families()
    while True:
        family = families[random.integers(len(families))]
        if plain or random.random() < 0.3:
            family = _sign_faces() or family
        path = family[random.integers(len(family))]
        slanted = re.search("ital|obli", path.name, re.I)
        if not slanted or random.random() < 0.3:
            return path


@lru_cache(maxsize=256)
def _face(path: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=100_000)
def glyph(path: Path, size: int, character: str) -> Glyph | None:
    """None if it leaves no ink."""
    face = _face(path, size)
    left, top, right, bottom = map(int, face.getbbox(character, anchor="ls"))
    canvas = Image.new("L", (right - left + 1, bottom - top + 1))
    ImageDraw.Draw(canvas).text((-left, -top), character, 255, face, anchor="ls")
    ink = np.asarray(canvas)
    rows, columns = np.flatnonzero((ink > 60).any(1)), np.flatnonzero((ink > 60).any(0))
    if not len(rows):
        return None
    trimmed = ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return Glyph(trimmed, left + int(columns[0]), top + int(rows[0]), face.getlength(character))
