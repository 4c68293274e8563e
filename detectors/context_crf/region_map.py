"""Turns the nested MSERs of one setting into a flat map."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness.api import Image
from harness.boxes import Floats

Mask = NDArray[np.bool_]

NO_REGION = -1
"""Tables of regions have one more entry, which this index reaches, for the rest of the image."""
RIM_DISCOUNT = 0.5
"""A region's strength is multiplied by this for each side of the image that it reaches."""


def region_map(values: Image, regions: Sequence[NDArray], boxes: NDArray, min_diversity: float) -> Mask:
    """The regions that don't nest and have the strongest outlines in all.

    Painting every region would let a signboard swallow its letters. `regions` hold x, y pixels, and `boxes`
    their left, top, width and height.
    """
    areas = np.array([len(region) for region in regions], np.intp)
    order = np.argsort(-areas, kind="stable")
    innermost = np.full(values.size, NO_REGION, np.int32)
    parents = []
    for index, row in enumerate(order.tolist()):
        pixels = regions[row][:, 1] * values.shape[1] + regions[row][:, 0]
        parents.append(int(innermost[pixels[0]]))
        innermost.put(pixels, index)

    discounts = RIM_DISCOUNT ** _sides_reached(boxes[order], values.shape)
    strengths = (_outline_strengths(values, innermost, parents) * discounts).tolist()
    _drop_near_copies(parents, strengths, areas[order].tolist(), min_diversity)

    best_inside = [0.0] * (len(parents) + 1)
    for index in reversed(range(len(parents))):
        best_inside[parents[index]] += max(best_inside[index], strengths[index])
    painted = [False] * (len(parents) + 1)
    for index, parent in enumerate(parents):
        painted[index] = painted[parent] or strengths[index] > best_inside[index]
    return np.array(painted).take(innermost).reshape(values.shape)


def _outline_strengths(values: Image, innermost: NDArray, parents: list[int]) -> Floats:
    """For each bright region, the sum of the squared steps across its outline."""
    # Summed over a region, these terms cancel inside it.
    terms = np.zeros(values.shape, np.float32)
    for grid, total in ((values, terms), (values.T, terms.T)):
        steps = np.subtract(grid[1:], grid[:-1], dtype=np.float32)
        steps *= np.abs(steps)
        total[1:] += steps
        total[:-1] -= steps
    rest, *sums = np.bincount(innermost + 1, terms.ravel(), len(parents) + 1).tolist()
    sums.append(rest)
    for index in reversed(range(len(parents))):
        sums[parents[index]] += sums[index]
    return np.array(sums[:NO_REGION])


def _sides_reached(boxes: NDArray, shape: tuple[int, ...]) -> NDArray:
    """No MSER holds the outermost pixels."""
    near, far = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    return (near <= 1).sum(1) + (far >= np.array(shape[::-1]) - 1).sum(1)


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
