"""Candidate components: MSERs of both polarities on grey, a and b."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common.view import View, rescale, resize
from detectors.components.table import Components
from detectors.context_crf.integration import MIN_AREA, integrate
from detectors.context_crf.region_map import region_map
from detectors.context_crf.settings import ContextCrfSettings
from harness.api import Image
from harness.boxes import Indices
from harness.sharing import shared


class MserSet(NamedTuple):
    delta: int
    max_variation: float
    min_diversity: float


MSER_SETS = {
    "four": (MserSet(2, 0.5, 0.5), MserSet(5, 0.5, 0.5), MserSet(5, 0.1, 0.9), MserSet(5, 0.5, 0.5)),
    "one": (MserSet(4, 0.6, 0.5),),
}
MIN_HEIGHT = 8
MAX_ASPECT = 25
COPY_TOLERANCE = 0.2


class Plane(NamedTuple):
    """One channel in one polarity; its bright regions are the candidates."""

    source: int
    key: Hashable
    """With `source`, all that its values depend on."""
    values: Image
    image: Image
    """The view's colours at this plane's size."""


def find_candidates(view: View, settings: ContextCrfSettings) -> Components:
    find = _integrated if settings.integrate else _distinct
    key = ("context_crf candidates", settings.mser_sets, settings.integrate)
    found = Components.concatenate(
        [
            shared(
                (*key, plane.source, plane.key),
                partial(find, view, plane, MSER_SETS[settings.mser_sets]),
            )
            for plane in _planes(view, settings)
        ]
    )
    return found[(found.heights >= MIN_HEIGHT) & (found.widths <= MAX_ASPECT * found.heights)]


def channel_of(found: Components) -> NDArray:
    """0 for grey, 1 for a and 2 for b."""
    return found.sources // 2


def _planes(view: View, settings: ContextCrfSettings) -> Iterator[Plane]:
    channels: list[tuple[NDArray, Image]] = [(view.grey, view.image)]
    if settings.colour:
        reduced = resize(view.image, 1 / settings.colour_reduction)
        channels += [
            (channel, reduced) for channel in cv2.split(cv2.cvtColor(reduced, cv2.COLOR_RGB2Lab))[1:]
        ]
    for index, (values, image) in enumerate(channels):
        key = settings.view_key, settings.colour_reduction if index else 1
        yield Plane(2 * index, key, values, image)
        yield Plane(2 * index + 1, key, ~values, image)


def _regions(plane: Plane, chosen: MserSet) -> tuple[Sequence[NDArray], NDArray]:
    """Each region's x, y pixels, and rows of left, top, width, height."""
    values = plane.values
    if min(values.shape) < 3:  # OpenCV refuses these.
        return (), np.empty((0, 4), np.int32)

    def detect() -> tuple[Sequence[NDArray], NDArray]:
        # OpenCV ignores or misapplies min_diversity, depending on its version: region_map applies it.
        mser = cv2.MSER.create(chosen.delta, MIN_AREA, values.size // 3, chosen.max_variation, 0)
        mser.setPass2Only(True)
        regions, boxes = mser.detectRegions(values)
        return cast(Sequence[NDArray], regions), np.array(boxes, np.int32).reshape(-1, 4)

    return shared(("mser", plane.source, plane.key, chosen), detect)


def _integrated(view: View, plane: Plane, sets: Sequence[MserSet]) -> Components:
    maps = {
        chosen: region_map(plane.values, *_regions(plane, chosen), chosen.min_diversity)
        for chosen in set(sets)
    }
    return Components.from_mask(
        view, integrate([maps[chosen] for chosen in sets], plane.image), plane.source, MIN_AREA
    )


def _distinct(view: View, plane: Plane, sets: Sequence[MserSet]) -> Components:
    """The regions themselves, nested or not. Their one trait is how many near copies each stands for."""
    found = [_regions(plane, chosen) for chosen in dict.fromkeys(sets)]
    regions = [region for some, _ in found for region in some]
    boxes = np.concatenate([some for _, some in found])
    rows, copies = _representatives(boxes)
    small = View(plane.image, view.width + view.height)
    table = Components.from_regions(small, [regions[row] for row in rows], boxes[rows], plane.source)
    zoom = np.array([view.width / small.width, view.height / small.height])
    corners = rescale(table.boxes, np.tile(zoom, 2)).round()
    return Components.of(
        corners, table.areas * zoom.prod(), table.colours, plane.source, np.log(copies)[:, None]
    )


def _representatives(boxes: NDArray) -> tuple[Indices, Indices]:
    """Bins boxes by size and place, and gives each bin's middle row and its number of rows."""
    sizes = np.round(np.log(boxes[:, 2:] + 2) / COPY_TOLERANCE)
    places = (boxes[:, :2] + boxes[:, 2:] / 2) // (2 * COPY_TOLERANCE * np.exp(sizes * COPY_TOLERANCE))
    bins = np.ravel_multi_index(tuple(np.hstack([sizes, places]).astype(int).T), (64, 64, 8192, 8192))
    order = np.lexsort((boxes[:, 2:].prod(1), bins))
    _, first, copies = np.unique(bins[order], return_index=True, return_counts=True)
    return order[first + copies // 2], copies
