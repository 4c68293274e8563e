import cv2
import numpy as np
import pytest

from detectors.common.view import View
from detectors.components import screen
from detectors.components.table import Components


@pytest.mark.parametrize("seed", range(4))
def test_table_agrees_with_opencv(seed):
    mask = np.random.default_rng(seed).random((41, 57)) < 0.3
    image = np.where(mask[..., None], (200, 10, 90), 0).astype(np.uint8)
    table = Components.from_mask(View(image, 100), mask)
    left, top, width, height, area = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:].T
    assert np.array_equal(table.boxes.T, [left, top, left + width - 1, top + height - 1])
    assert np.array_equal(table.areas, area)
    assert np.allclose(table.colours, (200, 10, 90))


def test_a_reduced_mask_gives_boxes_in_the_view():
    mask = np.zeros((10, 20), dtype=bool)
    mask[2:5, 4:6] = mask[8, 8] = True
    table = Components.from_mask(View(np.zeros((20, 40, 3), np.uint8), 100), mask, min_height=2)
    assert table.boxes.tolist() == [[8, 4, 11, 9]]
    assert table.areas.tolist() == [24]


def test_boxes_survive_the_way_to_a_reduced_view_and_back():
    view, boxes = (
        View(np.zeros((750, 1001, 3), np.uint8), 300),
        np.array([[0, 0, 1000, 749], [13, 7, 99, 50]]),
    )
    assert view.image.shape == (225, 300, 3)
    assert np.array_equal(view.to_photo(view.from_photo(boxes)), boxes)


def test_crops_are_exact_at_full_size_and_do_not_alias_when_reduced():
    image = np.random.default_rng(0).integers(0, 256, (256, 256, 3), dtype=np.uint8)
    exact, reduced = View(image, 256).crops(np.array([[5, 9, 20, 16], [0, 0, 255, 127]]), 16, 8)
    assert np.array_equal(exact, image[9:17, 5:21])
    assert np.abs(reduced - image[:128].reshape(8, 16, 16, 16, 3).mean((1, 3))).max() < 2


def test_the_screen_learns_to_keep_rows_of_letters(tmp_path):
    pytest.importorskip("torch")
    from detectors.components.training.screen import train_screen

    def blobs(row_top, lone_left):
        mask = np.zeros((200, 300), dtype=bool)
        for left in range(40, 140, 20):
            mask[row_top : row_top + 20, left : left + 14] = True
        mask[150:170, lone_left : lone_left + 14] = True
        view = View(np.where(mask[..., None], (0, 0, 0), 255).astype(np.uint8), 300)
        return view, Components.from_mask(view, mask)

    labels = np.arange(6) < 5
    path = train_screen(screen.features(*blobs(20, 200)), labels, 0, tmp_path / "screen.npz", steps=60)
    trained = screen.Screen.load(path)
    assert sorted(trained.survivors(*blobs(61, 90), cap=10, floor=0)) == [0, 1, 2, 3, 4]
    assert len(trained.survivors(*blobs(61, 90), cap=2, floor=0)) == 2
