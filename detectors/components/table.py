"""The tables of candidate components and of their groups, in a view's pixels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles
from detectors.common.columns import Columns
from detectors.common.view import View
from harness.boxes import Floats

COLOUR_SAMPLES = 64


@dataclass(frozen=True, eq=False)
class Components(Columns):
    boxes: NDArray[np.int32]
    """Left, top, right, bottom, inclusive."""
    areas: NDArray[np.float32]
    """In pixels."""
    colours: NDArray[np.float32]
    """Mean RGB."""
    sources: NDArray[np.uint8]
    """Which map, channel or polarity it came from."""
    traits: NDArray[np.float32]
    """Further columns of the method's own choosing, which the screen also learns from."""
    scores: NDArray[np.float32]
    """The probability of text; 0 until classified."""

    @classmethod
    def of(cls, boxes: NDArray, areas: NDArray, colours: NDArray, source: int, traits: NDArray) -> Components:
        return cls(
            boxes.astype(np.int32),
            areas.astype(np.float32),
            colours.astype(np.float32),
            np.full(len(boxes), source, dtype=np.uint8),
            traits.astype(np.float32),
            np.zeros(len(boxes), dtype=np.float32),
        )

    @classmethod
    def from_mask(
        cls, view: View, mask: NDArray, source: int = 0, min_area: int = 1, min_height: int = 1
    ) -> Components:
        """The 8-connected parts of a mask that covers the view, at its size or reduced.

        The limits are in the mask's pixels. The three traits describe strokes: runs per row, and the mean and
        spread of the runs' lengths relative to the height.
        """
        mask = mask.view(np.uint8)
        count, labels = cv2.connectedComponents(mask, connectivity=8)
        # Sums over horizontal runs cost a fraction of sums over pixels.
        framed = cv2.copyMakeBorder(mask, 0, 0, 1, 1, cv2.BORDER_CONSTANT, value=0)
        rows, columns = np.divmod(np.flatnonzero(framed[:, 1:] != framed[:, :-1]), mask.shape[1] + 1)
        rows, starts, stops = rows[::2], columns[::2], columns[1::2]
        owners = labels[rows, starts].astype(np.intp)
        lengths = (stops - starts).astype(np.float64)
        edges = np.full((4, count), mask.size)
        for edge, values in zip(edges, (starts, rows, -stops, -rows - 1), strict=True):
            np.minimum.at(edge, owners, values)
        edges = np.abs(edges.T)
        areas, heights = np.bincount(owners, lengths, count), edges[:, 3] - edges[:, 1]
        kept = np.flatnonzero((areas >= max(1, min_area)) & (heights >= min_height))

        def total(values: NDArray | None) -> NDArray:
            return np.bincount(owners, values, count)[kept]

        areas, heights, runs = areas[kept], heights[kept], total(None)
        spread = np.sqrt((total(lengths**2) / runs - (areas / runs) ** 2).clip(0))
        traits = np.log(np.column_stack([runs, areas / runs, spread + 0.5]) / heights[:, None])
        zoom_x, zoom_y = view.width / mask.shape[1], view.height / mask.shape[0]
        middles = ((rows + 0.5) * zoom_y).astype(int) * view.width + ((starts + stops) * zoom_x / 2).astype(
            int
        )
        run_colours = view.image.reshape(-1, 3).take(middles, axis=0)
        colours = np.column_stack([total(channel * lengths) / areas for channel in run_colours.T])
        boxes = (edges[kept] * (zoom_x, zoom_y, zoom_x, zoom_y)).round() - (0, 0, 1, 1)
        return cls.of(boxes, areas * zoom_x * zoom_y, colours, source, traits)

    @classmethod
    def from_regions(
        cls, view: View, regions: Sequence[NDArray], boxes: NDArray, source: int = 0
    ) -> Components:
        """From MSER's output: each region's x, y pixels, and rows of left, top, width, height. No traits."""
        corners = np.array(boxes, dtype=np.int32).reshape(-1, 4)
        corners[:, 2:] += corners[:, :2] - 1
        samples = [region[:: 1 + len(region) // COLOUR_SAMPLES] for region in regions]
        counts = np.array([len(sample) for sample in samples], dtype=np.intp)
        x, y = np.concatenate([np.empty((0, 2), dtype=np.int32), *samples]).T
        sums = np.add.reduceat(view.image[y, x], counts.cumsum() - counts, dtype=np.float32)
        areas = np.array([len(region) for region in regions])
        return cls.of(corners, areas, sums / counts[:, None], source, np.empty((len(corners), 0)))

    def with_scores(self, scores: NDArray, rows: NDArray | slice = slice(None)) -> Components:
        """Those rows get these scores, and the others 0."""
        column = np.zeros(len(self), dtype=np.float32)
        column[rows] = scores
        return replace(self, scores=column)

    @property
    def widths(self) -> NDArray[np.int32]:
        return rectangles.widths(self.boxes)

    @property
    def heights(self) -> NDArray[np.int32]:
        return rectangles.heights(self.boxes)


@dataclass(frozen=True, eq=False)
class Groups:
    """Lines or words in a view's pixels; a higher score is likelier to be text."""

    boxes: Floats
    scores: Floats
    members: NDArray[np.intp] | None = None
    """For a method whose `words` needs it: each scored component's group, or -1."""
