"""Merges the flat maps of the MSER settings by the paper's Algorithm 1."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.context_crf.region_map import Mask
from harness.api import Image
from harness.boxes import Floats, Indices

MIN_AREA = 10
MAX_COLOUR_STEP = 10


def integrate(maps: Sequence[Mask], image: Image) -> Mask:
    return reduce(lambda merged, added: _add_map(merged, added, image), maps)


def _add_map(merged: Mask, added: Mask, image: Image) -> Mask:
    """What both maps hold is a core (the paper's C2), and what only one holds is a piece (C1).

    The two largest pieces beside a core go if together they are wider than high, which makes them bridges
    to other letters, or if they and the core differ in colour. A lone piece is judged by its colour alone.
    """
    cores, single = merged & added, merged ^ added
    count, pieces = cv2.connectedComponents(single.view(np.uint8), connectivity=8)
    pixels = np.flatnonzero(single)
    owners = pieces.take(pixels).astype(np.intp)
    areas = np.bincount(owners, minlength=count)
    rows, columns = np.divmod(pixels, single.shape[1])
    heights, widths = _extents(owners, rows, count), _extents(owners, columns, count)

    core, piece, steps = _contacts(cores, pieces, pixels, image)
    first, second = _two_largest(core, areas[piece])
    one, other = piece[first], piece[second]
    wide = (one != other) & (widths[one] + widths[other] > np.minimum(heights[one], heights[other]))
    differences = np.array([steps[first], steps[second], steps[first] - steps[second]])
    foreign = wide | (np.linalg.norm(differences, axis=-1).max(0) > MAX_COLOUR_STEP)

    kept = areas >= MIN_AREA
    kept[one[foreign]] = kept[other[foreign]] = False
    cores.put(pixels[kept[owners]], True)
    return cores


def _contacts(cores: Mask, pieces: NDArray, pixels: Indices, image: Image) -> tuple[Indices, Indices, Floats]:
    """Each core and piece that touch, and the mean step in RGB across their border.

    `pixels` are those of all the pieces. No MSER holds the image's rim, so each has four neighbours.
    """
    neighbours = pixels[:, None] + np.array([-1, 1, -cores.shape[1], cores.shape[1]])
    pixel, side = np.nonzero(cores.take(neighbours, mode="clip"))
    outer, inner = pixels[pixel], neighbours[pixel, side]
    _, core_numbers = cv2.connectedComponents(cores.view(np.uint8), connectivity=8)
    codes = core_numbers.take(inner, mode="clip").astype(np.intp) * cores.size + pieces.take(outer)
    pairs, pair, lengths = np.unique(codes, return_inverse=True, return_counts=True)

    colours = image.reshape(-1, 3)
    steps = colours.take(outer, 0).astype(float) - colours.take(inner, 0, mode="clip")
    sums = np.column_stack([np.bincount(pair, channel, len(pairs)) for channel in steps.T])
    return pairs // cores.size, pairs % cores.size, sums / lengths[:, None]


def _two_largest(groups: Indices, sizes: NDArray) -> tuple[Indices, Indices]:
    """Each group's largest row and its second largest, which is the same row in a group of one."""
    order = np.lexsort((-sizes, groups))
    _, starts, counts = np.unique(groups[order], return_index=True, return_counts=True)
    return order[starts], order[starts + (counts > 1)]


def _extents(owners: NDArray, places: NDArray, count: int) -> NDArray:
    low, high = np.full(count, places.max(initial=0)), np.zeros(count, places.dtype)
    np.minimum.at(low, owners, places)
    np.maximum.at(high, owners, places)
    return high - low + 1
