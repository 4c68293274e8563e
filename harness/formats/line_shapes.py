"""How many fields of each line are coordinates. One layout is chosen for a whole set of files."""

import re
from typing import Literal

import numpy as np

from harness.boxes import Flags, Floats, Indices
from harness.errors import InputError
from harness.formats.lines import COMMA, Lines
from harness.formats.options import Role, option

Shape = Literal["rect", "quad", "poly"]
TELLING_LINES = 10
"""From this many lines on, what holds for a whole column is no accident."""
THOUSANDS = re.compile(r"\s*[1-9]\d{0,2}(,\d{3})+\s*")
_COORDINATES = {"rect": 4, "quad": 8, "poly": 6}
_NOUNS = {"rect": "a rectangle", "quad": "a quadrilateral", "poly": "a polygon"}


def coordinate_counts(lines: Lines, shape: Shape | None, role: Role) -> Indices:
    _require(lines, shape or "rect")
    if not len(lines):
        return lines.numbers
    if not shape:
        if _is_cvat_mixture(lines):
            return lines.numbers
        shape = _choose_shape(lines, role)
        _refuse_other_columns(lines, shape, role)
    return _polygon_widths(lines, role) if shape == "poly" else np.full(len(lines), _COORDINATES[shape])


def are_confidences(column: Floats) -> bool:
    return bool(((column >= 0) & (column <= 1)).all() and (column % 1).any())


def odd_one_out(lines: Lines, has: Flags, what: str, advice: str = "") -> InputError:
    usual = 2 * has.sum() > len(has)
    odd, other = int((has != usual).argmax()), int((has == usual).argmax())
    verb = "doesn't have" if usual else "has"
    return lines.error(
        odd, f"{verb} {what}, unlike {lines.place(other)}. All lines must have one layout{advice}"
    )


def _require(lines: Lines, shape: Shape) -> None:
    lines.require(_COORDINATES[shape], _NOUNS[shape])


def _is_cvat_mixture(lines: Lines) -> bool:
    """CVAT's ICDAR export writes rectangles with blanks and polygons with commas."""
    if not 0 < len(lines.originals) < len(lines):
        return False
    commas = np.array([lines.separator(index) is COMMA for index in range(len(lines))])
    polygons = (lines.numbers >= 6) & (lines.numbers % 2 == 0)
    return bool(np.where(commas, polygons, lines.numbers == 4).all())


def _choose_shape(lines: Lines, role: Role) -> Shape:
    """Of the shapes that fit every line, the one that reads the most fields as coordinates."""
    numbers = lines.numbers
    if (fewest := numbers.min()) < 6:
        _refuse_longer_shapes(lines, role)
        return "rect"
    if fewest >= 8 and numbers.max() <= 9:
        return "quad"
    fixed: Shape = "quad" if fewest >= 8 else "rect"
    width = _COORDINATES[fixed]
    if role == "detections" and fewest > width:
        scores = lines.column(width)
        if are_confidences(scores) or (len(lines) >= TELLING_LINES and (scores == 1).all()):
            return fixed  # A confidence and then a class or a text, not one more point.
    widths = _polygon_widths(lines, role)
    if widths.max() == 8 and 2 * (widths == 8).sum() >= len(lines) and (numbers == 7).any():
        _require(lines, "quad")  # One that has lost a number, not a triangle.
    return fixed if _only_amounts_follow(lines, np.flatnonzero(widths > width), width) else "poly"


def _refuse_other_columns(lines: Lines, shape: Shape, role: Role) -> None:
    """A class, a row number, a flag or a confidence must not pass for a coordinate."""
    fewest, many = int(lines.numbers.min()), len(lines) >= TELLING_LINES
    width = int(_polygon_widths(lines, role).min()) if shape == "poly" else _COORDINATES[shape]
    columns = [lines.column(position) for position in range(min(fewest, width + 1))]
    if all(column.max() <= 1 for column in columns[1:]) and are_confidences(np.array(columns[1:])):
        if columns[0].max() <= 1 and fewest == width:
            return  # Fractions alone are a matter of scale.
        example = f"{option(role, 'columns', 'class,cx,cy,w,h')} and {option(role, 'scale', '1')}"
        if not (columns[0] % 1).any():
            raise lines.error(0, f"has fractions of 1 after a class. Declare that, as in {example}")
        return
    suspects = [position for position in range(width) if many and np.ptp(columns[position])]
    if shape == "poly" and role == "detections":
        suspects.append(width - 1)
    strays = [f"field {n + 1} looks like a confidence" for n in suspects if are_confidences(columns[n])]
    if many and fewest > width and columns[width].min() > 1 and all(map(np.ptp, columns[1:])):
        counts = lines.place.per_file()
        row = np.arange(len(lines)) - np.repeat(np.cumsum(counts) - counts, counts)
        if not np.ptp(columns[0]) or not np.ptp(columns[0] - row):
            strays.append("the first field looks like a class or a row number")
    if shape == "poly" and len(lines) > 2 and np.isin(columns[width - 2 : width], (0, 1)).all():
        strays.append(f"fields {width - 1} and {width} look like flags")
    if strays:
        raise lines.error(
            0,
            f"is unclear: {strays[0]}. Say what each field is, as in "
            f"{option(role, 'columns', 'class,x1,y1,x2,y2')}; "
            f"or, if these are coordinates, give {option(role, 'format', shape)}",
        )


def _only_amounts_follow(lines: Lines, which: Indices, width: int) -> bool:
    """Whether the further points of these lines are really texts, such as 1,000,000."""
    if not all(THOUSANDS.fullmatch(lines.after(index, width)) for index in which):
        return False
    among_texts = len(which) < len(lines) and bool(lines.has_words.any())
    return not len(which) or among_texts or any(",0" in lines.after(index, width) for index in which)


def _polygon_widths(lines: Lines, role: Role) -> Indices:
    """Coordinates per line: its leading pairs, leaving it a last field if most lines have one."""
    numbers = lines.numbers
    odd = numbers % 2 == 1
    before_confidence = numbers - np.where(odd, 1, 2)
    if (
        role == "detections"
        and before_confidence.min() >= 6
        and are_confidences(lines.column(before_confidence))
    ):
        return before_confidence  # As in 0.9,2024.
    bare = ~odd & ~lines.has_words
    # A last comma begins an empty text, unless a spreadsheet has put one on every line.
    if not all(rest.endswith(",") for rest in lines.rests if rest):
        bare &= np.array([head[-1] != "," for head in lines.heads], dtype=bool)
    if lines.has_words.any() and 2 * bare.sum() <= len(lines):
        return numbers - odd - 2 * (bare & (numbers >= 10))  # A text such as 4,50 looks like a point.
    return numbers - odd


def _refuse_longer_shapes(lines: Lines, role: Role) -> None:
    """One short line must not turn a set of quadrilaterals into rectangles with odd texts."""
    candidates = np.flatnonzero(lines.numbers >= 8).tolist()
    long = [index for index in candidates if not THOUSANDS.fullmatch(lines.after(index, 4))]
    if long and (role == "detections" or lines.has_words[long].any() or 2 * len(long) >= len(lines)):
        advice = f"; if these numbers are text, give {option(role, 'format', 'rect')}"
        raise odd_one_out(lines, lines.numbers >= 6, "more coordinates than a rectangle", advice)
