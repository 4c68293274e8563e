"""OpenCV stands in for ONNX Runtime, so it must give its answers on every file that we ship."""

import cv2
import numpy as np
import onnxruntime
import pytest

from detectors.common.opencv_network import OpenCvNetwork
from detectors.common.weights import SHIPPED

FILES = sorted(SHIPPED.rglob("*.onnx"))


def random_inputs(session, rows, free_axis):
    generator = np.random.default_rng(0)
    inputs = {}
    for each in session.get_inputs():
        shape = [rows, *(axis if isinstance(axis, int) else free_axis for axis in each.shape[1:])]
        if "uint8" in each.type:
            inputs[each.name] = generator.integers(0, 256, shape, np.uint8)
        else:
            inputs[each.name] = generator.random(shape, np.float32)
    return inputs


@pytest.mark.skipif(int(cv2.__version__.partition(".")[0]) < 5, reason="only OpenCV 5 stands in")
@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_both_engines_agree(path):
    session, network = onnxruntime.InferenceSession(path), OpenCvNetwork(path)
    assert [each.name for each in network.get_inputs()] == [each.name for each in session.get_inputs()]
    # Engines round 8-bit networks differently.
    tolerance = 0.06 if b"QuantizeLinear" in path.read_bytes() else 1e-4
    for rows, free_axis in [(3, 64), (1, 32)]:
        inputs = random_inputs(session, rows, free_axis)
        for ours, theirs in zip(network.run(None, inputs), session.run(None, inputs), strict=True):
            assert ours.shape == theirs.shape
            assert np.abs(ours - theirs).max() <= tolerance * max(np.abs(theirs).max(), 1)
