import numpy as np
import pytest
import shapely

from harness.boxes import Boxes
from harness.geometry.intersections import areas_and_intersections
from harness.geometry.measures import text_angles
from harness.geometry.outlines import self_crossing, shapes


def agrees_with_shapely(boxes):
    first = np.arange(len(boxes))
    areas, _, shared = areas_and_intersections(boxes, boxes, first, first[::-1])
    expected = shapes(boxes)
    assert areas == pytest.approx(shapely.area(expected), abs=1e-7)
    assert shared == pytest.approx(shapely.area(shapely.intersection(expected, expected[::-1])), abs=1e-7)
    assert (shared > 0).mean() > 0.3


@pytest.mark.parametrize("grid", [1, 1 / 3, 1e-9])
def test_quadrilaterals_intersect_as_shapely_says(grid):
    """A coarse grid gives shared, touching and collinear edges; many of the shapes are concave."""
    points = np.round(np.random.default_rng(0).uniform(0, 6, (6000, 4, 2)) / grid) * grid
    points = points[shapely.is_valid(shapely.polygons(points))]
    agrees_with_shapely(Boxes.from_polygons(points[~self_crossing(Boxes.from_polygons(points))] + 1000))


@pytest.mark.parametrize("grid", [1, 1e-9])
def test_polygons_of_any_length_and_direction_intersect_as_shapely_says(grid):
    """Stars, of which rounding tangles some."""
    rng, outlines = np.random.default_rng(0), []
    for count in rng.integers(3, 40, 800):
        points = rng.uniform(5, 30, count) * np.exp(1j * np.sort(rng.uniform(0, 2 * np.pi, count)))
        outline = np.column_stack([points.real, points.imag]) + rng.uniform(500, 520, 2)
        outlines.append(np.round(outline[:: rng.choice([1, -1])] / grid) * grid)
    agrees_with_shapely(Boxes.from_polygons(outlines))


@pytest.mark.parametrize(
    ("width", "turn", "expected"), [(100, 0, 0), (100, -35, 35), (100, 90, 90), (100, 160, 20), (18, 5, 5)]
)
def test_the_angle_is_that_of_the_long_side_from_any_first_corner(width, turn, expected):
    corners = np.array([0, width, width + 20j, 20j]) * np.exp(1j * np.radians(turn))
    outlines = [np.roll(np.column_stack([corners.real, corners.imag]), shift, axis=0) for shift in range(4)]
    assert text_angles(Boxes.from_polygons(outlines)) == pytest.approx([expected] * 4)


def test_outlines_that_touch_or_cross_themselves_intersect_as_shapely_says():
    """Closed walks on a grid: some only run back along themselves, and some wind twice or both ways."""
    rng = np.random.default_rng(0)
    spikes = [
        [[0, 0], [9, 0], [9, y], [x, y], [9, y], [9, 9], [0, 9]] for x, y in rng.integers(1, 9, (50, 2))
    ]
    walks = [rng.integers(0, 4, (count, 2)) * 3 for count in rng.integers(5, 9, 300)]
    agrees_with_shapely(Boxes.from_polygons([*spikes, *walks]))
