"""Where text of any size and angle lies in a photo, by a small network that scans every octave of it.

For each cell the network gives six values: the log-odds that it lies on a line of text, the log of that
line's height, the cosine and sine of twice its angle, and the way from the cell to its centre line.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.special import expit, logit

from detectors.common.columns import Columns
from detectors.common.lines.frames import Points
from detectors.common.pyramid import Pyramid
from detectors.common.weights import Network
from harness.api import Image
from harness.boxes import Floats

CELL = 8
USUAL_HEIGHT = 14
LOWEST, HIGHEST = 9, 27
"""The heights that one octave answers for, in its own pixels. The finest also answers for lower text."""
SIZE_STEP = 16
TILE, CONTEXT = 1280, 32
"""Tiles bound the memory. The network also sees so many pixels round the area that it answers for."""
HINT_HEIGHT, BLOCK = 26, 64
"""The finest octave is three quarters of the work. It is scanned only in and next to the blocks where the
next octave sees even a faint hint of text this low. Both are in the finest octave's pixels."""
FAINTEST = 0.2
"""Cells that score less are background."""

Area = tuple[int, int, int, int]
"""Left, top, right and bottom, between pixel edges."""


@dataclass(frozen=True, eq=False)
class TextMap(Columns):
    """Points on the centre lines of text, in the photo's pixels."""

    points: Points
    heights: Floats
    doubled_directions: Points
    """The square of the unit vector along the line, which is the same for both ways along it."""
    scores: Floats


def text_map(network: Network, photo: Image, min_height: float) -> TextMap:
    """Octaves that hold only text lower than `min_height` are passed over."""
    pyramid = Pyramid(np.asarray(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), np.uint8))
    finest = int(np.log2(max(1, min_height / LOWEST)))
    coarsest = max(finest + 1, int(np.log2(max(1, min(photo.shape[:2]) / USUAL_HEIGHT))))
    parts = []
    for octave in range(finest + 1, coarsest + 1):
        image = pyramid.level(octave)
        cells = _scan(network, image, _tiles(image))
        if octave == finest + 1:
            hints = 2 * cells.points[2 * cells.heights < HINT_HEIGHT]
            fine = _scan(network, pyramid.level(finest), _areas_round(hints, pyramid.level(finest)))
            parts.append(_zoomed(fine, 2**finest))
        parts.append(_zoomed(cells[cells.heights > LOWEST], 2**octave))
    return TextMap.concatenate(parts)


def _zoomed(cells: TextMap, zoom: int) -> TextMap:
    cells = cells[cells.heights < HIGHEST]
    return replace(cells, points=cells.points * zoom, heights=cells.heights * zoom)


def _tiles(image: Image) -> list[Area]:
    height, width = image.shape
    return [
        (left, top, min(width, left + TILE), min(height, top + TILE))
        for top in range(0, height, TILE)
        for left in range(0, width, TILE)
    ]


def _areas_round(points: Points, image: Image) -> Iterator[Area]:
    """Rectangles that do not overlap, and cover the blocks with a point in or near them."""
    wanted = np.zeros(np.array(image.shape) // BLOCK + 1, bool)
    for corner in BLOCK / 4 * np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]):
        rows = ((points + corner).imag // BLOCK).clip(0, wanted.shape[0] - 1)
        columns = ((points + corner).real // BLOCK).clip(0, wanted.shape[1] - 1)
        wanted[rows.astype(int), columns.astype(int)] = True
    for left, top, right, bottom in _tiles(image):
        blocks = wanted[top // BLOCK : -(-bottom // BLOCK), left // BLOCK : -(-right // BLOCK)]
        for rows, columns in _filled_to_rectangles(blocks):
            yield (
                left + columns.start * BLOCK,
                top + rows.start * BLOCK,
                min(right, left + columns.stop * BLOCK),
                min(bottom, top + rows.stop * BLOCK),
            )


def _filled_to_rectangles(mask: NDArray[np.bool_]) -> list[tuple[slice, slice]]:
    while True:
        rectangles = ndimage.find_objects(ndimage.label(mask)[0])
        if all(mask[rectangle].all() for rectangle in rectangles):
            return rectangles
        for rectangle in rectangles:
            mask[rectangle] = True


def _scan(network: Network, image: Image, areas: Iterable[Area]) -> TextMap:
    parts = [TextMap(np.empty(0, complex), np.empty(0), np.empty(0, complex), np.empty(0))]
    for left, top, right, bottom in areas:
        first_row, first_column = max(0, top - CONTEXT), max(0, left - CONTEXT)
        seen = image[first_row : bottom + CONTEXT, first_column : right + CONTEXT]
        extra_rows, extra_columns = (-side % SIZE_STEP for side in seen.shape)
        padded = cv2.copyMakeBorder(seen, 0, extra_rows, 0, extra_columns, cv2.BORDER_REPLICATE)
        answers = network.run(None, {"images": padded[None]})[0][0]

        rows, columns = np.nonzero(answers[0] > logit(FAINTEST))
        x, y = first_column + (columns + 0.5) * CELL, first_row + (rows + 0.5) * CELL
        odds, size, cosine, sine, shift_x, shift_y = answers[:, rows, columns].astype(np.float64)
        points = x + CELL * shift_x + 1j * (y + CELL * shift_y)
        cells = TextMap(
            points, USUAL_HEIGHT * np.exp(size), np.exp(1j * np.arctan2(sine, cosine)), expit(odds)
        )
        parts.append(cells[(x > left) & (x < right) & (y > top) & (y < bottom)])
    return TextMap.concatenate(parts)
