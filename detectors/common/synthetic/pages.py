"""Pages of print: documents, receipts and screens."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common.labelled import LabelledImage
from detectors.common.synthetic.backgrounds import colour
from detectors.common.synthetic.fonts import choose_font, glyph
from detectors.common.synthetic.wording import line_of_words

CASES = ("sentence", "lower", "title", "upper")


def page(random: np.random.Generator, width: int, height: int, font_size: int) -> LabelledImage:
    """Lines of one font and size, with the exact box of each word."""
    font = choose_font(random, plain=random.random() < 0.5)
    case = str(random.choice(CASES, p=[0.4, 0.2, 0.2, 0.2]))
    line_pitch = round(font_size * random.uniform(1.15, 1.9))
    space = font_size * random.uniform(0.3, 0.55)
    ink = np.zeros((height, width), np.uint8)
    words = []
    for baseline in range(2 * font_size, height - font_size, line_pitch):
        pen = float(font_size)
        line_end = width * min(1, random.uniform(0.3, 3)) - font_size
        for text in line_of_words(random, width // font_size, case):
            word, advance = _set_word(font, font_size, text)
            if pen + advance > line_end:
                break
            left, top = round(pen) - font_size, baseline - 2 * font_size
            area = ink[top : top + word.shape[0], left : left + word.shape[1]]
            word = word[: area.shape[0], : area.shape[1]]
            np.maximum(area, word, out=area)
            x, y, columns, rows = cv2.boundingRect((word > 60).view(np.uint8))
            if rows:
                words.append([left + x, top + y, left + x + columns - 1, top + y + rows - 1])
            pen += advance + space

    paper = colour(random)
    print_colour = np.where(paper.mean() > 128, 0.15 * paper, 255 - 0.15 * paper)
    image = paper + (print_colour - paper) * (ink[..., None] / np.float32(255))
    return LabelledImage(
        "page", "synthetic", image.astype(np.uint8), np.array(words, np.float32).reshape(-1, 4)
    )


def _set_word(font: Path, size: int, text: str) -> tuple[NDArray[np.uint8], float]:
    """Its ink, with the pen starting one size from the left and two from the top, and the pen's advance."""
    ink = np.zeros((3 * size, 2 * size * (len(text) + 1)), np.uint8)
    advance = 0.0
    for character in text:
        if letter := glyph(font, size, character):
            left, top = max(0, size + round(advance) + letter.left), max(0, 2 * size + letter.top)
            area = ink[top : top + letter.ink.shape[0], left : left + letter.ink.shape[1]]
            np.maximum(area, letter.ink[: area.shape[0], : area.shape[1]], out=area)
            advance += letter.advance
    return ink, advance
