"""Words and detections, as flat arrays."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

DONT_CARE = "###"

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Boxes:
    """Outlines in pixel coordinates: outline `i` is `vertices[starts[i]:starts[i + 1]]`.

    A rectangle is its four corners, clockwise from the top left; its right and bottom are the last pixels
    inside it, as in the competition's files.
    """

    vertices: Floats
    starts: Indices
    rectangular: bool
    texts: Sequence[str] | None = None
    confidences: Floats | None = None

    @classmethod
    def from_rectangles(
        cls, rectangles: ArrayLike, confidences: ArrayLike | None = None, texts: Sequence[str] | None = None
    ) -> Boxes:
        """From rows of left, top, right, bottom."""
        rows = np.asarray(rectangles, dtype=np.float64).reshape(-1, 4)
        corners = rows[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 2)
        return cls(corners, np.arange(len(rows) + 1) * 4, True, texts, _optional_floats(confidences))

    @classmethod
    def from_polygons(
        cls,
        polygons: Sequence[ArrayLike] | NDArray[np.generic],
        confidences: ArrayLike | None = None,
        texts: Sequence[str] | None = None,
    ) -> Boxes:
        """From outlines of three or more x, y pairs each."""
        outlines = [np.asarray(polygon, dtype=np.float64).reshape(-1, 2) for polygon in polygons]
        vertices = np.concatenate([np.empty((0, 2)), *outlines])
        starts = np.cumsum([0, *map(len, outlines)])
        return cls(vertices, starts, False, texts, _optional_floats(confidences))

    @classmethod
    def concatenate(cls, parts: Sequence[Boxes]) -> Boxes:
        """Confidences survive only if every box has one; a missing text is empty if others have one."""
        parts = [part for part in parts if len(part)]
        if not parts:
            return cls.from_rectangles([], texts=[])
        has_texts = any(part.texts is not None for part in parts)
        confidences = [part.confidences for part in parts if part.confidences is not None]
        return cls(
            np.concatenate([part.vertices for part in parts]),
            offsets(np.concatenate([part.starts[1:] - part.starts[:-1] for part in parts])),
            all(part.rectangular for part in parts),
            [text for part in parts for text in part.texts or [""] * len(part)] if has_texts else None,
            np.concatenate(confidences) if len(confidences) == len(parts) else None,
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    def between(self, first: int, stop: int) -> Boxes:
        starts = self.starts[first : stop + 1]
        return Boxes(
            self.vertices[starts[0] : starts[-1]],
            starts - starts[0],
            self.rectangular,
            None if self.texts is None else self.texts[first:stop],
            None if self.confidences is None else self.confidences[first:stop],
        )

    def take(self, indices: Indices) -> Boxes:
        sizes = np.diff(self.starts)[indices]
        return Boxes(
            self.vertices.take(ranges(self.starts[indices], sizes), axis=0),
            offsets(sizes),
            self.rectangular,
            None if self.texts is None else [self.texts[index] for index in indices.tolist()],
            None if self.confidences is None else self.confidences[indices],
        )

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

    @cached_property
    def dont_care(self) -> Flags:
        if self.texts is None:
            return np.zeros(len(self), dtype=bool)
        return np.array([text == DONT_CARE for text in self.texts], dtype=bool)

    def digest(self) -> str:
        """Equal for equal outlines and texts, from any file format. Records store it: never change it."""
        texts = list(self.texts or [""] * len(self))
        # What `repr` escapes depends on the Unicode version, and so on Python's.
        content = ascii(((self.vertices + 0.0).tolist(), self.starts.tolist(), texts))
        return hashlib.sha256(content.encode()).hexdigest()[:16]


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
        """Of one value a box, for each image."""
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


def _optional_floats(values: ArrayLike | None) -> Floats | None:
    return None if values is None else np.asarray(values, dtype=np.float64)
