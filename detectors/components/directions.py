"""Gives accepted components a direction, so that they can be traced into lines at any angle."""

import numpy as np

from detectors.common import rectangles
from detectors.common.lines.frames import LEVEL, Points, TextBox
from detectors.common.view import View
from detectors.components.table import Components
from detectors.components.text_map import TextMap
from detectors.components.tracing import trace_lines

COPY_IOU = 0.5
SIZE_RATIO, SIMILAR_COLOUR = 1.6, 40
NEAREST, FARTHEST = 0.45, 1.6
"""The distance between the centres of neighbouring letters, in their sizes."""
SHORTEST_LINE = 2.2
"""In its heights. Any two components have a direction, so it takes three or four to make a line."""


def turned_lines(view: View, text: Components) -> list[TextBox]:
    """In the photo's pixels. Level lines are left to the method's own grouping."""
    text = text[rectangles.distinct(text.boxes, text.scores, COPY_IOU)]
    boxes = view.to_photo(text.boxes) + rectangles.FAR_EDGES
    extents = boxes[:, 2:] - boxes[:, :2]
    centres: Points = (rectangles.centres(boxes) @ (1, 1j)).astype(np.complex128)
    sizes = extents.max(1)

    own, other = rectangles.touching(rectangles.grow(boxes, sizes, sizes), boxes)
    steps = centres[other] - centres[own]
    distances = np.abs(steps) / sizes[own]
    alike = np.abs(np.log(sizes[own] / sizes[other])) < np.log(SIZE_RATIO)
    alike &= np.linalg.norm(text.colours[own] - text.colours[other], axis=1) < SIMILAR_COLOUR
    pairs = np.flatnonzero(alike & (distances > NEAREST) & (distances < FARTHEST))
    pairs = pairs[np.argsort(distances[pairs], kind="stable")]
    letters, nearest = np.unique(own[pairs], return_index=True)

    directions: Points = steps[pairs[nearest]] / np.abs(steps[pairs[nearest]])
    points = TextMap(centres[letters], sizes[letters], directions**2, text.scores[letters].astype(np.float64))
    lines = trace_lines(points, min_score=0.5)
    return [line for line in lines if line.frame != LEVEL and line.width > SHORTEST_LINE * line.height]
