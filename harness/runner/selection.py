"""Which images of a data set a run covers."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.errors import InputError


@dataclass(frozen=True)
class Selection:
    dataset: str | Path
    split: str | None = None
    limit: int | None = None
    ids: tuple[str, ...] | None = None
    sample: int | None = None

    def __post_init__(self) -> None:
        for option, count in ("--limit", self.limit), ("--sample", self.sample):
            if count is not None and count < 1:
                raise InputError(f"{option} must be at least 1, not {count}")
        if self.limit and self.sample:
            raise InputError("give a limit or a sample, not both")

    def among(self, present: Sequence[str]) -> list[str]:
        """The ids of the selected images, in the data set's order."""
        wanted = set(present if self.ids is None else self.ids)
        if absent := sorted(wanted.difference(present)):
            raise InputError(
                f"{self.dataset} lacks {len(absent)} of the images asked for, such as {absent[0]!r}"
            )
        if not wanted:
            raise InputError(f"there is no image of {self.dataset} to run on")
        if self.sample:
            wanted = set(sorted(wanted, key=_lot)[: self.sample])
        return [image_id for image_id in present if image_id in wanted][: self.limit]


def _lot(image_id: str) -> bytes:
    """By name alone, so that a sample is the same everywhere, and nearly so on a partial copy."""
    return hashlib.sha256(image_id.encode(errors="replace")).digest()
