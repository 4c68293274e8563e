import numpy as np
import pytest

from detectors.common.lines.frames import LEVEL, Frame
from detectors.common.view import View
from detectors.components.directions import turned_lines
from detectors.components.table import Components
from detectors.components.text_map import TextMap
from detectors.components.tracing import LONGEST, trace_lines

HEIGHT = 20


def points_on(frame, length=200, across=0, score=0.9):
    random = np.random.default_rng(0)
    along = np.arange(-length / 2, length / 2, 8)
    directions = frame.direction * np.exp(1j * (frame.curvature * along + random.normal(0, 0.05, len(along))))
    points = frame.to_photo(along, across + random.normal(0, 0.7, len(along)))
    return TextMap(points, np.full(len(along), float(HEIGHT)), directions**2, np.full(len(along), score))


@pytest.mark.parametrize("degrees", [15, -45, 80])
@pytest.mark.parametrize("curvature", [0, 1 / 150, -1 / 300])
def test_a_line_keeps_its_angle_and_curvature(degrees, curvature):
    frame = Frame(300 + 300j, np.exp(1j * np.radians(degrees)), curvature)
    [line] = trace_lines(points_on(frame), 0.5)
    axis = frame.from_photo(line.frame.to_photo(line.box[::2], np.zeros(1)))
    assert axis == pytest.approx([-105, 97], abs=3)
    assert line.frame.curvature == pytest.approx(curvature, abs=3e-4)
    assert line.height == pytest.approx(HEIGHT)


def test_the_lines_of_a_paragraph_stay_apart_and_level():
    rows = [100, 124, 148]
    lines = trace_lines(TextMap.concatenate([points_on(LEVEL, across=row) for row in rows]), 0.5)
    assert [line.frame for line in lines] == [LEVEL] * 3
    assert [line.box[1::2].mean() for line in lines] == pytest.approx(rows, abs=1)


@pytest.mark.parametrize(("frame", "length"), [(LEVEL, 6000), (Frame(0, 1, 1 / 150), 2 * np.pi * 150)])
def test_a_long_line_or_a_ring_is_cut_into_parts_that_cover_it(frame, length):
    text = points_on(frame, length)
    lines = trace_lines(text, 0.5)
    assert 1 < len(lines) < 10
    assert max(line.width for line in lines) < LONGEST * HEIGHT
    assert sum(line.width for line in lines) == pytest.approx(length, rel=0.05)


def test_a_faint_line_is_not_proposed():
    assert trace_lines(points_on(LEVEL, score=0.45), 0.5) == []
    assert trace_lines(points_on(LEVEL, score=0.1), 0.5) == []


@pytest.mark.parametrize(("degrees", "expected"), [(0, []), (35, [35]), (-70, [-70])])
def test_components_are_grouped_along_any_direction(degrees, expected):
    centres = 200 + 200j + 24 * np.arange(6) * np.exp(1j * np.radians(degrees))
    boxes = np.column_stack([centres.real, centres.imag] * 2) + np.array([-10, -10, 10, 10])
    letters = Components.of(boxes.round(), np.ones(6), np.zeros((6, 3)), 0, np.zeros((6, 0))).with_scores(0.9)
    lines = turned_lines(View(np.zeros((400, 400, 3), np.uint8), 400), letters)
    assert [np.angle(line.frame.direction, deg=True) for line in lines] == pytest.approx(expected, abs=2)
