"""Which of a file's categories are text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from harness.boxes import Flags
from harness.errors import InputError, unknown_name
from harness.formats.names import some
from harness.formats.parsed import RawBoxes

ALL = "all"
_TEXT = {"text", "handwriting", "handwritten", "printed"}
"""As in Label Studio's template: these need no choice among them."""
_DONT_CARE = re.compile(r"#+|ignored?|illegible|unreadable|do.?n.?t.?care", re.I)


def only_text(raw: RawBoxes, chosen: Sequence[str], names: Mapping[str, str], where: str) -> RawBoxes:
    """Without the boxes of other categories. `names` has the name of each category that is a number."""
    boxes = raw.boxes.boxes
    if (column := boxes.attributes.get("category")) is None:
        return raw
    used = {key: names.get(key, key) for key in dict.fromkeys(column)}
    dont_care = {key for key, name in used.items() if means_dont_care(name)}
    candidates = {key: name for key, name in used.items() if key and key not in dont_care}
    if not chosen:
        _require_one_kind(sorted(set(candidates.values())), where)
    others = {key for key, name in candidates.items() if not is_chosen(chosen, key, name)}
    # Nothing may be left only if the categories are all declared, so that a mistyped one can't score 0.
    declared = others <= names.keys() and any(is_chosen(chosen, *each) for each in names.items())
    if others and others == candidates.keys() and not declared:
        raise InputError(f"{where}: {unknown_name('category', chosen[0], {*candidates.values()})}")

    def among(keys: set[str]) -> Flags:
        return np.array([key in keys for key in column], dtype=bool)

    attributes = {**boxes.attributes, "category": [used[key] for key in column]}
    ignore = boxes.ignore | among(dont_care) if dont_care else boxes.ignore
    images = replace(raw.boxes, boxes=replace(boxes, attributes=attributes, ignore=ignore))
    if not others:
        return replace(raw, boxes=images)
    keep = ~among(others)
    kept = np.flatnonzero(keep)
    return replace(raw, boxes=images.where(keep), place=lambda index: raw.place(kept[index]))


def means_dont_care(name: str) -> bool:
    return bool(_DONT_CARE.fullmatch(name))


def is_chosen(chosen: Sequence[str], *names: str) -> bool:
    """Whether the category that goes by these names is to be read."""
    wanted = {name.casefold() for name in chosen}
    return not wanted or ALL in wanted or any(name.casefold() in wanted for name in names)


def _require_one_kind(names: Sequence[str], where: str) -> None:
    if len(names) > 1 and not all(name.casefold() in _TEXT for name in names):
        example = next((name for name in names if name.casefold() in _TEXT), names[0])
        raise InputError(
            f"{where}: the boxes are of several categories ({some(names, 8)}). Name each one that is text, "
            f'as in --category {example} (in Python, categories=["{example}"]), or give --category {ALL}'
        )
