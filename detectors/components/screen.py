"""Cheap rejection before the CNN: a tiny network on each component's shape, contrast and neighbours."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from detectors.common import rectangles
from detectors.common.view import View
from detectors.components.table import Components
from harness.boxes import Indices

SOURCES = 12
LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Screen:
    layers: list[NDArray[np.float32]]
    """Dense layers with ReLUs between them; the last row of each is its bias."""

    @staticmethod
    @cache
    def load(path: Path) -> Screen:
        with np.load(path) as arrays:
            return Screen(list(arrays.values()))

    def save(self, path: Path) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            np.savez(file, *self.layers)
        return path

    def log_odds(self, rows: NDArray[np.float32]) -> NDArray[np.float32]:
        for layer in self.layers[:-1]:
            rows = np.maximum(0, rows @ layer[:-1] + layer[-1])
        return rows @ self.layers[-1][:-1, 0] + self.layers[-1][-1, 0]

    def survivors(
        self, view: View, components: Components, cap: int, floor: float = -6.0, max_iou: float = 0.7
    ) -> Indices:
        """Up to `cap` rows with log-odds above `floor`, best first, without near copies."""
        odds = self.log_odds(features(view, components))
        best = np.argsort(-odds, kind="stable")[: min(4 * cap, np.count_nonzero(odds > floor))]
        return best[rectangles.distinct(components.boxes[best], odds[best], max_iou)[:cap]]


def features(view: View, components: Components) -> NDArray[np.float32]:
    widths, heights = components.widths, components.heights
    columns = [
        np.log(heights),
        np.log(widths / heights),
        components.areas / (widths * heights),
        np.ptp(components.colours, axis=1) / 255,
        *components.traits.T,
        *(components.sources == np.arange(SOURCES)[:, None]),
        *_surroundings(view, components),
    ]
    for neighbours in _side_neighbours(components):
        columns += _likeness(components, neighbours)
    return np.array(columns, dtype=np.float32).T


def _surroundings(view: View, components: Components) -> list[NDArray]:
    """Text has upright edges inside it and to its sides, and a plain ground above and below."""
    left, top, right, bottom = (components.boxes + rectangles.FAR_EDGES).T
    band, reach = components.heights // 3 + 1, components.heights * 3 // 2
    x0 = np.array([left, left - band, left - band, left - reach, right]).clip(0, view.width - 1)
    x1 = np.array([right, right + band, right + band, left, right + reach]).clip(x0 + 1, view.width)
    y0 = np.array([top, top - band - 1, bottom + 1, top, top]).clip(0, view.height - 1)
    y1 = np.array([bottom, top - 1, bottom + band + 1, bottom, bottom]).clip(y0 + 1, view.height)

    def means(channel: NDArray) -> NDArray:
        sums = cv2.integral(channel).view(np.uint32)  # Unsigned sums may wrap: their differences stay right.
        return (sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0]) / ((x1 - x0) * (y1 - y0))

    grey = view.grey
    offsets = means(grey) - components.colours @ LUMA
    contrast = np.abs(offsets[1] + offsets[2]) / 2 + 4
    across = np.log(means(cv2.absdiff(grey, np.roll(grey, 1, axis=1))) + 0.3)
    down = np.log(means(cv2.absdiff(grey, np.roll(grey, 1, axis=0))) + 0.3)
    return [
        np.log(contrast),
        *np.arcsinh(offsets * np.sign(offsets[1] + offsets[2]) / contrast),
        across[0] + np.log(components.heights / contrast),
        *(across[1:] - across[0]),
        *(down - across[0]),
    ]


def _side_neighbours(components: Components) -> NDArray[np.intp]:
    """For each side, the component of the same source most like the next letter; itself if there is none."""
    boxes, heights = components.boxes, components.heights
    middles, sizes = rectangles.centres(boxes)[:, 1], np.log2(heights)
    neighbours = np.tile(np.arange(len(boxes)), (2, 1))
    octaves = sizes.round()
    for octave in np.unique(octaves):
        seekers, pool = np.flatnonzero(octaves == octave), np.flatnonzero(np.abs(sizes - octave) < 1.2)
        unit = 2**octave
        traits = np.column_stack([2.5 * middles / unit, 1.2 * sizes, 10.0 * components.sources])
        for found, (own_edge, their_edge) in zip(neighbours, [(0, 2), (2, 0)], strict=True):
            tree = KDTree(
                np.column_stack([boxes[pool, their_edge] / unit, traits[pool]]), balanced_tree=False
            )
            expected = boxes[seekers, own_edge] / unit + 0.15 * (own_edge - 1)
            nearest = tree.query(np.column_stack([expected, traits[seekers]]), k=2, distance_upper_bound=2.5)[
                1
            ]
            for choice in nearest.T[::-1]:
                others = pool[choice.clip(max=len(pool) - 1)]
                usable = (choice < len(pool)) & (others != seekers)
                found[seekers[usable]] = others[usable]
    return neighbours


def _likeness(components: Components, neighbours: Indices) -> list[NDArray]:
    others, heights = components[neighbours], components.heights
    present = neighbours != np.arange(len(neighbours))
    gaps = -rectangles.widths(rectangles.common_part(components.boxes, others.boxes))
    return [
        present,
        present * np.arcsinh(2 * gaps / heights),
        *np.sqrt(np.abs(components.boxes - others.boxes)[:, [1, 3]].T / heights),
        np.log1p(np.abs(components.colours - others.colours).max(axis=1)),
        np.abs(np.log(components.areas / others.areas)),
        np.log(others.widths / others.heights),
        # A neighbour's own neighbour tells a row of letters from a chance pair.
        present * (neighbours[neighbours] != neighbours),
    ]
