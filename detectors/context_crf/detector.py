"""Scene text detection helped by scene context: MSERs, scored by a CNN together with what surrounds them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles
from detectors.common.view import View
from detectors.common.weights import find_weights
from detectors.components.pipeline import Pipeline
from detectors.components.screen import Screen
from detectors.components.table import Components, Groups
from detectors.components.words import TRAINING_SETS
from detectors.context_crf import grouping
from detectors.context_crf.candidates import find_candidates
from detectors.context_crf.classifier import (
    FAKE_CONTEXT,
    Classifier,
    classifier_stem,
    filters_weights,
    scheme_context,
)
from detectors.context_crf.context import (
    SCENE_COLOURS,
    context_picture,
    mean_context,
    scene_context,
    scene_weights,
)
from detectors.context_crf.contrast import LiftedView
from detectors.context_crf.edge_pairs import edge_pair_ratios
from detectors.context_crf.merging import letter_evidence, merge_lines
from detectors.context_crf.recovery import recovered
from detectors.context_crf.settings import VARIANTS, ContextCrfSettings
from detectors.context_crf.textons import Floats32
from detectors.context_crf.words import split_words
from harness.api import Image, Stage, Training
from harness.boxes import Flags, Indices
from harness.sharing import shared

MIN_EDGE_PAIRS = 0.5


class ContextCrf(Pipeline[ContextCrfSettings]):
    """MSERs, classified by a CNN and their scene context, and grouped into words."""

    package = "context_crf"
    settings_type = ContextCrfSettings
    variants = VARIANTS

    def __init__(self, settings: ContextCrfSettings) -> None:
        super().__init__(settings)
        if settings.refinement == "pixels" and settings.scheme not in FAKE_CONTEXT:
            import_module("pydensecrf")  # Its absence should stop the run, not fail every image.

    def view(self, image: Image) -> View:
        side, gain = self.settings.longest_side, self.settings.max_gain
        reduce = partial(LiftedView, image, side, gain) if gain > 1 else partial(View, image, side)
        return shared(("context_crf view", self.settings.view_key), reduce)

    def candidates(self, view: View) -> Components:
        return find_candidates(view, self.settings)

    def classify(self, view: View, candidates: Components) -> Components:
        rows = np.arange(len(candidates))
        if self.screen:
            rows = Screen.load(self.screen).survivors(view, candidates, self.settings.screen)
        scores = self.classifier.scores(
            view,
            self.settings.view_key,
            candidates[rows],
            partial(self.context_in, view),
            self.settings.device,
        )
        return candidates.with_scores(scores, rows)

    def group(self, view: View, scored: Components) -> Groups:
        # The screen keeps one copy of each letter, from any map, so its survivors are grouped together.
        maps = np.zeros_like(scored.sources) if self.settings.screened else scored.sources
        rows = np.flatnonzero(self.is_accepted(scored))
        if not self.settings.integrate:
            rows = rows[grouping.unnested(scored[rows], maps[rows])]
        text = scored[rows]
        left, right = grouping.adjacent(text, maps[rows], self.context_in(view, text.boxes))
        line = rectangles.linked_groups(len(text), left, right)
        if self.settings.read_lines:
            return self._lines_to_read(text, line)

        members = np.full(len(scored), -1)
        members[rows] = line
        evidence = np.bincount(line, letter_evidence(text))
        lines = Groups(rectangles.enclose(text.boxes, line), 1 - np.exp(-evidence / 4), members)
        kept = evidence >= self.settings.min_evidence
        if self.settings.edge_pairs:
            isolated = kept & (np.bincount(line) == 1)
            kept[isolated] = edge_pair_ratios(view, lines.boxes[isolated]) > MIN_EDGE_PAIRS
        lines = _only(lines, kept)
        if self.settings.recover:
            rejected = (scored.scores > 0) & ~self.is_accepted(scored)  # What the screen dropped scores 0.
            lines = recovered(scored, maps, rejected, lines, rows[left], rows[right])
        return merge_lines(scored, lines)

    def _lines_to_read(self, text: Components, line: Indices) -> Groups:
        """The reader follows each line by itself, so it needs neither missed letters nor merging."""
        boxes = rectangles.enclose(text.boxes, line)
        scores = 1 - np.exp(-np.bincount(line, text.scores**2))
        kept = grouping.unnested_lines(boxes, scores)
        return Groups(boxes[kept], scores[kept])

    def words(self, view: View, scored: Components, groups: Groups) -> Groups:
        return split_words(scored, groups, self.settings.margin)

    def pictures(self, view: View) -> Sequence[Stage]:
        if self.settings.scheme in FAKE_CONTEXT:
            return ()
        picture = context_picture(self.context(view), view.photo.shape)
        return [Stage("context", "Each pixel's likeliest scene class", picture=picture, legend=SCENE_COLOURS)]

    def context(self, view: View) -> Floats32:
        if view not in self._contexts:
            self._contexts[view] = scene_context(view.photo, self.scene_model, self.settings.refinement)
        return self._contexts[view]

    def context_in(self, view: View, boxes: NDArray) -> Floats32:
        def real() -> Floats32:
            return mean_context(self.context(view), boxes, view.image.shape)

        return scheme_context(self.settings.scheme, len(boxes), real)

    @cached_property
    def _contexts(self) -> WeakKeyDictionary[View, Floats32]:
        """Several steps ask for the context of the view in hand."""
        return WeakKeyDictionary()

    @cached_property
    def scene_model(self) -> Path:
        return find_weights(scene_weights(self.settings.streamer, self.settings.fold))

    @cached_property
    def screen(self) -> Path | None:
        return find_weights(self.weights_name("screen", ".npz")) if self.settings.screened else None

    @cached_property
    def classifier(self) -> Classifier:
        network = find_weights(self.weights_name(classifier_stem(self.settings), ".onnx"))
        if self.settings.network == "deep":
            return Classifier(network, None)
        return Classifier(network, find_weights(filters_weights(self.settings.fold)))

    def own_weight_files(self) -> Sequence[Path]:
        scene = [] if self.settings.scheme in FAKE_CONTEXT else [self.scene_model]
        return [*scene, *([self.screen] if self.screen else []), *self.classifier.files]

    def training_sets(self) -> Sequence[str]:
        sets = ["icdar13:train", "msra_td500:train"]
        if self.settings.scheme not in FAKE_CONTEXT:
            sets += ["msrc:train", "cocostuff:train"]
        if self.settings.network == "deep" or self.settings.screened:
            sets += ["svt:train"]
        return list(dict.fromkeys([*sets, *(TRAINING_SETS if self.settings.read_lines else ())]))

    def train(self, request: Training) -> Sequence[Path]:
        from detectors.context_crf.training.parts import train

        return train(self.settings, request)


def _only(lines: Groups, kept: Flags) -> Groups:
    assert lines.members is not None
    numbers = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)  # The last is for members of no line.
    return Groups(lines.boxes[kept], lines.scores[kept], numbers[lines.members])
