"""Runs a network over many crops."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from detectors.common.weights import load_network

BATCH = 64
"""Small enough for the feature maps to stay in the processor's cache."""


def predict(weights: Path, *inputs: NDArray, device: str = "cpu") -> NDArray[np.float32]:
    """The network's first output for inputs with one row per sample, of which there may be none."""
    network = load_network(weights, device=device)
    names = [expected.name for expected in network.get_inputs()]
    outputs = [
        network.run(
            None, {name: rows[start : start + BATCH] for name, rows in zip(names, inputs, strict=True)}
        )[0]
        for start in range(0, len(inputs[0]), BATCH)
    ]
    return (
        np.concatenate(outputs) if outputs else np.empty((0, *network.get_outputs()[0].shape[1:]), np.float32)
    )
