"""Finding weight files, and running the ONNX ones."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

from harness.errors import InputError

SHIPPED = Path(__file__).parent.parent
CUDA = "CUDAExecutionProvider"


class Network(Protocol):
    """What the detectors use of ONNX Runtime's session."""

    def get_inputs(self) -> Sequence[Any]: ...

    def get_outputs(self) -> Sequence[Any]: ...

    def run(self, names: Sequence[str] | None, inputs: Mapping[str, Any], /) -> Sequence[Any]: ...


def weights_name(package: str, stem: str, suffix: str, seed: int = 0, fold: int | None = None) -> Path:
    """A file's place below a weights folder. `fold` is the validation fold that its training left out."""
    tags = (f"-seed{seed}" if seed else "") + ("" if fold is None else f"-fold{fold}")
    return Path(package, "weights", f"{stem}{tags}{suffix}")


def find_weights(name: Path) -> Path:
    """The file in the folder that HARNESS_WEIGHTS names, or else the one we ship."""
    own = os.environ.get("HARNESS_WEIGHTS")
    if own and not Path(own).is_dir():
        raise InputError(f"HARNESS_WEIGHTS names {own}, which is not a folder")
    for folder in [Path(own), SHIPPED] if own else [SHIPPED]:
        if (folder / name).is_file():
            return folder / name
    raise InputError(
        f"no weights {name.as_posix()}: make them with `python -m harness train` and the same settings, "
        "then point HARNESS_WEIGHTS at its --out folder"
    )


@cache
def load_network(path: Path, threads: int | None = None, device: str = "cpu") -> Network:
    # ONNX Runtime has no build for the newest Python.
    if device == "cpu" and not find_spec("onnxruntime") and find_spec("onnx"):
        from detectors.common.opencv_network import OpenCvNetwork

        return OpenCvNetwork(path)
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # The runner gives each worker its share of the cores this way; 0 means all of them.
    options.intra_op_num_threads = threads or int(os.environ.get("OMP_NUM_THREADS", 0))
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if device == "cpu":
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    if CUDA not in onnxruntime.get_available_providers():
        raise InputError(f"the device is {device}, but ONNX Runtime has no CUDA: install onnxruntime-gpu")
    number = int(device.partition(":")[2] or 0)
    session = onnxruntime.InferenceSession(path, options, providers=[(CUDA, {"device_id": number})])
    if CUDA not in session.get_providers():  # ONNX Runtime falls back on the CPU by itself.
        raise InputError(f"ONNX Runtime could not use the device {device}")
    return session
