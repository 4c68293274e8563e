import numpy as np
import pytest

torch = pytest.importorskip("torch")

from detectors.common.inference import predict  # noqa: E402
from detectors.common.training.export import export  # noqa: E402
from detectors.common.training.loop import Solver, fit, outputs  # noqa: E402

POINTS = np.random.default_rng(0).normal(size=(300, 8)).astype(np.float32)
TARGETS = POINTS[:, :1] - POINTS[:, 1:2]


def trained(seed, targets=TARGETS, chances=None):
    def build():
        return torch.nn.Sequential(torch.nn.Linear(8, 64), torch.nn.ReLU(), torch.nn.Linear(64, 1))

    def loss(network, points, truth):
        return (network(points) - truth).square().mean()

    return fit(build, [POINTS, targets], loss, Solver(150, 32, 0.02), seed, chances)


def test_the_seed_decides_the_weights():
    first, again, other = (outputs(trained(seed), POINTS) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_rows_without_a_chance_are_never_seen():
    usable = np.arange(300) < 200
    network = trained(0, np.where(usable[:, None], TARGETS, np.nan), usable)
    assert np.abs(outputs(network, POINTS) - TARGETS).mean() < 0.15


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 0.01), (True, 0.2)])
def test_an_export_computes_the_same_for_any_number_of_rows(tmp_path, int8, tolerance):
    network = trained(0)
    path = export(network, {"points": POINTS}, tmp_path / "network.onnx", int8)
    assert np.abs(predict(path, POINTS) - outputs(network, POINTS)).max() < tolerance
    assert predict(path, POINTS[:0]).shape == (0, 1)
