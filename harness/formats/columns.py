"""What each field of a line or row is, as a user declares it: `class,y1,x1,y2,x2,confidence`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness.boxes import Floats
from harness.errors import InputError, unknown_name
from harness.formats.shapes import turned_rectangles

POINTS = "x,y..."
"""Stands for any number of pairs."""
SKIPPED = "_"
ATTRIBUTES = ("category", "script", "language", "legibility", "orientation")
_RECTANGLES = ("x1", "y1", "x2", "y2"), ("x", "y", "w", "h"), ("cx", "cy", "w", "h")
_QUADRILATERAL = ("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4")
_ANGLES = ("degrees", "radians")
_GEOMETRY = {*_QUADRILATERAL, *_ANGLES, "x", "y", "cx", "cy", "w", "h"}
_NAMES = {*_GEOMETRY, *ATTRIBUTES, "confidence", "text", "ignore", SKIPPED}
_SYNONYMS = {
    **dict.fromkeys(["left", "xmin"], "x1"),
    **dict.fromkeys(["top", "ymin"], "y1"),
    **dict.fromkeys(["right", "xmax"], "x2"),
    **dict.fromkeys(["bottom", "ymax"], "y2"),
    **dict.fromkeys(["score", "conf"], "confidence"),
    **dict.fromkeys(["index", "id", "skip"], SKIPPED),
    "width": "w",
    "height": "h",
    "class": "category",
    "difficult": "ignore",
    "transcription": "text",
}


@dataclass(frozen=True)
class Columns:
    names: tuple[str, ...]
    y_first: bool = False
    """Of the pairs that POINTS stands for. They are exchanged after reading, in any format."""

    @classmethod
    def parse(cls, declared: str | Sequence[str]) -> "Columns":
        text = (declared if isinstance(declared, str) else ",".join(declared)).lower().replace("…", "...")
        given = re.findall(r"[xy][,\s]+[xy][,\s]*\.\.\.|[^,\s]+", text)
        if given in (["x", "y"], ["y", "x"]):
            given = [f"{text}..."]
        pairs = [name for name in given if re.fullmatch(r"\s*(x\W+y|y\W+x)\W*\.\.\.", name)]
        names = [POINTS if name in pairs else _SYNONYMS.get(name, name) for name in given]
        if "w" in names:  # As in left, top, width, height.
            names = [{"x1": "x", "y1": "y"}.get(name, name) for name in names]
        columns = cls(tuple(names), any(pair.lstrip().startswith("y") for pair in pairs))
        columns._check(text)
        return columns

    def _check(self, text: str) -> None:
        if "angle" in self.names:
            raise InputError(f"columns {text}: give the angle's unit, as `degrees` or `radians`")
        for name in self.names:
            if name not in _NAMES and name != POINTS:
                raise unknown_name("column", name, _NAMES)
            if name != SKIPPED and self.names.count(name) > 1:
                raise InputError(f"columns {text}: {name} comes twice; for a polygon, write {POINTS}")
        shapes = [{*names, *angle} for names in _RECTANGLES for angle in ([], ["degrees"], ["radians"])]
        if set(self.geometry) not in [*shapes, set(_QUADRILATERAL), {POINTS}]:
            rectangles = " or ".join(",".join(names) for names in _RECTANGLES)
            raise InputError(
                f"columns {text}: a box is {rectangles}, in any order and perhaps with degrees or radians; "
                f"or it is {POINTS} or y,x... for any number of points"
            )

    def __str__(self) -> str:
        return ",".join(self.names).replace(POINTS, "y,x..." if self.y_first else POINTS)

    @cached_property
    def geometry(self) -> list[str]:
        """The columns that give the shape, in their order."""
        return [name for name in self.names if name in _GEOMETRY or name == POINTS]

    @property
    def only_points(self) -> bool:
        """Nothing is declared but whether x or y comes first."""
        return self.names == (POINTS,)

    def outlines(self, rows: Floats) -> Floats:
        """From rows of the `geometry` columns, to rows of left, top, right and bottom, or of x, y pairs."""
        if POINTS in self.names:
            return rows
        column = dict(zip(self.geometry, rows.T, strict=True))

        def table(*names: str) -> Floats:
            return np.column_stack([column[name] for name in names])

        if "x3" in column:
            return table(*_QUADRILATERAL)
        if "cx" in column:
            centres, halves = table("cx", "cy"), table("w", "h") / 2
            rectangles = np.hstack([centres - halves, centres + halves])
        elif "x" in column:
            rectangles = np.hstack([table("x", "y"), table("x", "y") + table("w", "h")])
        else:
            rectangles = table("x1", "y1", "x2", "y2")
        if "degrees" in column:
            return turned_rectangles(rectangles, np.radians(column["degrees"]))
        return turned_rectangles(rectangles, column["radians"]) if "radians" in column else rectangles

    def outline(self, values: Sequence[float]) -> Sequence[float]:
        """Of one box."""
        if POINTS not in self.names and len(values) != len(self.geometry):
            raise ValueError(f"the box has {len(values)} numbers, unlike the columns {self}")
        return list(self.outlines(np.array([values], dtype=np.float64))[0])
