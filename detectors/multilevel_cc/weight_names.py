"""Which weight files a choice of settings uses."""

from pathlib import Path

from detectors.common.weights import weights_name
from detectors.multilevel_cc.settings import MultilevelSettings

PACKAGE = "multilevel_cc"


def classifier_weights(settings: MultilevelSettings) -> Path:
    stem: str = settings.classifier
    if settings.classifier == "paper" and not settings.surround:
        stem = "paper-box_only"
    return weights_name(PACKAGE, stem, ".onnx", settings.seed, settings.fold)


def screen_weights(settings: MultilevelSettings) -> Path:
    return weights_name(PACKAGE, "screen", ".npz", settings.seed, settings.fold)
