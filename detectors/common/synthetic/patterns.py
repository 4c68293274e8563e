"""Rows and grids of like shapes, which resemble lines of text: tiles, windows, keys, railings and dots."""

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common.labelled import LabelledImage, no_rectangles
from detectors.common.synthetic.backgrounds import colour, flat
from detectors.common.synthetic.camera import photograph
from detectors.common.synthetic.shapes import draw_pictogram

SIDE = 480
STAMP = 48
"""Shapes are drawn at this size, and then reduced."""


def pattern(random: np.random.Generator) -> LabelledImage:
    """A photo of one pattern, with no text in it."""
    height = int(np.exp(random.uniform(np.log(8), np.log(44))))
    width = max(2, round(height * np.exp(random.normal(-0.25, 0.5))))
    shape = cv2.resize(_stamp(random), (width, height), interpolation=cv2.INTER_AREA)[..., None] / 255
    column_pitch = width + max(1, round(height * random.uniform(0.06, 0.7)))
    row_pitch = height + max(1, round(height * random.choice([0.15, 0.4, 1, 2.5]) * random.uniform(0.5, 1.3)))
    missing, mottling = random.choice([0, 0, 0.1, 0.25]), random.choice([0, 8, 40])
    stagger = random.random() < 0.2

    ground, paint = colour(random), colour(random)
    if abs(ground.mean() - paint.mean()) < 50:
        paint = (ground + 128) % 256
    image = flat(ground, SIDE, SIDE)
    first_row, first_column = random.integers(5, SIDE // 3, 2)
    last_row, last_column = SIDE - random.integers(5, SIDE // 3, 2)
    for row, top in enumerate(range(first_row, last_row - height, row_pitch)):
        start = first_column + stagger * (row % 2) * column_pitch // 2
        for left in range(start, last_column - width, column_pitch):
            if random.random() >= missing:
                shade = (paint + random.normal(0, mottling)).clip(0, 255)
                image[top : top + height, left : left + width] = ground + shape * (shade - ground)

    corners = np.array([[0, 0], [SIDE, 0], [SIDE, SIDE], [0, SIDE]], np.float32)
    moved = corners + random.normal(0, random.choice([0, 10, 35]), (4, 2)).astype(np.float32)
    viewpoint = cv2.getPerspectiveTransform(corners, moved)
    seen = np.asarray(
        cv2.warpPerspective(image, viewpoint, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE), np.uint8
    )
    return LabelledImage(
        "pattern", "synthetic", photograph(random, seen, random.uniform(0.4, 1.3)), no_rectangles()
    )


def _stamp(random: np.random.Generator) -> NDArray[np.uint8]:
    """A box, a window with panes, a disc or ring, or a pictogram."""
    ink = np.zeros((STAMP, STAMP), np.uint8)
    kind, stroke = random.random(), int(random.integers(3, 10))
    middle = STAMP // 2
    if kind < 0.3:
        ink[:] = 255
    elif kind < 0.55:
        ink[:] = 255
        ink[stroke:-stroke, stroke:-stroke] = 0
    elif kind < 0.7:
        ink[:] = 255
        ink[:, middle - 2 : middle + 2] = 0
        bar = int(random.integers(STAMP))
        ink[bar : bar + 4] = 0
    elif kind < 0.85:
        cv2.circle(ink, (middle, middle), middle - 3, 255, -1 if random.random() < 0.7 else 4, cv2.LINE_AA)
    else:
        draw_pictogram(random, ink, np.full(2, STAMP / 2), middle, [255])
    return ink
