"""The competition's text files: one an image, one box a line. One layout is chosen for the whole set."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from harness.boxes import Flags, Floats, Indices
from harness.errors import InputError
from harness.formats.lines import Lines
from harness.formats.parsed import ParsedBoxes, Role, assemble
from harness.formats.repairs import refuse_fractions

_COORDINATES = {"rect": 4, "xywh": 4, "quad": 8, "poly": 6}
_NEEDS = {4: "a rectangle needs 4", 8: "a quadrilateral needs 8", 6: "a polygon needs 6"}
_TELLING_LINES = 10
"""From this many lines on, what holds for a whole column is no accident."""
_THOUSANDS = re.compile(r"\s*[1-9]\d{0,2}(,\d{3})+\s*")
_MLT_SCRIPT = re.compile(r"(Latin|Arabic|Chinese|Japanese|Korean|Bangla|Hindi|Symbols|Mixed|None),")


def read_text(
    ids: Sequence[str],
    files: Sequence[bytes],
    describe_file: Callable[[int], str],
    role: Role,
    shape: str | None,
) -> ParsedBoxes:
    lines = Lines.split(files, describe_file)
    _require(lines, shape or "rect")
    values, firsts = lines.values()
    if len(lines) and lines.numbers.min() > 4:  # YOLO's class number would pass for a coordinate.
        refuse_fractions(np.delete(values, firsts), lines.place)
    if not shape:
        shape = _choose_shape(lines, values, firsts, role)
        _refuse_other_columns(lines, values, firsts, shape, role)
    widths = _polygon_widths(lines) if shape == "poly" else np.full(len(lines), _COORDINATES[shape])
    spare = lines.numbers - widths
    runs = np.column_stack([widths, spare]).ravel()
    coordinates = values[np.repeat(np.tile([True, False], len(lines)), runs)]

    texts = confidences = None
    if role == "truth":
        texts = _texts(lines, widths)
    elif len(lines) and spare.all():
        confidences = values[firsts + widths]
    elif spare.any() and not lines.has_words.any():
        _refuse_minority(lines, spare > 0, "a number after its coordinates", role)
    if shape == "xywh":
        coordinates.reshape(-1, 4)[:, 2:] += coordinates.reshape(-1, 4)[:, :2]
    corners = None if shape in ("rect", "xywh") else widths // 2
    place = lines.place
    del lines, values  # Most of the memory in use.
    return assemble(ids, place.per_file(), coordinates, corners, texts, confidences, place)


def _choose_shape(lines: Lines, values: Floats, firsts: Indices, role: Role) -> str:
    """Of the shapes that fit every line, the one that reads the most fields as coordinates."""
    numbers = lines.numbers
    if not len(lines) or (fewest := numbers.min()) < 6:
        _refuse_longer_shapes(lines, role)
        return "rect"
    if fewest >= 8 and numbers.max() <= 9:
        return "quad"
    fixed = "quad" if fewest >= 8 else "rect"
    width = _COORDINATES[fixed]
    if role == "detections" and fewest == numbers.max() == width + 2:
        scores = values[firsts + width]
        if _are_confidences(scores) or (len(lines) >= _TELLING_LINES and (scores == 1).all()):
            return fixed  # A confidence and a class, not one more point.
    widths = _polygon_widths(lines)
    if widths.max() == 8 and 2 * (widths == 8).sum() >= len(lines) and (numbers == 7).any():
        _require(lines, "quad")  # One that has lost a number, not a triangle.
    return fixed if _only_amounts_follow(lines, np.flatnonzero(widths > width), width) else "poly"


def _are_confidences(column: Floats) -> bool:
    return bool(((column >= 0) & (column <= 1)).all() and (column % 1).any())


def _refuse_other_columns(lines: Lines, values: Floats, firsts: Indices, shape: str, role: Role) -> None:
    """A class, a row number or a confidence must not pass for a coordinate."""
    if not len(lines):
        return
    fewest, many = int(lines.numbers.min()), len(lines) >= _TELLING_LINES
    width = fewest // 2 * 2 if shape == "poly" else _COORDINATES[shape]
    columns = [values[firsts + column] for column in range(min(fewest, width + 1))]
    suspects = [n for n in range(width) if many and np.ptp(columns[n])]
    suspects += [width - 1] * (shape == "poly" and role == "detections")
    strays = [f"field {n + 1} looks like a confidence" for n in suspects if _are_confidences(columns[n])]
    if many and fewest > width and columns[width].min() > 1 and all(map(np.ptp, columns[1:])):
        counts = lines.place.per_file()
        row = np.arange(len(lines)) - np.repeat(np.cumsum(counts) - counts, counts)
        if not np.ptp(columns[0]) or not np.ptp(columns[0] - row):
            strays.append("the first field looks like a class or a row number")
    if strays:
        last, option = ("text", "--gt-format") if role == "truth" else ("confidence", "--det-format")
        raise InputError(
            f"{lines.place(0)}: {_excerpt(lines.after(0, 0))}: {strays[0]}. Write the coordinates first and "
            f"then only the {last}; if that field is a coordinate, give {option} {shape}"
        )


def _only_amounts_follow(lines: Lines, which: Indices, width: int) -> bool:
    """Whether the further points of these lines are really texts, such as 1,000,000."""
    if not all(_THOUSANDS.fullmatch(lines.after(index, width)) for index in which):
        return False
    among_texts = len(which) < len(lines) and bool(lines.has_words.any())
    return not len(which) or among_texts or any(",0" in lines.after(index, width) for index in which)


def _polygon_widths(lines: Lines) -> Indices:
    """Coordinates a line: its leading pairs, leaving it a last field if most lines have one."""
    numbers = lines.numbers
    odd = numbers % 2 == 1
    bare = ~odd & np.array([head[-1] != "," for head in lines.heads], dtype=bool) & ~lines.has_words
    if lines.has_words.any() and 2 * bare.sum() <= len(lines):
        return numbers - odd - 2 * (bare & (numbers >= 10))  # A text such as 4,50 looks like a point.
    return numbers - odd


def _refuse_longer_shapes(lines: Lines, role: Role) -> None:
    """One short line must not turn a set of quadrilaterals into rectangles with odd texts."""
    candidates = np.flatnonzero(lines.numbers >= 8).tolist()
    long = [i for i in candidates if not _THOUSANDS.fullmatch(lines.after(i, 4))]
    if long and (role == "detections" or lines.has_words[long].any() or 2 * len(long) >= len(lines)):
        _refuse_minority(lines, lines.numbers >= 6, "more coordinates than a rectangle", role)


def _refuse_minority(lines: Lines, has: Flags, what: str, role: Role) -> None:
    usual = 2 * has.sum() > len(has)
    odd, other = int((has != usual).argmax()), int((has == usual).argmax())
    verb = "doesn't have" if usual else "has"
    advice = "; if these numbers are text, give --gt-format rect" if role == "truth" else ""
    raise InputError(
        f"{lines.place(odd)}: {_excerpt(lines.after(odd, 0))} {verb} {what}, unlike {lines.place(other)}. "
        f"All lines must have one layout{advice}"
    )


def _require(lines: Lines, shape: str) -> None:
    short = lines.numbers < _COORDINATES[shape]
    if not short.any():
        return
    index = int(short.argmax())
    line, count = lines.after(index, 0), int(lines.numbers[index])
    if "\0" in line:
        raise InputError(f"{lines.place(index)}: not UTF-8 text (UTF-16?); save the file as UTF-8")
    if count == 0 and not re.search(r"(?<!\w)\d", line):
        cause = "is not a box; remove any title, header or comment"
    elif re.match(r'(?:[^"]*[;\t"])?[-\d.\s]*\d[,\s]\d+(?:\.\d+)?[;\t"]', line[:200]):
        cause = "has a number with a comma or a space in it; write numbers as 1260.5"
    else:
        cause = f"begins with {count} number{'s' * (count != 1)}, and {_NEEDS[_COORDINATES[shape]]}"
    raise InputError(f"{lines.place(index)}: {_excerpt(line)} {cause}")


def _texts(lines: Lines, widths: Indices) -> list[str]:
    texts = list(lines.rests)
    for index in np.flatnonzero(lines.numbers > widths).tolist():
        texts[index] = lines.after(index, int(widths[index]))
    if all(map(_MLT_SCRIPT.match, texts)):
        texts = [text.partition(",")[2] for text in texts]
    if len(texts) > 1 and all(text.endswith(",") for text in texts):  # A spreadsheet's empty last column.
        texts = [text[:-1] for text in texts]
    return [_unquoted(text) if '"' in text else text for text in texts]


def _unquoted(text: str) -> str:
    inner = text.strip()
    if len(inner) > 1 and inner[0] == inner[-1] == '"':
        return inner[1:-1].replace("\\\\", "\\").replace('\\"', '"')
    return text


def _excerpt(line: str) -> str:
    return repr(line if len(line) <= 60 else f"{line[:57]}...")
