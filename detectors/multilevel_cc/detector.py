"""The method of Khlif et al., "Learning Text Component Features via Convolutional Neural Networks"."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from detectors.common.view import View
from detectors.common.weights import find_weights
from detectors.components.pipeline import Pipeline
from detectors.components.screen import Screen
from detectors.components.table import Components, Groups
from detectors.components.words import TRAINING_SETS
from detectors.multilevel_cc.candidates import find_components
from detectors.multilevel_cc.classifier import paper_scores, strip_scores
from detectors.multilevel_cc.grouping import group
from detectors.multilevel_cc.settings import VARIANTS, MultilevelSettings
from detectors.multilevel_cc.weight_names import PACKAGE, classifier_weights, screen_weights
from detectors.multilevel_cc.words import cut_into_words
from harness.api import Image, Training
from harness.boxes import Floats
from harness.sharing import shared


class MultilevelCc(Pipeline[MultilevelSettings]):
    """Components from several binarisations, a CNN, and grouping by linkage and overlap."""

    package = PACKAGE
    settings_type = MultilevelSettings
    variants = VARIANTS

    def view(self, image: Image) -> View:
        return View(image, self.settings.longest_side, self.settings.max_zoom)

    def candidates(self, view: View) -> Components:
        return find_components(view, self.settings)

    def classify(self, view: View, candidates: Components) -> Components:
        """The traits become the shifts from each component's top and bottom to its word's, in its heights."""
        settings = self.settings
        rows = np.arange(len(candidates))
        if settings.screen:
            screen = Screen.load(find_weights(screen_weights(settings)))
            rows = screen.survivors(view, candidates, settings.screen_cap, settings.screen_floor)
        weights = find_weights(classifier_weights(settings))
        scores = np.zeros(len(candidates), dtype=np.float32)
        shifts = np.zeros((len(candidates), 2), dtype=np.float32)
        if settings.classifier == "paper":
            scores[rows] = self._paper_scores(weights, view, candidates[rows])
        else:
            boxes = candidates.boxes[rows]
            key = __name__, weights, settings.device, view.image.shape, boxes.tobytes()
            scores[rows], shifts[rows] = shared(
                key, partial(strip_scores, weights, view, boxes, settings.device)
            )
        return replace(candidates, scores=scores, traits=shifts)

    def _paper_scores(self, weights: Path, view: View, components: Components) -> NDArray[np.float32]:
        """One mask at a time, so that in a sweep the variants with fewer binarisations share the work."""
        settings = self.settings
        scores = np.zeros(len(components), dtype=np.float32)
        for source in np.unique(components.sources):
            of_mask = components.sources == source
            own = components[of_mask]
            key = (
                __name__,
                weights,
                settings.device,
                view.image.shape,
                own.boxes.tobytes(),
                own.colours.tobytes(),
            )
            compute = partial(paper_scores, weights, view, own, settings.surround, settings.device)
            scores[of_mask] = shared(key, compute)
        return scores

    def group(self, view: View, scored: Components) -> Groups:
        accepted = self.is_accepted(scored)
        text = scored[accepted]
        lines = group(_at_word_height(text), text.scores, self.settings)
        members = np.full(len(scored), -1)
        members[accepted] = lines.members
        return replace(lines, members=members)

    def words(self, view: View, scored: Components, groups: Groups) -> Groups:
        return cut_into_words(_at_word_height(scored), scored.scores, groups, self.settings)

    def own_weight_files(self) -> Sequence[Path]:
        names = [classifier_weights(self.settings)]
        if self.settings.screen:
            names.append(screen_weights(self.settings))
        return [find_weights(name) for name in names]

    def training_sets(self) -> Sequence[str]:
        sets = ["icdar13:train", "svt:train", "msra_td500:train"]
        if self.settings.classifier == "paper":
            sets += ["totaltext:train", "icdar15:train"]
        return list(dict.fromkeys([*sets, *(TRAINING_SETS if self.settings.read_lines else ())]))

    def train(self, request: Training) -> Sequence[Path]:
        from detectors.multilevel_cc.training.parts import train  # Only training needs PyTorch.

        return train(self.settings, request)


def _at_word_height(scored: Components) -> Floats:
    """Each component's box, with its top and bottom moved to where the classifier puts its word's."""
    boxes = scored.boxes.astype(np.float64)
    boxes[:, [1, 3]] += scored.traits * scored.heights[:, None]
    boxes[:, 3] = np.maximum(boxes[:, 1], boxes[:, 3])
    return boxes
