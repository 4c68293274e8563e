"""Writes a trained network as ONNX, with its weights in 16 or 8 bits."""

from __future__ import annotations

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnxruntime import quantization
from torch import nn

CALIBRATION_BATCH = 32
SMALL_TENSOR = 256
"""Biases and constants up to this size keep their precision."""


def export(
    network: nn.Module,
    examples: Mapping[str, NDArray],
    path: Path,
    int8: bool = False,
    free_axes: Sequence[int] = (),
) -> Path:
    """`examples` holds the inputs by name, in order, one row per sample; the file takes any number of rows,
    and any length along `free_axes`.

    Weights are stored as float16 and computed with as float32. With `int8` the convolutions and dense layers
    also compute in 8 bits, over the ranges that the examples reach: give a few hundred real ones.
    """
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            network.cpu().eval(),
            tuple(torch.as_tensor(rows[:2]) for rows in examples.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(examples),
            output_names=["output"],
            dynamic_axes={
                name: {axis: f"{name}_{axis}" for axis in (0, *free_axes)} for name in [*examples, "output"]
            },
            opset_version=18,
            dynamo=False,  # The tracer takes a tenth of the time, and needs no onnxscript.
        )
    model = onnx.load_from_string(buffer.getvalue())
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(_quantised(model, examples) if int8 else _stored_as_float16(model), path)
    return path


def _stored_as_float16(model: onnx.ModelProto) -> onnx.ModelProto:
    for tensor in model.graph.initializer:
        values, name = onnx.numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size > SMALL_TENSOR:
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    return model


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, examples: Mapping[str, NDArray]) -> None:
        self.batches = (
            {name: rows[start : start + CALIBRATION_BATCH] for name, rows in examples.items()}
            for start in range(0, len(next(iter(examples.values()))), CALIBRATION_BATCH)
        )

    def get_next(self) -> dict[str, NDArray] | None:
        return next(self.batches, None)


def _quantised(model: onnx.ModelProto, examples: Mapping[str, NDArray]) -> onnx.ModelProto:
    with TemporaryDirectory() as folder:
        exact, quantised = Path(folder, "exact.onnx"), Path(folder, "quantised.onnx")
        onnx.save(model, exact)  # Older ONNX Runtimes take only a file here.
        quantization.quant_pre_process(exact, exact, skip_symbolic_shape=True, skip_optimization=True)
        quantization.quantize_static(
            exact,
            quantised,
            _Calibration(examples),
            op_types_to_quantize=["Conv", "Gemm", "MaxPool", "Relu", "Add", "Resize"],
            per_channel=True,
            reduce_range=True,  # Full 8-bit weights overflow on processors without VNNI.
            activation_type=quantization.QuantType.QUInt8,
        )
        return onnx.load(quantised)
