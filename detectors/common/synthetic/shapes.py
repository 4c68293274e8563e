"""Marks that stand beside text and resemble it, but are not text."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

ARROW = np.array([1, 0.1 + 0.8j, 0.1 + 0.25j, -1 + 0.25j, -1 - 0.25j, 0.1 - 0.25j, 0.1 - 0.8j])


def draw_pictogram(
    random: np.random.Generator,
    canvas: NDArray[np.uint8],
    centre: NDArray[np.float64],
    radius: float,
    colour: Sequence[float],
) -> None:
    """An arrow, a barred ring, a star, a polygon, a bar code or a blob."""

    def outline(points: NDArray[np.complex128], filled: bool) -> None:
        corners = [(np.stack([points.real, points.imag], -1) * radius + centre).round().astype(np.int32)]
        if filled:
            cv2.fillPoly(canvas, corners, colour, cv2.LINE_AA)
        else:
            cv2.polylines(canvas, corners, True, colour, max(1, round(radius / 7)), cv2.LINE_AA)

    def ring(count: int) -> NDArray[np.complex128]:
        return -1j * np.exp(2j * np.pi * np.arange(count) / count)

    kind = random.integers(7)
    if kind < 2:
        outline(ARROW * 1j ** (random.choice([0, 2, 4, 6, 0, 4, 1, 3]) / 2), True)
    elif kind == 2:
        outline(0.9 * ring(32), False)
        outline(0.9 * ring(8)[[3, 7]], False)
        outline(ring(7) * random.uniform(0.2, 0.6, 7), True)
    elif kind == 3:
        spikes = int(random.integers(4, 9))
        outline(ring(2 * spikes) * np.tile([1, 0.45], spikes), True)
    elif kind == 4:
        outline(0.9 * ring(int(random.choice([3, 4, 6, 32]))), True)
    elif kind == 5:
        for left in np.arange(-1, 0.9, 0.14):
            outline(
                left + np.array([0, 0, 1, 1]) * random.uniform(0, 0.08) + np.array([-1, 1, 1, -1]) * 0.6j,
                True,
            )
    else:
        outline(ring(14) * random.uniform(0.25, 1, 14), random.random() < 0.7)
