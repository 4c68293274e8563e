"""Turns each set's nested MSERs into a flat map, and merges the maps by the paper's Algorithm 1."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from harness.api import Image

Mask = NDArray[np.bool_]

MIN_AREA = 10
MAX_COLOUR_STEP = 10


def region_map(values: Image, regions: Sequence[NDArray], min_diversity: float) -> Mask:
    """The regions that don't nest and have the strongest outlines in all.

    Painting every region would let a signboard swallow its letters. `regions` hold x, y pixels.
    """
    outline_terms = _outline_terms(values)
    owners = np.full(values.size, -1, np.int32)
    pixels = sorted(
        (region[:, 1] * values.shape[1] + region[:, 0] for region in regions), key=len, reverse=True
    )
    parents, strengths = [], []
    for index, region in enumerate(pixels):
        parents.append(int(owners[region[0]]))
        strengths.append(float(outline_terms.take(region).sum()))
        owners.put(region, index)
    _drop_near_copies(parents, strengths, [len(region) for region in pixels], min_diversity)

    inside = [0.0] * (len(pixels) + 1)  # The last entry, which -1 reaches, stands for the whole image.
    for index in reversed(range(len(pixels))):
        inside[parents[index]] += max(inside[index], strengths[index])
    painted = [False] * (len(pixels) + 1)
    for index, parent in enumerate(parents):
        painted[index] = painted[parent] or strengths[index] > inside[index]
    return np.array(painted).take(owners).reshape(values.shape)


def integrate(maps: Sequence[Mask], image: Image) -> Mask:
    """Adds one map at a time. What both hold is a core; the rest stays only if it is no halo or bridge."""
    merged = maps[0]
    for added in maps[1:]:
        cores, single = merged & added, merged ^ added
        count, pieces = cv2.connectedComponents(single.view(np.uint8), connectivity=8)
        pixels = np.flatnonzero(single)
        owners = pieces.take(pixels)
        heights, widths = (_extents(owners, places, count) for places in np.divmod(pixels, single.shape[1]))

        outer, inner = _contacts(pixels, cores)
        touching = pieces.take(outer)
        contacts = np.bincount(touching, minlength=count)
        colours = image.reshape(-1, 3)
        steps = colours.take(outer, 0).astype(float) - colours.take(inner, 0)
        step = np.linalg.norm([np.bincount(touching, channel, count) for channel in steps.T], axis=0)
        # The paper sums the widths of the two pieces beside a core; here each piece answers for its half.
        foreign = (contacts > 0) & ((2 * widths > heights) | (step > MAX_COLOUR_STEP * contacts))
        kept = ~foreign & (np.bincount(owners, minlength=count) >= MIN_AREA)
        merged = cores
        merged.put(pixels[kept[owners]], True)
    return merged


def _outline_terms(values: Image) -> NDArray[np.float32]:
    """Summed over a bright region, these cancel inside it and leave the squared steps across its outline."""
    terms = np.zeros(values.shape, np.float32)
    for grid, total in ((values, terms), (values.T, terms.T)):
        steps = np.subtract(grid[1:], grid[:-1], dtype=np.float32)
        steps *= np.abs(steps)
        total[1:] += steps
        total[:-1] -= steps
    return terms.ravel()


def _drop_near_copies(
    parents: list[int], strengths: list[float], areas: list[int], min_diversity: float
) -> None:
    """Of nested regions whose areas differ by less than `min_diversity`, only the strongest counts."""
    runs: dict[int, list[int]] = {}
    outermost: list[int] = []
    for index, parent in enumerate(parents):
        alike = parent >= 0 and areas[index] > (1 - min_diversity) * areas[outermost[parent]]
        outermost.append(outermost[parent] if alike else index)
        runs.setdefault(outermost[index], []).append(index)
    for run in runs.values():
        for index in sorted(run, key=strengths.__getitem__)[:-1]:
            strengths[index] = 0.0


def _extents(owners: NDArray, places: NDArray, count: int) -> NDArray:
    low, high = np.full(count, places.max(initial=0)), np.zeros(count, places.dtype)
    np.minimum.at(low, owners, places)
    np.maximum.at(high, owners, places)
    return high - low + 1


def _contacts(pixels: NDArray, cores: Mask) -> tuple[NDArray, NDArray]:
    """Pairs of one of these pixels and a core pixel beside it. No MSER holds the image's border."""
    neighbours = pixels[:, None] + np.array([-1, 1, -cores.shape[1], cores.shape[1]])
    pixel, side = np.nonzero(cores.take(neighbours, mode="clip"))
    return pixels[pixel], neighbours[pixel, side]
