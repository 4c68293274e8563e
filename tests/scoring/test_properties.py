"""What must hold on any input, and on large ones."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.boxes import Boxes
from harness.errors import InputError
from harness.geometry import overlaps
from harness.protocols import PROTOCOLS, characters
from harness.scoring import Cause, score

pytestmark = pytest.mark.filterwarnings("error")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

small = st.integers(0, 12)
rectangles = st.builds(lambda x, y, w, h: [x, y, x + w, y + h], small, small, small, small)
quadrilaterals = st.lists(small, min_size=8, max_size=8)
texts = st.sampled_from(["a", "word", "longer", "###"])


def scenes(shape):
    image = st.tuples(st.lists(st.tuples(shape, texts), max_size=5), st.lists(shape, max_size=6))
    return st.lists(image, min_size=1, max_size=4)


def scored(images, protocols, shift=(0, 0)):
    def boxes(rows, **extras):
        make = Boxes.from_polygons if rows and len(rows[0]) == 8 else Boxes.from_rectangles
        return make([np.reshape(row, (-1, 2)) + shift for row in rows], **extras)

    truth = {
        str(i): boxes([w for w, _ in words], texts=[t for _, t in words])
        for i, (words, _) in enumerate(images)
    }
    found = {str(i): boxes(rows, texts=["word"] * len(rows)) for i, (_, rows) in enumerate(images)}
    return score(truth, found, protocols)


@seeded
@given(scenes(rectangles) | scenes(quadrilaterals))
def test_scores_are_fractions_and_every_lost_point_has_one_cause(images):
    for scoring in scored(images, PROTOCOLS).values():
        assert all(0 <= low <= high for low, high in scoring.intervals.values())
        assert scoring.intervals["hmean"].high <= 1
        assert ((scoring.per_image() >= 0) & (scoring.per_image() <= 1)).all()
        for side, value in (scoring.words, scoring.recall), (scoring.detections, scoring.precision):
            assert 0 <= value <= 1
            assert (side.credits <= side.weights).all()
            assert ((side.causes != Cause.NONE) == (side.credits < side.weights)).all()
            if side.weights.any():
                assert sum(side.losses().values()) == pytest.approx(1 - value)


@seeded
@given(scenes(st.lists(st.tuples(small, small), min_size=3, max_size=7)))
def test_degenerate_and_tangled_polygons_are_scored(images):
    truth = {str(i): Boxes.from_polygons([w for w, _ in words]) for i, (words, _) in enumerate(images)}
    found = {str(i): Boxes.from_polygons(polygons) for i, (_, polygons) in enumerate(images)}
    for scoring in score(truth, found, ["iou", "deteval"]).values():
        assert 0 <= scoring.hmean <= 1
        assert sum(band.words for band in scoring.recall_by_height()) == scoring.counts["words"]


@seeded
@given(scenes(rectangles), st.tuples(st.integers(-(10**6), 10**6), st.integers(-(10**6), 10**6)), st.data())
def test_shifting_and_reordering_change_nothing(images, shift, data):
    protocols = ["icdar13", "deteval", "wolf", "iou"]
    before, after = scored(images, protocols), scored(data.draw(st.permutations(images)), protocols, shift)
    for name in protocols:
        assert after[name].scores == pytest.approx(before[name].scores, abs=1e-12, rel=0)


@seeded
@given(scenes(rectangles))
def test_an_image_scores_the_same_alone_as_among_others(images):
    alone = [scored([image], PROTOCOLS) for image in images]
    for name, together in scored(images, PROTOCOLS).items():
        for image_id, own in zip(together.ids, alone, strict=True):
            assert together.words.of_image(image_id).credits.tolist() == own[name].words.credits.tolist()
            assert (
                together.detections.of_image(image_id).causes.tolist() == own[name].detections.causes.tolist()
            )


def test_twenty_thousand_boxes_a_side_need_no_dense_matrix():
    corners = np.mgrid[:200, :100].reshape(2, -1).T * [60, 25]
    page = {"page": Boxes.from_rectangles(np.hstack([corners, corners + 20]), texts=["word"] * 20_000)}
    tracemalloc.start()
    scorings = score(page, page, PROTOCOLS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [scoring.hmean for scoring in scorings.values()] == [1] * len(PROTOCOLS)
    assert peak < 20_000**2 / 5


def test_a_heap_of_boxes_is_refused(monkeypatch):
    monkeypatch.setattr(overlaps, "MAX_OVERLAPS", 100_000)
    heap = {"heap": Boxes.from_rectangles([[0, 0, 99, 19]] * 20_000)}
    with pytest.raises(InputError, match="'heap' has over 100,000 pairs"):
        score(heap, heap, ["iou"])


@pytest.mark.parametrize(("protocol", "text"), [("tedeval", "a"), ("cleval", "a" * 200)])
def test_too_many_comparisons_are_refused(protocol, text, monkeypatch):
    monkeypatch.setattr(characters, "MAX_COMPARISONS", 10_000)
    truth = {"1": Boxes.from_rectangles([0, 0, 99, 19], texts=[text])}
    with pytest.raises(InputError, match="too crowded"):
        score(truth, {"1": Boxes.from_rectangles([[0, 0, 99, 19]] * 200)}, [protocol])
