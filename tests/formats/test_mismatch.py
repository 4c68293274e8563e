"""The check that stops a score which comes from reading coordinates wrongly."""

import re

import numpy as np
import pytest

import harness
from harness.errors import InputError
from harness.formats.shapes import turned_rectangles

pytestmark = pytest.mark.filterwarnings("ignore")
SIZES = {"a": (1600, 900), "b": (700, 500)}
WORDS = {
    "a": np.array([[300, 400, 620, 470], [700, 150, 1000, 210], [1100, 700, 1500, 790]], dtype=float),
    "b": np.array([[80, 300, 260, 340], [350, 120, 600, 170]], dtype=float),
}


def relative(rows, name):
    return (rows / np.tile(SIZES[name], 2) * 1000).round()


def with_sizes(rows):
    return np.hstack([rows[:, :2], rows[:, 2:] - rows[:, :2]])


MISTAKES = {
    "y first": lambda rows, _: rows[:, [1, 0, 3, 2]],
    "sizes": lambda rows, _: with_sizes(rows),
    "centres": lambda rows, _: np.hstack([(rows[:, :2] + rows[:, 2:]) / 2, with_sizes(rows)[:, 2:]]),
    "both xs first": lambda rows, _: rows[:, [0, 2, 1, 3]],
    "class first": lambda rows, _: np.insert(rows, 0, 0, axis=1),
    "class and corners": lambda rows, _: np.insert(turned_rectangles(rows, 0), 0, 0, axis=1),
    "0 to 1000": relative,
    "y first, 0 to 1000": lambda rows, name: relative(rows, name)[:, [1, 0, 3, 2]],
    "half size": lambda rows, _: rows / 2,
}


def advised_options(truth, found, **options):
    with pytest.raises(InputError) as raised:
        harness.evaluate(truth, found, "iou", **options)
    return dict(re.findall(r'in Python, (\w+)="(.*?)"', str(raised.value)))


@pytest.mark.parametrize("form", ["arrays", "files"])
@pytest.mark.parametrize("images", [None, SIZES])
@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_advice_mends_the_mistake(write, mistake, images, form):
    found = {name: MISTAKES[mistake](rows + 2, name) for name, rows in WORDS.items()}
    if form == "files":
        lines = {
            name: [",".join(f"{value:g}" for value in row) for row in rows] for name, rows in found.items()
        }
        found = write("det", {f"{name}.txt": "\n".join(each) for name, each in lines.items()})
    options = advised_options(WORDS, found, images=images)
    assert harness.evaluate(WORDS, found, "iou", images=SIZES, **options)["iou"].hmean == 1


@pytest.mark.parametrize(("angle", "unit"), [(0.6, "radians"), (35, "degrees")])
def test_an_angle_does_not_pass_for_a_confidence(angle, unit):
    rows, angles = WORDS["a"], np.array([0, 0, angle])
    truth = [turned_rectangles(rows, angles if unit == "radians" else np.radians(angles))]
    found = [np.column_stack([rows, angles])]
    options = advised_options(truth, found)
    assert options == {"det_columns": f"x1,y1,x2,y2,{unit}"}
    assert harness.evaluate(truth, found, "iou", **options)["iou"].hmean == 1


def test_one_box_is_enough():
    assert advised_options([WORDS["a"][:1]], [with_sizes(WORDS["a"][:1])]) == {"det_columns": "x,y,w,h"}


@pytest.mark.parametrize(
    "detector",
    [
        lambda rows, _: [],
        lambda rows, _: rows + 90,
        lambda rows, _: rows + np.array([0, 100, 0, 100]),
        lambda _, name: [[0, 0, *SIZES[name]]],
        lambda rows, _: [[*rows[:, :2].min(axis=0), *rows[:, 2:].max(axis=0)]],
        lambda rows, _: np.hstack([rows[:, :2], rows[:, :2] + 30]),
    ],
)
def test_a_detector_that_finds_nothing_scores_nothing(detector):
    found = {name: detector(rows, name) for name, rows in WORDS.items()}
    assert harness.evaluate(WORDS, found, "iou", images=SIZES)["iou"].hmean == 0


def test_random_boxes_are_never_refused():
    rng = np.random.default_rng(0)

    def boxes():
        corners = rng.uniform(0, 800, (rng.integers(1, 8), 2))
        return np.hstack([corners, corners + rng.uniform((30, 10), (300, 80), corners.shape)])

    for _ in range(40):
        assert harness.evaluate([boxes(), boxes()], [boxes(), boxes()], "iou")["iou"].hmean < 0.5
