"""The paper's two side experiments as data sets: classifying patches, and labelling scenes by pixel."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detectors.context_crf.context import SCENE_CLASSES, scene_context
from detectors.context_crf.detector import ContextCrf
from detectors.context_crf.settings import ContextCrfSettings
from detectors.context_crf.training.patch_database import patch_database
from detectors.context_crf.training.scene_data import UNLABELLED, Scene, labelled_scenes
from harness.api import Case, Detector, Task
from harness.errors import InputError
from harness.sharing import shared


class _PatchClassifier(ContextCrf):
    def own_weight_files(self) -> Sequence[Path]:
        return self.classifier.files

    def training_sets(self) -> Sequence[str]:
        return ["patches:train"]


class _SceneModel(ContextCrf):
    def own_weight_files(self) -> Sequence[Path]:
        return [self.scene_model]

    def training_sets(self) -> Sequence[str]:
        return ["scenes:train"]


class Patches(Task):
    description = "Letter and background patches from ICDAR 2013's training photos, with their scene context"
    protocol = "patch"
    classes = ("background", "text")
    splits = ("by_image", "by_patch")

    def cases(self) -> Sequence[Case]:
        arrays = patch_database().arrays
        return [
            Case(photo, _digest(arrays["patches"][self._rows(photo)], arrays["is_text"][self._rows(photo)]))
            for photo in np.unique(arrays["photos"][arrays[self.split]]).tolist()
        ]

    def prepare(self, detector: Detector[Any]) -> Detector[Any]:
        prepared = _PatchClassifier(_settings_of(detector, "patches"))
        prepared.classifier = patch_database().classifier(prepared.settings, self.split)
        return prepared

    def confusion(self, detector: Detector[Any], case: Case) -> NDArray[np.int64]:
        assert isinstance(detector, ContextCrf)
        tested = patch_database().examples(detector.settings, self._rows(case.id))
        return _counts(tested.is_text, detector.classifier.margins(tested.patches, tested.context) > 0, 2)

    def _rows(self, photo: str) -> NDArray[np.bool_]:
        arrays = patch_database().arrays
        return arrays[self.split] & (arrays["photos"] == photo)


class Scenes(Task):
    description = (
        "Pixels of 14 scene classes, from MSRC, COCO-Stuff and the surfaces round ICDAR 2013's words"
    )
    protocol = "pixel"
    classes = SCENE_CLASSES
    splits = ("test", "validation")

    @cached_property
    def scenes(self) -> dict[str, Scene]:
        return {scene.id: scene for scene in labelled_scenes(self.split)}

    def cases(self) -> Sequence[Case]:
        masks = {name: scene.load()[1] for name, scene in self.scenes.items()}
        return [Case(name, _digest(mask)) for name, mask in masks.items() if (mask != UNLABELLED).any()]

    def prepare(self, detector: Detector[Any]) -> Detector[Any]:
        return _SceneModel(_settings_of(detector, "scenes"))

    def confusion(self, detector: Detector[Any], case: Case) -> NDArray[np.int64]:
        assert isinstance(detector, ContextCrf)
        view, mask = shared(("labelled scene", case.id), self.scenes[case.id].load)
        labels = scene_context(view, detector.scene_model, detector.settings.refinement).argmax(-1)
        return _counts(mask[mask != UNLABELLED], labels[mask != UNLABELLED], len(self.classes))


def _settings_of(detector: Detector[Any], task: str) -> ContextCrfSettings:
    if not isinstance(detector, ContextCrf):
        raise InputError(f"only context_crf and its variants can be run on {task}")
    return detector.settings.model_copy(update={"read_lines": False})


def _counts(truth: NDArray, predicted: NDArray, classes: int) -> NDArray[np.int64]:
    return np.bincount(truth.astype(int) * classes + predicted, minlength=classes**2).reshape(
        classes, classes
    )


def _digest(*arrays: NDArray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]
