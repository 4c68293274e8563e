"""A benchmark harness for scene text detection."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.boxes import Boxes, Detections
    from harness.errors import InputError, InputWarning
    from harness.evaluation import Accumulator, Evaluation, evaluate
    from harness.runner.single import run

__all__ = [
    "Accumulator",
    "Boxes",
    "Detections",
    "Evaluation",
    "InputError",
    "InputWarning",
    "evaluate",
    "run",
]

# Imported on first use, so that each command loads only what it needs.
_HOMES = {
    "Accumulator": "evaluation",
    "Boxes": "boxes",
    "Detections": "boxes",
    "Evaluation": "evaluation",
    "InputError": "errors",
    "InputWarning": "errors",
    "evaluate": "evaluation",
    "run": "runner.single",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    return getattr(import_module(f"harness.{_HOMES[name]}"), name)
