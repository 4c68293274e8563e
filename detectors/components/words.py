"""The defaults' last stage: lines are proposed, read into words, and the words are verified."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scipy.special import expit

from detectors.common import rectangles
from detectors.common.lines import reader
from detectors.common.lines.frames import LEVEL, TextBox
from detectors.common.pyramid import Pyramid
from detectors.common.view import View
from detectors.common.weights import Network, find_weights, load_network, weights_name
from detectors.components.directions import turned_lines
from detectors.components.outlines import as_detections, bounds_of, distinct_words, with_margin
from detectors.components.screen import Screen
from detectors.components.settings import PipelineSettings
from detectors.components.table import Components, Groups
from detectors.components.text_map import TextMap, text_map
from detectors.components.tracing import joined_words, trace_lines
from detectors.components.truth import owning_words
from detectors.components.verifier import word_log_odds
from harness.api import Image
from harness.boxes import Detections, Floats
from harness.sharing import shared

TRAINING_SETS = (*reader.TRAINING_SETS, "totaltext:train", "icdar15:train")
WORTH_VERIFYING = 0.5
WIDEST_MARGIN = 0.2
"""In a word's heights."""


def text_map_weights(seed: int) -> Path:
    """It learns from no photo of any fold, so it has no fold models; nor has the verifier."""
    return weights_name("components", "text_map", ".onnx", seed)


def verifier_weights(seed: int) -> Path:
    return weights_name("components", "verifier", ".npz", seed)


class WordStage:
    def __init__(self, settings: PipelineSettings) -> None:
        self.settings = settings
        self.reader = find_weights(reader.reader_weights(settings.seed, settings.fold))
        self.map_network = find_weights(text_map_weights(settings.seed))
        self.verifier = find_weights(verifier_weights(settings.seed))

    @property
    def weight_files(self) -> list[Path]:
        return [self.reader, self.map_network, self.verifier]

    def detections(self, view: View, scored: Components, groups: Groups) -> Detections:
        settings = self.settings
        pyramid, text = Pyramid(view.photo), self.text_map(view.photo)
        lines = self.lines(view, scored, groups, text)
        network = load_network(self.reader, device=settings.device)
        key = __name__, self.reader, *((line.frame, *line.box, line.score) for line in lines)
        words = shared(key, lambda: read_words(network, pyramid, lines))
        words = [word for word in words if word.height >= settings.min_word_height]

        log_odds = word_log_odds(Screen.load(self.verifier), words, pyramid, text)
        scores = expit(log_odds + settings.support * _backing(view, scored, words))
        kept = [
            replace(word, score=score)
            for word, score in zip(words, scores, strict=True)
            if score > settings.word_threshold
        ]
        kept = distinct_words(kept)
        if settings.join_words:
            kept = joined_words(kept)
        widened = [with_margin(word, min(settings.word_margin, WIDEST_MARGIN * word.height)) for word in kept]
        return as_detections(widened, view.photo, settings.outlines)

    def text_map(self, photo: Image) -> TextMap:
        network = load_network(self.map_network, device=self.settings.device)
        min_height = self.settings.min_word_height
        return shared((__name__, self.map_network, min_height), lambda: text_map(network, photo, min_height))

    def lines(self, view: View, scored: Components, groups: Groups, text: TextMap) -> list[TextBox]:
        settings, lines = self.settings, []
        if settings.lines_from != "text_map":
            likely = groups.scores > settings.group_threshold
            boxes = view.to_photo(groups.boxes[likely]) + rectangles.FAR_EDGES
            lines += [
                TextBox(LEVEL, box, score) for box, score in zip(boxes, groups.scores[likely], strict=True)
            ]
            lines += turned_lines(view, scored[scored.scores > settings.text_threshold])
        if settings.lines_from != "components":
            lines += trace_lines(text, settings.map_threshold)
        return lines


def read_words(network: Network, pyramid: Pyramid, lines: Sequence[TextBox]) -> list[TextBox]:
    return [word for word in reader.read_lines(network, pyramid, lines) if word.score > WORTH_VERIFYING]


def _backing(view: View, scored: Components, words: Sequence[TextBox]) -> Floats:
    """From 0 to 1, by each word's best component.

    Nearly every true word that the view shows has one above 0.95, and the power spreads out that end.
    """
    scored = scored[scored.scores > 0]
    owners = owning_words(scored.boxes, view.from_photo(bounds_of(words) - rectangles.FAR_EDGES))
    return rectangles.largest_by(owners[owners >= 0], scored.scores[owners >= 0], len(words)) ** 4
