"""Numbers, outlines, texts and flags, as JSON and XML files spell them. A ValueError says what is wrong."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from harness.boxes import DONT_CARE

_TEXT_KEYS = ("transcription", "text", "utf8_string", "transcript", "text_content", "rec")
_CONFIDENCE_KEYS = ("score", "confidence")
_IGNORE_KEYS = frozenset(
    {"iscrowd", "ignore", "ignored", "illegibility", "illegible", "difficult", "dont_care", "dontcare"}
)
_ATTRIBUTE_KEYS = ("script", "language", "legibility", "orientation", "handwritten", "vertical")
_NOT_ATTRIBUTES = {*_TEXT_KEYS, *_CONFIDENCE_KEYS, *_IGNORE_KEYS, "rotation", "track_id", "keyframe"}
_FLAGS = {
    **dict.fromkeys(["1", "1.0", "true", "yes"], True),
    **dict.fromkeys(["0", "0.0", "false", "no", "none", ""], False),
}


class Word(TypedDict):
    """All of a box but its outline, as `Collector.add` takes it."""

    text: str
    confidence: float | None
    ignore: bool
    attributes: dict[str, str]


def word(item: Mapping[str, Any], category: object = None) -> Word:
    """From the keys that tools use, at the top or among the `attributes` that their users define."""
    attributes = {} if category is None else {"category": str(category)}
    marked = False
    if custom := item.get("attributes"):
        custom = (
            {str(name).lower(): value for name, value in custom.items()} if isinstance(custom, dict) else {}
        )
        marked = DONT_CARE in custom.values()
        attributes = {
            name: _shown(custom[name]) for name in custom if name not in _NOT_ATTRIBUTES
        } | attributes
        item = {**custom, **item}
    attributes |= {name: _shown(item[name]) for name in _ATTRIBUTE_KEYS if name in item}
    given = _first(item, _TEXT_KEYS)
    text = "" if given is None or isinstance(given, list) else str(given)
    confidence = _first(item, _CONFIDENCE_KEYS)
    flagged = any(flag(item[name], name) for name in _IGNORE_KEYS.intersection(item))
    illegible = item.get("legibility") == "illegible" or not flag(item.get("legible", True), "legible")
    return Word(
        text=text,
        confidence=None if confidence is None else number(confidence, "the score"),
        ignore=marked or flagged or illegible or text == DONT_CARE,
        attributes=attributes,
    )


def flag(value: object, name: str) -> bool:
    if (meaning := _FLAGS.get(str(value).strip().lower())) is None:
        raise ValueError(f"{name} is {value!r:.40}, not 0 or 1, or true or false")
    return meaning


def number(value: Any, what: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        found = "missing" if value is None else f"{value!r:.40}, not a number"
        raise ValueError(f"{what} is {found}") from None


def numbers(item: Mapping[str, Any], *names: str) -> list[float]:
    return [number(item.get(name), name) for name in names]


def coordinates(points: Any) -> list[float]:
    """From `[x, y, x, y, ...]` or `[[x, y], ...]`."""
    if not isinstance(points, list | tuple):
        raise ValueError(f"expected a list of coordinates, not {points!r:.60}")
    try:
        if points and isinstance(points[0], list | tuple):
            return [float(value) for x, y in points for value in (x, y)]
        if len(points) % 2 == 0:
            return list(map(float, points))
    except (TypeError, ValueError):
        pass
    raise ValueError(f"an outline is three or more x, y pairs, not {points!r:.60}")


def polygon(points: Any) -> list[float]:
    if len(values := coordinates(points)) < 6:
        raise ValueError(f"an outline is three or more x, y pairs, not {points!r:.60}")
    return values


def four_numbers(box: Any, what: str) -> list[float]:
    if not isinstance(box, list) or len(box) != 4:
        raise ValueError(f"needs `{what}` as four numbers, not {box!r:.60}")
    return [number(value, f"a value of {what}") for value in box]


def is_word_tuple(row: Any) -> bool:
    if not isinstance(row, list | tuple) or len(row) < 2 or not isinstance(row[0], list | tuple):
        return False
    after = row[1][0] if isinstance(row[1], list | tuple) and row[1] else row[1]
    return isinstance(after, str)


def word_of_tuple(row: Sequence[Any]) -> tuple[list[float], Word]:
    """EasyOCR's `(points, text, confidence)`, or PaddleOCR 2's `(points, (text, confidence))`."""
    points, *rest = row
    if len(rest) == 1 and isinstance(rest[0], list | tuple):
        rest = list(rest[0])
    if len(rest) not in (1, 2) or not isinstance(rest[0], str):
        raise ValueError(f"expected points, a text and perhaps a confidence, not {row!r:.60}")
    outline = coordinates(points)
    return outline if len(outline) == 4 else polygon(outline), word(
        dict(zip(("text", "confidence"), rest, strict=False))
    )


def camel_case_keys(item: dict[str, Any]) -> dict[str, Any]:
    """A service's Python client writes `bounding_box` where its REST interface writes `boundingBox`."""
    return {_camel_case(key): value for key, value in item.items()}


def _camel_case(key: str) -> str:
    first, *others = key.split("_")
    return first + "".join(map(str.capitalize, others))


def _first(item: Mapping[str, Any], keys: Sequence[str]) -> Any:
    for key in keys:
        if (value := item.get(key)) is not None:
            return value
    return None


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
