"""The competition's text files: one an image, one box a line. One layout is chosen for the whole set."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from harness.boxes import Floats, Indices
from harness.errors import InputError
from harness.formats.lines import Lines
from harness.formats.reading import Reading, Role, assemble

_COORDINATES = {"rect": 4, "quad": 8, "poly": 6}
_NEEDS = {
    "rect": "a rectangle needs 4",
    "quad": "a quadrilateral needs 8",
    "poly": "a polygon needs 6 or more",
}
_THOUSANDS = re.compile(r"\s*[1-9]\d{0,2}(,\d{3})+\s*")
_MLT_SCRIPT = re.compile(r"(Latin|Arabic|Chinese|Japanese|Korean|Bangla|Hindi|Symbols|Mixed|None),")


def read_text(
    ids: Sequence[str],
    files: Sequence[bytes],
    describe_file: Callable[[int], str],
    role: Role,
    shape: str | None,
) -> Reading:
    lines = Lines.split(files, describe_file)
    _require(lines, shape or "rect")
    values, firsts = lines.values()
    if shape is None:
        shape = _choose_shape(lines, values, firsts, role)
    widths = _polygon_widths(lines) if shape == "poly" else np.full(len(lines), _COORDINATES[shape])
    within_line = np.arange(len(values)) - np.repeat(firsts, lines.numbers)
    coordinates = values[within_line < np.repeat(widths, lines.numbers)]

    spare = lines.numbers > widths
    confident = role == "detections" and len(lines) > 0 and spare.all()
    if role == "detections" and not confident and not lines.has_words().any():
        _refuse_minority(lines, spare, "a number after its coordinates", role)
    return assemble(
        ids,
        lines.per_file(),
        coordinates,
        None if shape == "rect" else widths // 2,
        lines.place,
        texts=_texts(lines, widths) if role == "truth" else None,
        confidences=values[firsts + widths] if confident else None,
    )


def _choose_shape(lines: Lines, values: Floats, firsts: Indices, role: Role) -> str:
    """Of the shapes that fit every line, the one that reads the most fields as coordinates."""
    numbers = lines.numbers
    if not len(lines):
        return "rect"
    fewest = int(numbers.min())
    if fewest < 6:
        _refuse_longer_shapes(lines, role)
        return "rect"
    if fewest >= 8 and numbers.max() <= 9:
        return "quad"
    fixed = "quad" if fewest >= 8 else "rect"
    width = _COORDINATES[fixed]
    if role == "detections" and fewest == numbers.max() == width + 2:
        scores = values[firsts + width]
        if ((scores >= 0) & (scores <= 1)).all() and (scores % 1).any():
            return fixed  # A confidence and a class, not one more point.
    if fewest == 7 and 2 * (numbers >= 8).sum() > len(lines) and numbers.max() == 8:
        _require(lines, "quad")
    longer = np.flatnonzero(_polygon_widths(lines) > width).tolist()
    if len(longer) < len(lines) and all(_THOUSANDS.fullmatch(lines.after(i, width)) for i in longer):
        return fixed
    return "poly"


def _polygon_widths(lines: Lines) -> Indices:
    """Coordinates a line: its leading pairs, leaving it a last field if most lines have one."""
    numbers = lines.numbers
    odd = numbers % 2 == 1
    words = lines.has_words()
    open_ended = np.array([head[-1] == "," for head in lines.heads], dtype=bool)
    bare = ~(odd | words | open_ended)
    if words.any() and 2 * bare.sum() <= len(lines):
        # A text such as 4,000 looks like one more point.
        return numbers - odd - 2 * (bare & (numbers >= 10))
    return numbers - odd


def _refuse_longer_shapes(lines: Lines, role: Role) -> None:
    """One short line must not turn a set of quadrilaterals into rectangles with odd texts."""
    long = np.zeros(len(lines), dtype=bool)
    for index in np.flatnonzero(lines.numbers >= 8).tolist():
        long[index] = not _THOUSANDS.fullmatch(lines.after(index, 4))
    if not long.any():
        return
    could_be_text = role == "truth" and not (long & lines.has_words()).any() and 2 * long.sum() < len(lines)
    if not could_be_text:
        _refuse_minority(lines, lines.numbers >= 6, "more coordinates than a rectangle", role)


def _refuse_minority(lines: Lines, has: NDArray[np.bool_], what: str, role: Role) -> None:
    if has.any() and not has.all():
        usual = 2 * has.sum() > len(has)
        odd, other = int((has != usual).argmax()), int((has == usual).argmax())
        advice = "; if that is text, give --gt-format" if role == "truth" else ""
        raise InputError(
            f"{lines.place(odd)}: {_excerpt(lines.after(odd, 0))} {'lacks' if usual else 'has'} {what}, unlike "
            f"{lines.place(other)}. All lines must have one layout{advice}"
        )


def _require(lines: Lines, shape: str) -> None:
    short = lines.numbers < _COORDINATES[shape]
    if not short.any():
        return
    index = int(short.argmax())
    line, count = lines.after(index, 0), lines.numbers[index]
    if "\0" in line:
        raise InputError(f"{lines.place(index)}: not UTF-8 text (UTF-16?); save the file as UTF-8")
    if count == 0 and lines.rows[index] in lines.file_starts and line.lstrip(' "#')[:1].isalpha():
        cause = "doesn't begin with a number; if it is a header, remove it"
    else:
        cause = f"begins with {count} number{'s' * (int(count) != 1)}, and {_NEEDS[shape]}"
    raise InputError(f"{lines.place(index)}: {_excerpt(line)} {cause}")


def _texts(lines: Lines, widths: Indices) -> list[str]:
    texts = list(lines.rests)
    for index in np.flatnonzero(lines.numbers > widths).tolist():
        texts[index] = lines.after(index, int(widths[index]))
    if all(map(_MLT_SCRIPT.match, texts)):
        texts = [text.partition(",")[2] for text in texts]
    return [_unquoted(text) if '"' in text else text for text in texts]


def _unquoted(text: str) -> str:
    inner = text.strip()
    if len(inner) > 1 and inner[0] == inner[-1] == '"':
        return inner[1:-1].replace("\\\\", "\\").replace('\\"', '"')
    return text


def _excerpt(line: str) -> str:
    return repr(line if len(line) <= 60 else f"{line[:57]}...")
