"""Collects the boxes of the formats that keep many images in one file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from harness.boxes import DONT_CARE
from harness.errors import InputError
from harness.formats.names import ids_of_images, refuse_repeats
from harness.formats.parsed import ParsedBoxes, Role, assemble


class Entry(NamedTuple):
    place: str
    coordinates: Sequence[float]
    """Left, top, right and bottom, or three or more x, y pairs."""
    text: str = ""
    confidence: float | None = None


@dataclass
class Entries:
    paths: list[str] = field(default_factory=list)
    images: list[list[Entry]] = field(default_factory=list)

    def add_image(self, path: str, boxes: list[Entry]) -> None:
        self.paths.append(path)
        self.images.append(boxes)

    def reading(self, where: str, container: str, role: Role) -> ParsedBoxes:
        ids = ids_of_images(self.paths)
        refuse_repeats(ids, self.paths, where, "entries")
        boxes = [box for image in self.images for box in image]
        outlines = [box.coordinates for box in boxes]
        rectangular = all(len(outline) == 4 for outline in outlines)
        if not rectangular:
            outlines = [[o[i] for i in (0, 1, 2, 1, 2, 3, 0, 3)] if len(o) == 4 else o for o in outlines]
        scores = [box.confidence for box in boxes if box.confidence is not None]
        if role == "detections" and 0 < len(scores) < len(boxes):  # They decide the matches under `iou`.
            place = next(box.place for box in boxes if box.confidence is None)
            raise InputError(f"{place}: has no score, unlike other detections; give one to all or to none")
        reading = assemble(
            ids,
            np.array([len(image) for image in self.images], dtype=np.intp),
            np.array([value for outline in outlines for value in outline], dtype=np.float64),
            None if rectangular else np.array([len(outline) // 2 for outline in outlines]),
            [box.text for box in boxes] if role == "truth" else None,
            np.array(scores) if role == "detections" and scores else None,
            lambda index: boxes[index].place,
        )
        return replace(reading, layout=f"{container}, {reading.layout}", paths=self.paths)


def parse_json(text: str | bytes, where: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{where}, line {first_line + error.lineno - 1}: not valid JSON: {error.msg}"
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where}: not valid JSON: {error}") from None


def number(value: Any, place: str, what: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        found = "missing" if value is None else f"{value!r:.40}, not a number"
        raise InputError(f"{place}: {what} is {found}") from None


def polygon(points: Any, place: str) -> list[float]:
    """From `[x, y, x, y, ...]` or `[[x, y], ...]`."""
    if isinstance(points, list) and all(isinstance(point, list) and len(point) == 2 for point in points):
        points = [value for point in points for value in point]
    if not isinstance(points, list) or len(points) < 6 or len(points) % 2:
        raise InputError(f"{place}: an outline is three or more x, y pairs, not {points!r:.60}")
    return [number(value, place, "a coordinate") for value in points]


def json_entry(item: dict[str, Any], place: str, coordinates: Sequence[float], *, ignored: bool) -> Entry:
    """The text and confidence go by several names, from tool to tool."""
    text = _first(item, "transcription", "text", "utf8_string")
    score = _first(item, "score", "confidence")
    return Entry(
        place,
        coordinates,
        DONT_CARE if ignored else "" if text is None else str(text),
        None if score is None else number(score, place, "the score"),
    )


def _first(item: dict[str, Any], *keys: str) -> Any:
    return next((item[key] for key in keys if item.get(key) is not None), None)
