import numpy as np
import pytest

from detectors.common import rectangles


def random_boxes(seed, count=150):
    random = np.random.default_rng(seed)
    corners = random.integers(0, 40, (count, 2))
    return np.hstack([corners, corners + random.integers(0, 30, (count, 2))])


@pytest.mark.parametrize("seed", range(5))
def test_sparse_overlaps_equal_dense_ones(seed):
    boxes, others = random_boxes(seed), random_boxes(seed + 100, 7)
    assert np.allclose(rectangles.best_iou(boxes, others), rectangles.iou(boxes[:, None], others).max(1))
    shares = rectangles.intersection(boxes[:, None], others).max(1) / rectangles.areas(boxes)
    assert np.allclose(rectangles.share_inside(boxes, others), shares)


@pytest.mark.parametrize("max_iou", [0.3, 0.6, 0.8])
@pytest.mark.parametrize("seed", range(3))
def test_distinct_is_greedy_suppression(seed, max_iou):
    boxes, scores = random_boxes(seed, 600), np.random.default_rng(seed).random(600)
    kept = []
    for row in np.argsort(-scores):
        if not (rectangles.iou(boxes[row], boxes[kept]) > max_iou).any():
            kept.append(row)
    assert len(kept) < len(boxes)
    assert rectangles.distinct(boxes, scores, max_iou).tolist() == kept


def test_linked_boxes_are_enclosed_together():
    boxes = np.array([[0, 0, 4, 4], [50, 50, 51, 51], [5, 1, 9, 6], [9, 0, 12, 2]])
    groups = rectangles.linked_groups(4, *rectangles.touching_pairs(boxes))
    assert rectangles.enclose(boxes, groups).tolist() == [[0, 0, 12, 6], [50, 50, 51, 51]]
