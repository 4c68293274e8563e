import numpy as np
import pytest

from harness import Accumulator, Boxes, InputError, evaluate
from harness.protocols import PROTOCOLS
from harness.scoring import confidence, score

BOX, ELSEWHERE = [0, 0, 99, 19], [0, 50, 99, 69]


@pytest.fixture
def crowd():
    """Boxes that contest their words, with tied confidences."""
    rng = np.random.default_rng(0)

    def boxes(count, texts, confidences=None):
        corners = rng.integers(0, 14, (count, 2))
        rows = np.hstack([corners, corners + rng.integers(15, 30, (count, 2))])
        return Boxes.from_rectangles(rows, confidences, rng.choice(texts, count).tolist())

    truth = {str(image): boxes(rng.integers(4), ["word", "word", "other", "###"]) for image in range(25)}
    sizes = rng.integers(7, size=25)
    found = {str(i): boxes(size, ["word"], rng.integers(12, size=size) / 12) for i, size in enumerate(sizes)}
    return truth, found


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("thinned", [False, True])
def test_each_point_is_the_score_at_that_minimum_confidence(crowd, protocol, thinned, monkeypatch):
    if thinned:
        monkeypatch.setattr(confidence, "MAX_RESCORED_BOXES", 0)
        monkeypatch.setattr(confidence, "SOME_THRESHOLDS", 4)
    curve = score(*crowd, [protocol])[protocol].pr_curve
    assert len(curve) == (4 if thinned and not PROTOCOLS[protocol].by_confidence else 12)
    assert curve.best.hmean > 0
    for point in map(curve.point, range(len(curve))):
        alone = score(*crowd, [protocol], min_confidence=point.min_confidence)[protocol]
        assert point[1:] == pytest.approx((alone.precision, alone.recall, alone.hmean), abs=1e-9)


def test_a_single_precision_confidence_reaches_its_own_threshold():
    found = [np.array([[*BOX, 0.7]], dtype=np.float32)]
    assert evaluate([[BOX]], found, "iou", min_confidence=0.7)["iou"].hmean == 1
    assert evaluate([[BOX]], found, "iou", min_confidence=0.701)["iou"].hmean == 0


def test_the_accumulator_gives_the_best_f_only_when_asked():
    metric = Accumulator("iou")
    metric.update([[BOX]], [[[*BOX, 0.9], [*ELSEWHERE, 0.2]]])
    result = metric.compute()
    assert "iou/best_hmean" not in result.metrics()
    assert [result.metrics(best=True)[f"iou/best_{key}"] for key in ("hmean", "min_confidence")] == [1, 0.9]
    assert "chosen on the scored images" in result.summary(pr_curve=True)


@pytest.mark.parametrize(
    ("found", "least", "cause"), [(BOX, 0.5, "no confidences"), ([*BOX, 1], np.nan, "nan")]
)
def test_a_minimum_confidence_that_cannot_apply_is_refused(found, least, cause):
    with pytest.raises(InputError, match=cause):
        evaluate([[BOX]], [[found]], min_confidence=least)
