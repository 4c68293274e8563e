"""Follows proposed lines through a photo, reading again until each word has been shown well."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from detectors.common.lines.frames import LEVEL, Frame, TextBox
from detectors.common.lines.strip_words import StripWords, read_strip
from detectors.common.lines.strips import TEXT_HEIGHT
from detectors.common.lines.voting import Span, agreed_words, cut_off, visibility
from detectors.common.pyramid import Pyramid
from detectors.common.weights import Network, weights_name
from harness.boxes import Flags, Floats

TRAINING_SETS = ("icdar13:train", "svt:train", "msra_td500:train")

MARGIN, ONWARD = 1.5, 9.0
"""In text heights: how far a strip reaches past a box, and at least how far past a word that was cut off."""
OVERHANG = 0.3
"""In text heights: how far a strip may reach past the photo's edge."""
SMALLEST_TEXT = 6
WELL_SHOWN = 0.6
WORTH_FOLLOWING = 0.8
ON_AXIS = 0.7
"""In text heights. A turned frame fits one line only, so words farther from its axis are left to others."""


def reader_weights(seed: int = 0, fold: int | None = None) -> Path:
    return weights_name("common", "reader", ".onnx", seed, fold)


@dataclass(frozen=True, eq=False)
class _Request:
    """A box to be read."""

    box: Floats
    reach: Floats
    """To the left and right, in text heights."""


def read_lines(network: Network, pyramid: Pyramid, lines: Sequence[TextBox]) -> list[TextBox]:
    """The words on and next to the proposed lines. Lines in different frames may give the same word."""
    by_frame = defaultdict(list)
    for line in sorted(lines, key=lambda line: -line.score):
        by_frame[line.frame].append(line)
    words = []
    for frame, its_lines in by_frame.items():
        span = _span(its_lines[0], pyramid.level(0).shape)
        boxes, scores = agreed_words(list(_read_strips(network, pyramid, its_lines, span)), span)
        kept = _belong(boxes, frame)
        words += [TextBox(frame, box, score) for box, score in zip(boxes[kept], scores[kept], strict=True)]
    return words


def _read_strips(
    network: Network, pyramid: Pyramid, lines: Sequence[TextBox], span: Span
) -> Iterator[StripWords]:
    """A word that a strip shows badly (cut off, off centre, at the wrong size) gets a strip of its own."""
    frame = lines[0].frame
    proposals = deque(_Request(line.box, np.full(2, MARGIN)) for line in lines)
    follow_ups = deque[_Request]()
    areas = np.empty((0, 4))
    while proposals or follow_ups:
        request = (follow_ups or proposals).popleft()
        left, top, right, bottom = request.box
        height, middle = bottom - top, (top + bottom) / 2
        left = max(left - request.reach[0] * height, span[0] - OVERHANG * height)
        right = min(right + request.reach[1] * height, span[1] + OVERHANG * height)
        outside = left >= right or (frame == LEVEL and not 0 < middle < len(pyramid.level(0)))
        if height < SMALLEST_TEXT or outside:
            continue
        on_this_row = areas[(areas[:, 1] < middle) & (middle < areas[:, 3])]
        if visibility(request.box, on_this_row, span, if_cut_off=0).max(initial=0) > WELL_SHOWN:
            continue
        strip = read_strip(network, pyramid, frame, left, right, middle, height / TEXT_HEIGHT)
        yield strip
        areas = np.vstack([areas, strip.area])
        likely = strip.words[(strip.scores > WORTH_FOLLOWING) & _belong(strip.words, frame)]
        onward = max(ONWARD, (right - left) / height)
        follow_ups.extend(map(_Request, likely, np.where(cut_off(likely, strip.area, span), onward, MARGIN)))


def _belong(words: Floats, frame: Frame) -> Flags:
    top, bottom = words[:, 1], words[:, 3]
    return (frame == LEVEL) | (np.abs(top + bottom) / 2 < ON_AXIS * (bottom - top))


def _span(line: TextBox, shape: Sequence[int]) -> Span:
    """A turned frame ends at the photo's edge, or where it is too far from its line to be trusted."""
    height, width = shape[:2]
    if line.frame == LEVEL:
        return 0, width
    reach = 2 * ONWARD * line.height
    along = np.arange(line.box[0] - reach, line.box[2] + reach, line.height / 4)
    axis = line.frame.to_photo(along, np.zeros(1))
    usable = (axis.real > 0) & (axis.real < width) & (axis.imag > 0) & (axis.imag < height)
    usable &= np.abs(along * line.frame.curvature) < 0.8 * np.pi
    return along[usable].min(initial=0), along[usable].max(initial=0)
