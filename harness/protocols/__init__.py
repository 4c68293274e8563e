"""The scoring protocols. `score` applies any of them to a set of images."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from harness.boxes import DONT_CARE, Boxes, BoxesByImage
from harness.errors import InputError, unknown_name
from harness.geometry.overlaps import batches
from harness.protocols import cleval, iou, tedeval
from harness.protocols.matches import Match, Protocol, Thresholds, Verdicts
from harness.protocols.wolf_jolion import DETEVAL, ICDAR13, WOLF
from harness.scoring.causes import Cause, diagnose
from harness.scoring.scoring import Outcomes, Scoring

__all__ = [
    "PROTOCOLS",
    "Cause",
    "Match",
    "Outcomes",
    "Scoring",
    "align",
    "default_protocols",
    "protocol_label",
    "resolve_thresholds",
    "score",
]

_WOLF_JOLION = {"cover": 0.8, "fill": 0.4}
PROTOCOLS = {
    "icdar13": Protocol("the ICDAR 2013 competition's ranking", ICDAR13.match, _WOLF_JOLION, on_bounds=True),
    "deteval": Protocol("the competition's DetEval ranking", DETEVAL.match, _WOLF_JOLION, on_bounds=True),
    "wolf": Protocol("Christian Wolf's own DetEval program", WOLF.match, _WOLF_JOLION, on_bounds=True),
    "iou": Protocol("intersection over union, as in ICDAR 2015", iou.match, {"iou": 0.5, "dont_care": 0.5}),
    "tedeval": Protocol(
        "TedEval, by characters", tedeval.match, {"cover": 0.4, "fill": 0.4}, on_characters=True
    ),
    "cleval": Protocol("CLEval 0.1.1, by characters", cleval.match, {"fill": 0.3}, on_characters=True),
}


def score(
    truth: Mapping[str, Boxes],
    detections: Mapping[str, Boxes],
    protocols: Iterable[str],
    thresholds: Thresholds | None = None,
) -> dict[str, Scoring]:
    """Scores every image of `truth`; one that `detections` lacks has none. See `resolve_thresholds`."""
    settings = resolve_thresholds(protocols, thresholds)
    words, found = align(truth, detections)
    for name in settings:
        if PROTOCOLS[name].on_characters:
            _check_characters(name, words.boxes, found.boxes)
    parts: dict[str, tuple[list[_Part], list[_Part]]] = {name: ([], []) for name in settings}
    duplicates = dict.fromkeys(settings, 0)
    for batch in batches(words, found):
        for name, (word_parts, detection_parts) in parts.items():
            matches = PROTOCOLS[name].match(batch, settings[name])
            word_causes, detection_causes, repeats = diagnose(batch, matches)
            duplicates[name] += repeats
            word_parts.append((matches.words, word_causes))
            detection_parts.append((matches.detections, detection_causes))
    answered = np.fromiter(map(set(detections).__contains__, words.ids), bool)
    reshaped = not (words.boxes.rectangular and found.boxes.rectangular)
    return {
        name: Scoring(
            name,
            settings[name],
            protocol_label(name, settings[name]),
            _join(word_parts, words),
            _join(detection_parts, found),
            answered,
            duplicates[name],
            [f"{name} scored the outlines' bounding rectangles"]
            if reshaped and PROTOCOLS[name].on_bounds
            else [],
        )
        for name, (word_parts, detection_parts) in parts.items()
    }


def default_protocols(truth: BoxesByImage, first: str | None = None) -> list[str]:
    """A data set's own protocol, then the usual ones for its kind of labels."""
    usual = ["icdar13", "deteval", "wolf", "iou"] if truth.boxes.rectangular else ["iou"]
    return list(dict.fromkeys([first, *usual] if first else usual))


def resolve_thresholds(
    protocols: Iterable[str], changes: Thresholds | None = None
) -> dict[str, dict[str, float]]:
    """Each protocol's thresholds. `cover` changes every protocol that has one, `deteval.cover` just that."""
    settings = {}
    for name in protocols:
        if name not in PROTOCOLS:
            raise unknown_name("protocol", name, PROTOCOLS)
        settings[name] = dict(PROTOCOLS[name].thresholds)
    valid = {form for name in settings for key in settings[name] for form in (key, f"{name}.{key}")}
    for key, value in sorted((changes or {}).items(), key=lambda change: "." in change[0]):
        if key not in valid:
            raise unknown_name("threshold for the chosen protocols", key, valid)
        if not 0 < value <= 1:
            raise InputError(f"threshold {key} must be above 0 and at most 1, not {value}")
        only, _, threshold = key.rpartition(".")
        for name, own in settings.items():
            if threshold in own and only in ("", name):
                own[threshold] = float(value)
    return settings


def protocol_label(name: str, thresholds: Thresholds) -> str:
    defaults = PROTOCOLS[name].thresholds
    changed = [f"{key}={value:g}" for key, value in thresholds.items() if value != defaults[key]]
    return f"{name} ({', '.join(changed)})" if changed else name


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


def _check_characters(name: str, words: Boxes, detections: Boxes) -> None:
    if not (words.quadrilateral and detections.quadrilateral):
        raise InputError(f"{name} is defined for rectangles and quadrilaterals only; score polygons with iou")
    if not words.ignore.all() and not set(words.texts or ()) - {"", DONT_CARE}:
        raise InputError(f"{name} counts characters, and this ground truth has no transcriptions")


_Part = tuple[Verdicts, NDArray[np.int8]]


def _join(parts: Sequence[_Part], boxes: BoxesByImage) -> Outcomes:
    columns = zip(*((side.kinds, side.credits, side.weights, causes) for side, causes in parts), strict=True)
    kinds, credits, weights, causes = map(np.concatenate, columns)
    return Outcomes(kinds, credits, weights, causes, boxes)
