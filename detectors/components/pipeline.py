"""The stages that both methods go through: candidates, classifier, grouping, words."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar, TypeVar

from numpy.typing import NDArray

from detectors.common.training.held_out import held_out
from detectors.common.view import View
from detectors.common.weights import SHIPPED, weights_name
from detectors.components.outlines import as_detections
from detectors.components.probes import probe
from detectors.components.settings import PipelineSettings
from detectors.components.table import Components, Groups
from detectors.components.words import WordStage
from harness.api import Detector, HeldOut, Image, Probe, Stage
from harness.boxes import Boxes, Detections, Flags

TRAINING_PACKAGES = ("training", "synthetic")
"""No detection depends on the code in these."""

PipelineSettingsT = TypeVar("PipelineSettingsT", bound=PipelineSettings)


class Pipeline(Detector[PipelineSettingsT]):
    package: ClassVar[str]
    """The folder in `detectors` that holds the weights."""
    defaults_for_rectangles: ClassVar = {"outlines": "rectangles"}

    @abstractmethod
    def candidates(self, view: View) -> Components: ...

    @abstractmethod
    def classify(self, view: View, candidates: Components) -> Components:
        """The same rows, scored; those that were rejected early score 0."""

    @abstractmethod
    def group(self, view: View, scored: Components) -> Groups:
        """Gets the rejected components too, so that a method can take some back."""

    def words(self, view: View, scored: Components, groups: Groups) -> Groups:
        """The method's own last step, taken when `read_lines` is off."""
        return groups

    def pictures(self, view: View) -> Sequence[Stage]:
        """Stages to show before the candidates."""
        return ()

    @abstractmethod
    def own_weight_files(self) -> Sequence[Path]:
        """All but those that both methods share."""

    def detect(self, image: Image) -> Detections:
        view = self.view(image)
        scored = self.classify(view, self.candidates(view))
        return self.finish(view, scored, self.group(view, scored))

    def view(self, image: Image) -> View:
        return View(image, self.settings.longest_side)

    def is_accepted(self, scored: Components) -> Flags:
        return scored.scores > self.settings.text_threshold

    def accepted(self, scored: Components) -> Components:
        return scored[self.is_accepted(scored)]

    def finish(self, view: View, scored: Components, groups: Groups) -> Detections:
        if self.settings.read_lines:
            return self._word_stage.detections(view, scored, groups)
        words = self.words(view, scored, groups)
        return Boxes.from_rectangles(view.to_photo(words.boxes), words.scores)

    def stages(self, image: Image) -> Sequence[Stage]:
        view = self.view(image)
        scored = self.classify(view, self.candidates(view))
        text, groups = self.accepted(scored), self.group(view, scored)

        def shown(boxes: NDArray, scores: NDArray | None = None) -> Boxes:
            return Boxes.from_rectangles(view.to_photo(boxes), scores)

        return [
            *self.pictures(view),
            Stage("candidates", "Every component that might be text", shown(scored.boxes)),
            Stage("scores", "The components that the classifier accepts", shown(text.boxes, text.scores)),
            Stage("groups", "Accepted components, joined up", shown(groups.boxes, groups.scores)),
            *self._proposed_lines(view, scored, groups),
            Stage("words", "The detections", self.finish(view, scored, groups)),
        ]

    def _proposed_lines(self, view: View, scored: Components, groups: Groups) -> list[Stage]:
        if not self.settings.read_lines:
            return []
        lines = self._word_stage.lines(view, scored, groups, self._word_stage.text_map(view.photo))
        boxes = as_detections(lines, view.photo, "polygons")
        return [Stage("lines", "What the line reader is given, by the groups and the text map", boxes)]

    def held_out(self, dataset: str, scale: float) -> Iterator[HeldOut]:
        return held_out(dataset, scale)

    def probe(self, case: HeldOut) -> Sequence[Probe]:
        return probe(self, case)

    @cached_property
    def _word_stage(self) -> WordStage:
        return WordStage(self.settings)

    def weights_name(self, stem: str, suffix: str) -> Path:
        return weights_name(self.package, stem, suffix, self.settings.seed, self.settings.fold)

    def source_files(self) -> Sequence[Path]:
        folders = [SHIPPED / name for name in (self.package, "common", "components")]
        files = [path for folder in folders for path in sorted(folder.rglob("*.py"))]
        return [path for path in files if path.parent.name not in TRAINING_PACKAGES]

    def weight_files(self) -> Sequence[Path]:
        return [
            *self.own_weight_files(),
            *(self._word_stage.weight_files if self.settings.read_lines else ()),
        ]
