"""Text or not: a CNN's features of a patch and its 14 context values, fused in an L2-SVM."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from detectors.common.inference import predict
from detectors.common.view import View
from detectors.common.weights import weights_name
from detectors.components.table import Components
from detectors.context_crf.candidates import channel_of
from detectors.context_crf.context import SCENE_CLASSES
from detectors.context_crf.patches import cut_patches, patch_windows
from detectors.context_crf.settings import ContextCrfSettings
from detectors.context_crf.textons import Floats32
from harness.api import Image
from harness.boxes import Floats
from harness.sharing import shared

ContextIn = Callable[[Floats], Floats32]
"""From windows to their mean context."""

FAKE_CONTEXT = {1: 0.0, 4: 1 / len(SCENE_CLASSES)}
"""The schemes that see this value in place of every class's probability."""


def classifier_stem(settings: ContextCrfSettings) -> str:
    """Names every setting that the classifier is trained for."""
    tags = [settings.network, f"scheme{settings.scheme}"]
    if settings.scheme not in FAKE_CONTEXT:
        tags += [f"no_{part}" for part in ("crf", "streamer") if not getattr(settings, part)]
    return "-".join(tags)


def filters_weights(fold: int | None) -> Path:
    """The name of the paper's frozen first layer. Every scheme and seed uses the same one."""
    return weights_name("context_crf", "filters", ".onnx", fold=fold)


def scheme_context(scheme: int, count: int, real: Callable[[], Floats32]) -> Floats32:
    if scheme in FAKE_CONTEXT:
        return np.full((count, len(SCENE_CLASSES)), FAKE_CONTEXT[scheme], np.float32)
    return real()


@dataclass(frozen=True)
class Classifier:
    network: Path
    filters: Path | None
    """The paper's frozen first layer, kept apart because all its schemes share it."""

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.filters, self.network) if path]

    def inputs(self, patches: Image, device: str = "cpu") -> NDArray:
        return patches if self.filters is None else predict(self.filters, patches, device=device)

    def margins(self, patches: Image, context: Floats32) -> Floats32:
        """The SVM's output: above 0 is text."""
        return predict(self.network, self.inputs(patches), context)

    def scores(
        self, view: View, view_key: Hashable, found: Components, context: ContextIn, device: str
    ) -> Floats:
        """Each component's mean margin over its patches, squashed so that a margin of 0 gives 0.5."""
        # The paper's network sees one channel, so it is shown the one in which a component was found.
        channels = np.zeros(len(found), int) if self.filters is None else channel_of(found)
        margins = np.empty(len(found))
        for channel in np.unique(channels).tolist():
            boxes = found.boxes[channels == channel]
            windows, owners = patch_windows(boxes)
            key = view_key, channel, boxes.tobytes()
            patches = shared(("patches", key), partial(cut_patches, view, windows, channel))
            inputs = shared(("first layer", self.filters, device, key), partial(self.inputs, patches, device))
            each = predict(self.network, inputs, context(windows), device=device)
            margins[channels == channel] = np.bincount(owners, each) / np.bincount(owners)
        return expit(2 * margins)
