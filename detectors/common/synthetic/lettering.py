"""Sets a block of text: its ink, and where each letter lies."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common.labelled import Rectangles
from detectors.common.synthetic.fonts import Glyph, choose_font, glyph
from detectors.common.synthetic.shapes import draw_pictogram
from detectors.common.synthetic.wording import line_of_words, lone_character


@dataclass(frozen=True)
class Block:
    ink: NDArray[np.uint8]
    size: int
    """The font size of its largest line."""
    words: list[str]
    characters: str
    boxes: Rectangles
    """A row a character, by pixel edges."""
    word_of: NDArray[np.intp]


@dataclass(frozen=True)
class _Style:
    font: Path
    size: int
    case: str
    tracking: float
    space: float
    small_capitals: bool


def _style(random: np.random.Generator, size: int, plain: bool) -> _Style:
    case = str(random.choice(["upper", "title", "sentence", "lower"], p=[0.45, 0.3, 0.15, 0.1]))
    spaced = random.random() < 0.15 and not plain
    tracking = random.uniform(0.08, 0.55) if spaced else random.normal(0.01, 0.03)
    space = random.uniform(0.19, 0.45) if random.random() < 0.88 else random.uniform(0.5, 1.6)
    return _Style(
        choose_font(random, plain),
        size,
        case,
        tracking * size,
        (space + 1.3 * max(tracking, 0)) * size,
        case == "upper" and random.random() < 0.1,
    )


def _set_line(words: list[str], style: _Style) -> list[tuple[int, str, Glyph, int]]:
    """Each character's word, itself, its glyph and its left edge."""
    placed, pen = [], 0.0
    for index, word in enumerate(words):
        for position, character in enumerate(word):
            size = style.size * 3 // 4 if style.small_capitals and position else style.size
            if shape := glyph(style.font, size, character):
                placed.append((index, character, shape, round(pen) + shape.left))
                pen += shape.advance + style.tracking
        pen += style.space
    return placed


def set_block(
    random: np.random.Generator, size: int, lines: int, most_words: int, plain: bool, mixed_sizes: bool
) -> Block | None:
    """None if the font drew nothing."""
    style, alignment = (
        _style(random, size, plain),
        random.choice([0, 0.5, 0.5, 1], p=[0.45, 0.25, 0.25, 0.05]),
    )
    leading = random.uniform(0.03, 0.3) if random.random() < 0.5 else random.uniform(0.2, 0.9)
    words: list[str] = []
    placed: list[tuple[int, str, Glyph, int, int]] = []
    bottom = 0
    for line in range(lines):
        if line and mixed_sizes and random.random() < 0.4:
            style = _style(random, int(random.choice([size // 3, size // 2, size * 3 // 4, size])), plain)
        text = line_of_words(random, int(random.integers(1, most_words + 1)), style.case, readable=plain)
        row = _set_line(text, style)
        if not row:
            return None
        baseline = bottom + round(leading * style.size) - min(shape.top for _, _, shape, _ in row)
        shift = round(-alignment * (row[-1][3] + row[-1][2].ink.shape[1]))
        placed += [(len(words) + i, c, shape, x + shift, baseline + shape.top) for i, c, shape, x in row]
        bottom = baseline + max(shape.top + len(shape.ink) for _, _, shape, _ in row)
        words += text

    boxes = np.array([(x, y, x + shape.ink.shape[1], y + len(shape.ink)) for _, _, shape, x, y in placed])
    margins = (random.uniform(0.15, 0.9, 4) * size).astype(int)
    side = int(random.integers(4)) if random.random() < 0.3 else None
    pictogram = int(random.uniform(0.7, 2) * size)
    if side is not None:
        margins[side] += pictogram + size // 4
    boxes += np.tile(margins[:2] - boxes[:, :2].min(0), 2)
    ink = np.zeros((boxes[:, 2:].max(0) + margins[2:])[::-1], np.uint8)
    for (_, _, shape, _, _), (left, top, right, lower) in zip(placed, boxes, strict=True):
        np.maximum(ink[top:lower, left:right], shape.ink, out=ink[top:lower, left:right])
    if side is not None:
        _add_pictogram(random, ink, side, pictogram, size // 8)
    if random.random() < 0.12:
        rule = int(boxes[:, 3].max() + 0.1 * size)
        cv2.line(ink, (int(boxes[:, 0].min()), rule), (int(boxes[:, 2].max()), rule), 255, max(1, size // 20))
    characters = "".join(character for _, character, *_ in placed)
    return Block(ink, size, words, characters, boxes.astype(np.float32), np.array([row[0] for row in placed]))


def set_character(random: np.random.Generator, size: int) -> Block | None:
    """One character with room round it, as on a door or a platform, and sometimes in a ring."""
    character = lone_character(random)
    shape = glyph(choose_font(random, plain=random.random() < 0.6), size, character)
    if shape is None:
        return None
    height, width = shape.ink.shape
    radius = round(np.hypot(width, height) * random.uniform(0.55, 0.9))
    ink = np.zeros((2 * radius + size // 4,) * 2, np.uint8)
    middle = len(ink) // 2
    if random.random() < 0.3:
        cv2.circle(ink, (middle, middle), radius, 255, int(random.integers(1, size // 10)), cv2.LINE_AA)
    left, top = middle - width // 2, middle - height // 2
    ink[top : top + height, left : left + width] |= shape.ink
    box = np.array([[left, top, left + width, top + height]], np.float32)
    return Block(ink, size, [character], character, box, np.zeros(1, np.intp))


def _add_pictogram(
    random: np.random.Generator, ink: NDArray[np.uint8], side: int, extent: int, inset: int
) -> None:
    """In the margin on that side: left, top, right or bottom."""
    centre = np.array(ink.shape[::-1]) / 2
    axis = side % 2
    centre[axis] = inset + extent / 2 if side < 2 else 2 * centre[axis] - inset - extent / 2
    draw_pictogram(random, ink, centre, min(extent, *ink.shape) / 2, (255,))
