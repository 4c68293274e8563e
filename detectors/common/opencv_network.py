"""Runs an ONNX file with OpenCV, on a Python that ONNX Runtime has no build for."""

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import onnx
from numpy.typing import NDArray


class Tensor(NamedTuple):
    name: str
    shape: list[int | None]
    """None for a free axis."""


class OpenCvNetwork:
    """Has the methods of ONNX Runtime's session that the detectors use."""

    def __init__(self, path: Path) -> None:
        graph = onnx.load(path).graph  # OpenCV doesn't tell the names of the inputs.
        self._inputs = list(map(_tensor, graph.input))
        self._outputs = list(map(_tensor, graph.output))
        self._network = cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8))
        self._lock = threading.Lock()  # An OpenCV network keeps its inputs between calls.

    def get_inputs(self) -> list[Tensor]:
        return self._inputs

    def get_outputs(self) -> list[Tensor]:
        return self._outputs

    def run(self, names: Sequence[str] | None, inputs: Mapping[str, NDArray]) -> list[NDArray]:
        names = names or [output.name for output in self._outputs]
        with self._lock:
            for name, values in inputs.items():
                self._network.setInput(np.ascontiguousarray(values), name)
            return [np.array(output) for output in self._network.forward(names)]


def _tensor(value: onnx.ValueInfoProto) -> Tensor:
    return Tensor(value.name, [axis.dim_value or None for axis in value.type.tensor_type.shape.dim])
