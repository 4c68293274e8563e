"""Which weight files a choice of settings uses."""

from pathlib import Path

from detectors.common.weights import weights_name
from detectors.multilevel_cc.settings import MultilevelSettings

PACKAGE = "multilevel_cc"


def classifier_weights(settings: MultilevelSettings) -> Path:
    stem = f"paper{settings.binarisations}" if settings.classifier == "paper" else "strip"
    return weights_name(PACKAGE, stem, ".onnx", settings.seed, settings.fold)


def screen_weights(settings: MultilevelSettings) -> Path:
    return weights_name(PACKAGE, "screen", ".npz", settings.seed, settings.fold)
