"""The course that both detectors take: candidates, classifier, grouping, words."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.special import expit, logit

from detectors.common import rectangles
from detectors.common.lines.reader import read_lines, reader_weights
from detectors.common.training.held_out import held_out
from detectors.common.view import View, rounded_into
from detectors.common.weights import SHIPPED, find_weights, load_network, weights_name
from detectors.components.probes import probe
from detectors.components.table import Components, Groups
from detectors.components.truth import owning_words
from harness.api import Detector, Device, HeldOut, Image, Probe, Settings, Stage
from harness.boxes import Boxes, Detections, Flags

TRAINING_PACKAGES = ("training", "synthetic")
"""No detection depends on the code in these."""
WIDEST_MARGIN = 0.2
"""In a word's heights."""


class PipelineSettings(Settings):
    seed: int = Field(0, ge=0, description="Use the weights trained with this seed.")
    fold: int | None = Field(None, ge=0, le=4, description="Use the weights trained without this fold.")
    device: Device = "cpu"
    longest_side: int = Field(1024, ge=32, le=4096, description="Larger photos are reduced to this.")
    text_threshold: float = Field(0.5, ge=0, le=1, description="Components scored above this are text.")
    read_lines: bool = Field(True, description="Let the line reader check the groups and cut out words.")
    support: float = Field(
        2.0, ge=0, description="The log-odds that a read word loses if no component backs it."
    )
    word_threshold: float = Field(0.92, ge=0, le=1, description="Read words scored above this are kept.")
    min_word_height: int = Field(8, ge=1, description="Lower read words are too small to read, and dropped.")
    word_margin: float = Field(5, ge=0, description="Widen read words by so many pixels on each side.")


PipelineSettingsT = TypeVar("PipelineSettingsT", bound=PipelineSettings)


class Pipeline(Detector[PipelineSettingsT]):
    package: ClassVar[str]
    """The folder in `detectors` that holds the weights."""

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
        """All but the line reader's."""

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
            return self._read_words(view, scored[scored.scores > 0], groups)
        words = self.words(view, scored, groups)
        return Boxes.from_rectangles(view.to_photo(words.boxes), words.scores)

    def _read_words(self, view: View, scored: Components, lines: Groups) -> Detections:
        settings = self.settings
        network = load_network(self._reader, device=settings.device)
        words, scores = read_lines(network, view.photo, view.to_photo(lines.boxes), lines.scores)
        # The reader and the classifier make different mistakes, so both have a say. Nearly every true word
        # has a component above 0.95; the power spreads out that end of the scale.
        owners = owning_words(scored.boxes, view.from_photo(words))
        best = rectangles.largest_by(owners[owners >= 0], scored.scores[owners >= 0], len(words))
        scores = expit(logit(scores.clip(0, 1)) - settings.support * (1 - best**4))
        heights = rectangles.heights(words)
        # People leave a little room round a word, and a box that falls short costs more than a loose one.
        margins = np.minimum(settings.word_margin, WIDEST_MARGIN * heights)
        boxes = rounded_into(view.photo, rectangles.grow(words, margins, margins))
        kept = (scores > settings.word_threshold) & (heights >= settings.min_word_height)
        kept &= (boxes[:, :2] < boxes[:, 2:]).all(1)
        return Boxes.from_rectangles(boxes[kept], scores[kept])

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
            Stage("words", "The detections", self.finish(view, scored, groups)),
        ]

    def held_out(self, dataset: str, scale: float) -> Iterator[HeldOut]:
        return held_out(dataset, scale)

    def probe(self, case: HeldOut) -> Sequence[Probe]:
        return probe(self, case)

    @cached_property
    def _reader(self) -> Path:
        return find_weights(reader_weights(self.settings.seed, self.settings.fold))

    def weights_name(self, stem: str, suffix: str) -> Path:
        return weights_name(self.package, stem, suffix, self.settings.seed, self.settings.fold)

    def source_files(self) -> Sequence[Path]:
        folders = [SHIPPED / name for name in (self.package, "common", "components")]
        files = [path for folder in folders for path in sorted(folder.rglob("*.py"))]
        return [path for path in files if path.parent.name not in TRAINING_PACKAGES]

    def weight_files(self) -> Sequence[Path]:
        return [*self.own_weight_files(), *([self._reader] if self.settings.read_lines else ())]
