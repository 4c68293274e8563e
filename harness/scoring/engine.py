"""Applies protocols to a set of images, a batch at a time."""

from collections.abc import Iterable, Mapping

import numpy as np

from harness.boxes import Boxes, BoxesByImage
from harness.errors import InputError
from harness.geometry.overlaps import MAX_OVERLAPS, batches
from harness.protocols import PROTOCOLS, Protocol, Shapes, Thresholds, resolve_thresholds
from harness.scoring.causes import Links
from harness.scoring.confidence import confident
from harness.scoring.outcomes import Outcomes, outcomes_of
from harness.scoring.scoring import Scoring
from harness.scoring.slices import Tags


def score(
    truth: Mapping[str, Boxes],
    detections: Mapping[str, Boxes],
    protocols: Iterable[str],
    thresholds: Thresholds | None = None,
    min_confidence: float | None = None,
    tags: Tags | None = None,
) -> dict[str, Scoring]:
    """Scores every image of `truth`; one that `detections` lacks has none. See `resolve_thresholds`."""
    settings = resolve_thresholds(protocols, thresholds)
    words, found = align(truth, detections)
    for name in settings:
        _check_needs(PROTOCOLS[name], words.boxes, found.boxes)
    found = confident(found, min_confidence)

    parts: dict[str, list[tuple[Outcomes, Outcomes]]] = {name: [] for name in settings}
    duplicates = dict.fromkeys(settings, 0)
    for batch in batches(words, found):
        for name, own_thresholds in settings.items():
            links = Links.of(batch, PROTOCOLS[name].match(batch, own_thresholds))
            parts[name].append(outcomes_of(links))
            duplicates[name] += int(links.duplicate.sum())

    answered = np.fromiter(map(set(detections).__contains__, words.ids), bool)
    return {
        name: Scoring(
            PROTOCOLS[name],
            settings[name],
            Outcomes.concatenate([of_words for of_words, _ in parts[name]], words),
            Outcomes.concatenate([of_detections for _, of_detections in parts[name]], found),
            answered,
            duplicates[name],
            tags or {},
        )
        for name in settings
    }


def check_limits(image_id: str, words: Boxes, detections: Boxes, protocols: Iterable[str]) -> None:
    """Raises the InputError that `score` would, if this image is too crowded. Cheap for a usual one."""
    characters = len(words) + sum(map(len, words.texts or ()))
    if max(characters, len(detections)) * len(detections) > MAX_OVERLAPS:
        score({image_id: words}, {image_id: detections}, protocols)


def align(truth: Mapping[str, Boxes], detections: Mapping[str, Boxes]) -> tuple[BoxesByImage, BoxesByImage]:
    """Both sides as flat arrays over the truth's images."""
    words, found = BoxesByImage.of(truth), BoxesByImage.of(detections)
    if not words:
        raise InputError("there is no image to score")
    if strangers := sorted(set(found.ids).difference(words.ids)):
        raise InputError(
            f"{len(strangers)} of the detections' images have no ground truth, such as {strangers[0]!r}; "
            f"its images have names such as {words.ids[0]!r}"
        )
    return words, found.select(words.ids)


def _check_needs(protocol: Protocol, words: Boxes, detections: Boxes) -> None:
    name = protocol.name
    if protocol.shapes is Shapes.QUADRILATERALS and not (words.quadrilateral and detections.quadrilateral):
        others = [each.name for each in PROTOCOLS.values() if each.shapes is Shapes.POLYGONS]
        raise InputError(
            f"{name} is defined for rectangles and quadrilaterals only; "
            f"score polygons with {', '.join(others)}"
        )
    if (
        protocol.reads_word_texts
        and not words.ignore.all()
        and not any(words.where(~words.ignore).texts or ())
    ):
        raise InputError(f"{name} needs the words' text, and this ground truth has no transcriptions")
    if protocol.reads_detection_texts and len(detections) and detections.texts is None:
        advice = "; if their last column is the text and not a confidence, declare the columns"
        raise InputError(
            f"{name} compares texts, and these detections have none"
            f"{'' if detections.confidences is None else advice}"
        )
