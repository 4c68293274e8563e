"""Words and detections, as flat arrays."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.errors import InputError

DONT_CARE = "###"

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
Column = Sequence[str] | NDArray[Any]
"""One value per box."""

_FILL = "fill"
"""A field with this metadata is a column. The value stands in for boxes that lack it; None forbids that."""


@dataclass(frozen=True, eq=False, init=False)
class Boxes:
    """The words or detections of an image. Outline `i` is `vertices[starts[i]:starts[i + 1]]`, in pixels.

    A rectangle is its four corners, clockwise from the top left; its right and bottom are the last pixels
    inside it, as in the competition's files.

    >>> words = Boxes.from_rectangles(
    ...     [[0, 0, 99, 19], [0, 50, 99, 69]],
    ...     texts=["EXIT", "sortie"],
    ...     ignore=[False, True],
    ...     attributes={"language": ["en", "fr"]},
    ... )
    >>> ignored = words.where(words.ignore)
    >>> ignored.texts, ignored.attributes, ignored.bounds.tolist()
    (['sortie'], {'language': ['fr']}, [[0.0, 50.0, 99.0, 69.0]])
    """

    vertices: Floats
    starts: Indices
    rectangular: bool
    texts: Sequence[str] | None = field(metadata={_FILL: ""})
    confidences: Floats | None = field(metadata={_FILL: None})
    ignore: Flags = field(metadata={_FILL: False})
    """The don't-care words. A word whose text is `###` is always one."""
    attributes: Mapping[str, Sequence[str]]
    """Any further columns, such as `script`, `legibility` or `category`. An empty value means none."""

    def __init__(
        self,
        vertices: Floats,
        starts: Indices,
        rectangular: bool,
        texts: Sequence[str] | None = None,
        confidences: ArrayLike | None = None,
        ignore: ArrayLike | None = None,
        attributes: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        vars(self).update(
            vertices=vertices,
            starts=starts,
            rectangular=rectangular,
            texts=texts,
            confidences=None if confidences is None else np.asarray(confidences, dtype=np.float64),
            ignore=np.zeros(len(starts) - 1, bool) if ignore is None else np.asarray(ignore, dtype=bool),
            attributes=attributes or {},
        )
        for name, column in [*self._columns().items(), *self.attributes.items()]:
            if len(column) != len(self):
                raise InputError(f"{len(self)} boxes, but {len(column)} values of {name}")
        if texts is not None and DONT_CARE in texts:
            marked = np.array([text == DONT_CARE for text in texts])
            vars(self).update(ignore=self.ignore | marked)

    @classmethod
    def from_rectangles(
        cls,
        rectangles: ArrayLike,
        confidences: ArrayLike | None = None,
        texts: Sequence[str] | None = None,
        ignore: ArrayLike | None = None,
        attributes: Mapping[str, Sequence[str]] | None = None,
    ) -> Boxes:
        """From rows of left, top, right, bottom."""
        rows = np.asarray(rectangles, dtype=np.float64).reshape(-1, 4)
        corners = rows[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2)
        return cls(corners, np.arange(len(rows) + 1) * 4, True, texts, confidences, ignore, attributes)

    @classmethod
    def from_polygons(
        cls,
        polygons: Sequence[ArrayLike] | NDArray[np.generic],
        confidences: ArrayLike | None = None,
        texts: Sequence[str] | None = None,
        ignore: ArrayLike | None = None,
        attributes: Mapping[str, Sequence[str]] | None = None,
    ) -> Boxes:
        """From outlines of three or more x, y pairs each."""
        outlines = [np.asarray(polygon, dtype=np.float64).reshape(-1, 2) for polygon in polygons]
        vertices = np.concatenate([np.empty((0, 2)), *outlines])
        starts = np.cumsum([0, *map(len, outlines)])
        return cls(vertices, starts, False, texts, confidences, ignore, attributes)

    @classmethod
    def concatenate(cls, parts: Sequence[Boxes]) -> Boxes:
        """A missing text or attribute is empty. Confidences decide matches, so all boxes or none have one."""
        parts = [part for part in parts if len(part)]
        if not parts:
            return cls.from_rectangles([], texts=[])
        sizes = [len(part) for part in parts]
        columns: dict[str, Any] = {
            name: _joined(name, [getattr(part, name) for part in parts], sizes, fill)
            for name, fill in _COLUMNS.items()
        }
        attributes: dict[str, Any] = {
            name: _joined(name, [part.attributes.get(name) for part in parts], sizes, "")
            for name in {name: None for part in parts for name in part.attributes}
        }
        return cls(
            np.concatenate([part.vertices for part in parts]),
            offsets(np.concatenate([part.starts[1:] - part.starts[:-1] for part in parts])),
            all(part.rectangular for part in parts),
            attributes=attributes,
            **columns,
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    def between(self, first: int, stop: int) -> Boxes:
        starts = self.starts[first : stop + 1]
        vertices = self.vertices[starts[0] : starts[-1]]
        return self._subset(vertices, starts - starts[0], lambda column: column[first:stop])

    def take(self, indices: Indices) -> Boxes:
        sizes = np.diff(self.starts)[indices]
        vertices = self.vertices.take(ranges(self.starts[indices], sizes), axis=0)
        return self._subset(vertices, offsets(sizes), lambda column: _taken(column, indices))

    def where(self, keep: Flags) -> Boxes:
        return self.take(np.flatnonzero(keep))

    def with_outlines_of(self, other: Boxes) -> Boxes:
        """The same columns on other outlines, one for one."""
        return replace(self, vertices=other.vertices, starts=other.starts, rectangular=other.rectangular)

    def equals(self, other: Boxes) -> bool:
        """Whether the outlines and every column are equal."""
        if not len(self):
            return not len(other)
        return self._contents() == other._contents()

    def _contents(self) -> list[object]:
        tables = self._columns(), self.attributes
        columns = [{name: list(column) for name, column in table.items()} for table in tables]
        return [self.vertices.tolist(), self.starts.tolist(), *columns]

    def _columns(self) -> dict[str, Any]:
        return {name: column for name in _COLUMNS if (column := getattr(self, name)) is not None}

    def _subset(self, vertices: Floats, starts: Indices, pick: Callable[[Any], Any]) -> Boxes:
        columns = {name: pick(column) for name, column in self._columns().items()}
        attributes = {name: pick(column) for name, column in self.attributes.items()}
        return Boxes(vertices, starts, self.rectangular, attributes=attributes, **columns)

    def outlines(self) -> list[Floats]:
        return np.split(self.vertices, self.starts[1:-1]) if len(self) else []

    @cached_property
    def quadrilateral(self) -> bool:
        """Whether every outline has four corners."""
        return bool((np.diff(self.starts) == 4).all())

    @cached_property
    def bounds(self) -> Floats:
        """Bounding rectangles: rows of left, top, right, bottom."""
        if self.quadrilateral:  # Several times quicker than the general case.
            a, b, c, d = self.vertices.reshape(-1, 4, 2).transpose(1, 2, 0).copy()
            return np.vstack([end(end(a, b), end(c, d)) for end in (np.minimum, np.maximum)]).T
        first = self.starts[:-1]
        return np.hstack([extreme.reduceat(self.vertices, first) for extreme in (np.minimum, np.maximum)])

    def digest(self) -> str:
        """Equal for ground truth that scores alike, from any format. Records store it: never change it."""
        texts = [""] * len(self) if self.texts is None else list(self.texts)
        for index in np.flatnonzero(self.ignore).tolist():
            texts[index] = DONT_CARE
        # What `repr` escapes depends on the Unicode version, and so on Python's.
        content = ascii(((self.vertices + 0.0).tolist(), self.starts.tolist(), texts))
        return hashlib.sha256(content.encode()).hexdigest()[:16]


_COLUMNS = {each.name: each.metadata[_FILL] for each in fields(Boxes) if _FILL in each.metadata}

Detections = Boxes


@dataclass(frozen=True, eq=False)
class BoxesByImage(Mapping[str, Boxes]):
    """The boxes of many images in one set of arrays: image `i` owns boxes `starts[i]` to `starts[i + 1]`."""

    ids: Sequence[str]
    boxes: Boxes
    starts: Indices

    @classmethod
    def of(cls, images: Mapping[str, Boxes]) -> BoxesByImage:
        if isinstance(images, BoxesByImage):
            return images
        parts = list(images.values())
        return cls(list(images), Boxes.concatenate(parts), np.cumsum([0, *map(len, parts)]))

    @cached_property
    def positions(self) -> dict[str, int]:
        return {image_id: position for position, image_id in enumerate(self.ids)}

    @cached_property
    def images(self) -> Indices:
        """The position of each box's image."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def totals(self, values: Floats | Flags) -> Floats:
        """Of one value per box, for each image."""
        return np.bincount(self.images, values, len(self)).astype(np.float64)

    def between(self, first: int, stop: int) -> BoxesByImage:
        starts = self.starts[first : stop + 1]
        return BoxesByImage(
            self.ids[first:stop], self.boxes.between(starts[0], starts[-1]), starts - starts[0]
        )

    def select(self, ids: Sequence[str]) -> BoxesByImage:
        """These images in this order; one that we lack has no boxes."""
        if ids == self.ids:
            return self
        positions = np.array([self.positions.get(image_id, -1) for image_id in ids], dtype=np.intp)
        sizes = np.append(np.diff(self.starts), 0)[positions]
        return BoxesByImage(ids, self.boxes.take(ranges(self.starts[positions], sizes)), offsets(sizes))

    def where(self, keep: Flags) -> BoxesByImage:
        """The same images, with only these boxes."""
        kept = np.flatnonzero(keep)
        return BoxesByImage(self.ids, self.boxes.take(kept), kept.searchsorted(self.starts))

    def __contains__(self, image_id: object) -> bool:
        return image_id in self.positions

    def __getitem__(self, image_id: str) -> Boxes:
        position = self.positions[image_id]
        return self.boxes.between(self.starts[position], self.starts[position + 1])

    def __iter__(self) -> Iterator[str]:
        return iter(self.ids)

    def __len__(self) -> int:
        return len(self.ids)


def offsets(sizes: Indices) -> Indices:
    """Where each of several runs starts when they are laid end to end, and where the last one stops."""
    return np.concatenate([[0], sizes]).cumsum()


def ranges(starts: Indices, sizes: Indices) -> Indices:
    """`range(start, start + size)` for each pair, laid end to end."""
    ends = offsets(sizes)
    return np.arange(ends[-1]) + np.repeat(starts - ends[:-1], sizes)


def _taken(column: Column, indices: Indices) -> Column:
    if isinstance(column, np.ndarray):
        return column[indices]
    return [column[index] for index in indices.tolist()]


def _joined(name: str, columns: Sequence[Any], sizes: Sequence[int], fill: object) -> Column | None:
    lacking = sum(column is None for column in columns)
    if lacking == len(columns):
        return None
    if lacking and fill is None:
        raise InputError(f"some boxes have {name} and others have none")
    if not lacking and isinstance(columns[0], np.ndarray):
        return np.concatenate(columns)
    values: list[Any] = []
    for column, size in zip(columns, sizes, strict=True):
        values.extend([fill] * size if column is None else column)
    return values
