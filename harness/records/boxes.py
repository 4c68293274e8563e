"""The one serialiser of boxes, for records and for the journals of unfinished runs."""

# ruff: noqa: RUF012  # pydantic copies mutable defaults.

from __future__ import annotations

from typing import Self

import numpy as np
from pydantic import model_validator

from harness.boxes import Boxes, BoxesByImage, offsets
from harness.records.fields import Counts, Numbers, Part


class StoredBoxes(Part):
    per_image: Counts
    corners: Counts | None = None
    """Each outline's number of vertices; without it, each box is left, top, right, bottom."""
    coordinates: Numbers
    confidences: Numbers | None = None
    texts: list[str] | None = None
    attributes: dict[str, list[str]] = {}

    @classmethod
    def of(cls, images: BoxesByImage | Boxes) -> StoredBoxes:
        """Of many images, or of one."""
        boxes = images if isinstance(images, Boxes) else images.boxes
        return cls(
            per_image=np.array([len(boxes)]) if images is boxes else np.diff(images.starts),
            corners=None if boxes.rectangular else np.diff(boxes.starts),
            coordinates=(boxes.bounds if boxes.rectangular else boxes.vertices).ravel(),
            confidences=boxes.confidences,
            texts=list(boxes.texts) if boxes.texts else None,
            attributes={name: list(values) for name, values in boxes.attributes.items()},
        )

    def boxes(self) -> Boxes:
        if self.corners is None:
            return Boxes.from_rectangles(
                self.coordinates, self.confidences, self.texts, attributes=self.attributes
            )
        vertices, starts = self.coordinates.reshape(-1, 2), offsets(self.corners)
        return Boxes(vertices, starts, False, self.texts, self.confidences, attributes=self.attributes)

    @model_validator(mode="after")
    def _lengths_agree(self) -> Self:
        count = self.per_image.sum()
        columns = [self.corners, self.confidences, self.texts, *self.attributes.values()]
        numbers = 4 * count if self.corners is None else 2 * self.corners.sum()
        if len(self.coordinates) != numbers or any(
            len(each) != count for each in columns if each is not None
        ):
            raise ValueError("the arrays disagree on the number of boxes")
        if self.corners is not None and (self.corners < 3).any():
            raise ValueError("an outline has fewer than three corners")
        return self
