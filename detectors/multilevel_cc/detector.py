"""The method of Khlif et al., "Learning Text Component Features via Convolutional Neural Networks"."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from detectors.common.view import View
from detectors.common.weights import find_weights
from detectors.components.pipeline import Pipeline
from detectors.components.screen import Screen
from detectors.components.table import Components, Groups
from detectors.multilevel_cc.candidates import find_components
from detectors.multilevel_cc.classifier import judge_boxes, judge_strips
from detectors.multilevel_cc.grouping import group
from detectors.multilevel_cc.settings import VARIANTS, MultilevelSettings
from detectors.multilevel_cc.weight_names import PACKAGE, classifier_weights, screen_weights
from harness.api import Training
from harness.sharing import shared


class MultilevelCc(Pipeline[MultilevelSettings]):
    """Components from several binarisations, a CNN, and grouping by linkage and overlap."""

    package = PACKAGE
    settings_type = MultilevelSettings
    variants = VARIANTS

    def candidates(self, view: View) -> Components:
        return find_components(view, self.settings)

    def classify(self, view: View, candidates: Components) -> Components:
        """The traits become the way from each component's top and bottom to its word's, in its heights."""
        rows = np.arange(len(candidates))
        if self.settings.screen:
            screen = Screen.load(find_weights(screen_weights(self.settings)))
            rows = screen.survivors(view, candidates, self.settings.screen_cap, self.settings.screen_floor)
        judge = judge_boxes if self.settings.classifier == "paper" else judge_strips
        weights, boxes = find_weights(classifier_weights(self.settings)), candidates.boxes[rows]
        verdicts = np.zeros((len(candidates), 3), dtype=np.float32)
        key = __name__, weights, self.settings.longest_side, boxes.tobytes()
        verdicts[rows] = shared(key, lambda: judge(weights, view, boxes))
        return replace(candidates, scores=verdicts[:, 0], traits=verdicts[:, 1:])

    def group(self, view: View, scored: Components) -> Groups:
        text = self.accepted(scored)
        boxes = text.boxes.astype(np.float64)
        boxes[:, [1, 3]] += text.traits * text.heights[:, None]
        boxes[:, 3] = np.maximum(boxes[:, 1], boxes[:, 3])
        return group(boxes, text.scores, self.settings)

    def own_weight_files(self) -> Sequence[Path]:
        names = [classifier_weights(self.settings)]
        if self.settings.screen:
            names.append(screen_weights(self.settings))
        return [find_weights(name) for name in names]

    def training_sets(self) -> Sequence[str]:
        settings = self.settings
        additions = settings.screen or settings.classifier == "strip" or settings.read_lines
        return ["icdar13:train", "svt:train", "msra_td500:train"] if additions else ["icdar13:train"]

    def train(self, request: Training) -> Sequence[Path]:
        from detectors.multilevel_cc.training.parts import train

        return train(self.settings, request)
