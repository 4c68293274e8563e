"""Where a line's words end, and the margin round them. The paper leaves both unsaid."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles
from detectors.common.rectangles import heights, widths
from detectors.components.table import Groups
from detectors.multilevel_cc.grouping import merge
from detectors.multilevel_cc.settings import MultilevelSettings
from harness.boxes import Floats

FAINT = 0.1
"""A column is blank if it has under this share of the votes that a well-covered column has."""
LETTER_GAPS = 2
"""A gap between words is `word_gap` wider than so many of its line's usual gaps."""
END_MARGIN = 0.06
"""Added to `margin` at a word's two ends, in its heights."""


def cut_into_words(boxes: Floats, scores: NDArray, lines: Groups, settings: MultilevelSettings) -> Groups:
    """`lines.members` gives each box's line, or -1. A word keeps its line's score."""
    assert lines.members is not None
    words, word_scores = [np.empty((0, 4))], [np.empty(0)]
    grouped = np.flatnonzero(lines.members >= 0)
    members = rectangles.members(lines.members[grouped], len(lines.boxes))
    for places, score in zip(members, lines.scores, strict=True):
        rows = grouped[places]
        found = _words_of_line(boxes[rows], scores[rows], settings)
        words.append(found)
        word_scores.append(np.full(len(found), score))
    tight = np.vstack(words)
    sizes = heights(tight)
    grown = rectangles.grow(tight, (settings.margin + END_MARGIN) * sizes, settings.margin * sizes)
    return Groups(grown, np.concatenate(word_scores))


def _words_of_line(boxes: Floats, scores: NDArray, settings: MultilevelSettings) -> Floats:
    cuts = word_gaps(boxes, scores, settings.word_gap) if settings.split_lines else np.empty(0)
    first_word = np.searchsorted(cuts, boxes[:, 0])
    last_word = np.searchsorted(cuts, boxes[:, 2])
    # A component that spans a gap belongs to neither word.
    whole = first_word == last_word
    _, words = np.unique(first_word[whole], return_inverse=True)
    evidence = np.bincount(words, scores[whole] ** 2)
    return merge(boxes[whole], scores[whole], words, settings)[evidence >= settings.min_word_evidence]


def word_gaps(boxes: Floats, scores: NDArray, word_gap: float) -> Floats:
    """The middle of each gap between a line's words, from left to right.

    Several masks find each letter, and few find a blob across a gap. So components vote for their columns.
    """
    left = int(boxes[:, 0].min())
    starts = boxes[:, 0].astype(int) - left
    stops = boxes[:, 2].astype(int) - left + 1
    length = stops.max()
    # A wide component is several letters run together, and may hide a gap.
    weights = scores * np.minimum(1, heights(boxes) / widths(boxes))
    steps = np.bincount(starts, weights, length + 1) - np.bincount(stops, weights, length + 1)
    votes = steps.cumsum()[:length]
    inked = np.flatnonzero(votes > max(FAINT * np.percentile(votes, 75), 1e-9))
    gaps = np.diff(inked) - 1

    height = np.percentile(heights(boxes), 75)
    # Letters that touch leave no gap to measure. A line has about one letter per height of its length.
    open_gaps = gaps[gaps > 0]
    closed_gaps = np.zeros(max(1, int(length / height) - len(open_gaps)))
    usual = np.median(np.concatenate([open_gaps, closed_gaps]))
    wide = gaps > word_gap * height + LETTER_GAPS * usual
    return left + (inked[:-1][wide] + inked[1:][wide]) / 2
