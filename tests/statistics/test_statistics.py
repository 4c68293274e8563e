import numpy as np
import pytest

from harness import statistics
from harness.protocols.iou import AVERAGE_PRECISION, average_precision_credits
from harness.statistics import intervals, paired_test, paired_test_over_seeds, scores


def run(rng, words, rate):
    """Images differ in difficulty, so their words are not independent."""
    hits = rng.binomial(words, rng.beta(4 * rate, 4 * (1 - rate), len(words)))
    return np.column_stack([hits, words, hits, hits + rng.poisson(1, len(words))]).astype(float)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("images", [233, 3000])
def test_intervals_hold_the_true_score_95_times_in_100(rng, images):
    found = [intervals(run(rng, rng.integers(1, 10, images), 0.7))["recall"] for _ in range(300)]
    assert 0.915 < np.mean([low < 0.7 < high for low, high in found]) < 0.98


def test_intervals_depend_on_the_seed_and_not_on_the_order(rng):
    rows = run(rng, rng.integers(1, 10, 1500), 0.7)
    assert intervals(rows) == intervals(rng.permutation(rows)) != intervals(rows, seed=1)


@pytest.mark.parametrize("images", [5, 100])
def test_equal_methods_seldom_differ_significantly(rng, images):
    words = rng.integers(1, 10, images)
    alarms = [
        paired_test(run(rng, words, 0.7), run(rng, words, 0.7))["hmean"].significant for _ in range(300)
    ]
    assert np.mean(alarms) < 0.075


def test_pairing_finds_a_gain_that_the_separate_intervals_hide(rng):
    before = run(rng, rng.integers(1, 10, 233), 0.7)
    after = before.copy()
    after[np.flatnonzero(before[:, 0] < before[:, 1])[:12]] += [1, 0, 1, 1]
    gain = paired_test(before, after)["hmean"]
    assert intervals(after)["hmean"].low < scores(before)["hmean"]
    assert gain.value == pytest.approx(scores(after)["hmean"] - scores(before)["hmean"])
    assert gain.significant and 0 < gain.low < gain.value < gain.high
    assert paired_test(before, before)["hmean"] == statistics.Difference(0, 0, 0, 1)


def test_the_p_value_of_three_images_is_the_share_of_swaps_as_extreme():
    result = paired_test([[0, 1, 0, 1]] * 3, [[1, 1, 1, 1]] * 3)["hmean"]
    assert result.p_value == pytest.approx(2 / 8, abs=0.03)
    assert not result.significant


def test_seeds_that_disagree_outweigh_many_images(rng):
    words = rng.integers(1, 10, 900)
    base = [run(rng, words, 0.6) for _ in range(3)]
    steady, erratic = ([run(rng, words, rate) for rate in rates] for rates in ([0.75] * 3, [0.6, 0.7, 0.95]))
    assert paired_test_over_seeds(base, steady)["recall"].significant
    assert paired_test_over_seeds(base[:1], steady)["recall"].significant
    unsure = paired_test_over_seeds(base, erratic)["recall"]
    assert unsure.value == pytest.approx(0.15, abs=0.02) and unsure.low < 0 and unsure.p_value > 0.05
    assert paired_test_over_seeds(base[:1], steady[:1]) == paired_test(base[0], steady[0])


def test_confusions_give_accuracy_and_balanced_accuracy():
    good = [[[8, 2, 0], [1, 1, 0], [0, 0, 0]], [[9, 1, 0], [0, 2, 0], [0, 0, 0]]] * 10
    assert scores(good) == pytest.approx({"accuracy": 20 / 24, "balanced_accuracy": (17 / 20 + 3 / 4) / 2})
    assert 9 / 12 < intervals(good)["accuracy"].low < 20 / 24 < intervals(good)["accuracy"].high < 11 / 12
    bad = np.flip(good, axis=2)
    assert paired_test(bad, good)["balanced_accuracy"].significant
    assert paired_test_over_seeds([bad, bad], [good, good])["accuracy"].value == pytest.approx(17 / 24)


def test_the_interval_of_average_precision_is_that_of_ranking_each_resample(rng):
    confidences = rng.random((200, 5))
    hits = rng.random((200, 5)) < confidences * rng.random((200, 1)) + 0.2

    def average_precision(images):
        ranked = hits[images].ravel()[np.argsort(-confidences[images].ravel())]
        return (ranked * ranked.cumsum() / np.arange(1, 1001)).sum() / 1000

    rows, metrics = np.full((200, 2), 5.0), AVERAGE_PRECISION.metrics
    rows[:, 0] = average_precision_credits(hits.ravel(), confidences.ravel()).reshape(200, 5).sum(axis=1)
    slow = np.quantile([average_precision(rng.integers(200, size=200)) for _ in range(2000)], [0.025, 0.975])
    assert scores(rows, metrics)["average_precision"] == pytest.approx(average_precision(np.arange(200)))
    assert list(intervals(rows, metrics=metrics)["average_precision"]) == pytest.approx(slow, abs=0.01)


@pytest.mark.parametrize("images", [2, 40, 1500])
def test_swapping_the_runs_mirrors_the_result_exactly(rng, images):
    words = rng.integers(1, 10, images)
    a, b, c = (run(rng, words, 0.7) * [0.8, 1, 0.8, 1] for _ in range(3))
    for first, second in (a, b), (a, a[::-1]):
        forward, backward = paired_test(first, second), paired_test(second, first)
        assert forward == {name: each.mirrored() for name, each in backward.items()}
    forward, backward = paired_test_over_seeds([a], [b, c]), paired_test_over_seeds([b, c], [a])
    assert forward == {name: each.mirrored() for name, each in backward.items()}


def test_a_verdict_that_its_interval_seems_to_contradict_is_explained():
    few = paired_test([[0, 1, 0, 1]] * 3, [[1, 1, 1, 1]] * 3)["hmean"]
    assert few.low > 0 and "p = 0.2" in few.caveat
    assert "includes 0" in statistics.Difference(0.1, -0.01, 0.2, 0.04).caveat
    assert statistics.Difference(0.1, 0.01, 0.2, 0.04).caveat is None


@pytest.mark.parametrize("images", [3, 8, 30, 231])
def test_the_boards_shortcut_agrees_with_the_paired_test(images):
    random, answers = np.random.default_rng(images), set()
    for _ in range(60):
        words = np.ceil(random.pareto(1.2, images) + 0.1)  # A few images hold most of the words.
        rows = []
        for skill in 0.7, 0.7 + random.normal(0, 0.08):
            found = random.binomial(words.astype(int), min(skill, 1))
            rows.append(np.column_stack([found, words, found, found + random.poisson(0.5, images)]))
        answers.add(answer := statistics.differ(*rows, statistics.DETECTION))
        assert answer == statistics.paired_test(*rows)["hmean"].significant
    assert images < 30 or answers == {True, False}


@pytest.mark.parametrize("images", [5, 1200])
def test_many_runs_get_the_intervals_that_each_gets_alone(images):
    random = np.random.default_rng(0)
    words = random.integers(1, 9, images)
    runs = [run(random, words, 0.7) for _ in range(18)]
    together = statistics.headline_intervals(runs, statistics.DETECTION)
    np.testing.assert_allclose(together, [intervals(rows)["hmean"] for rows in runs])
