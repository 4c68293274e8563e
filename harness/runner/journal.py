"""The images that a run has finished, kept on disk until the command has saved its records."""

from __future__ import annotations

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from harness.errors import InputError
from harness.records import StoredBoxes
from harness.runner.jobs import ImageResult

_PLAIN_FIELDS = {"warnings", "unrepaired", "seconds", "cpu_seconds", "wall", "load_seconds"}


class _Line(BaseModel):
    id: str
    digest: str
    boxes: StoredBoxes | None
    confusion: list[list[int]] | None
    warnings: list[str]
    unrepaired: list[str] | None
    seconds: float
    cpu_seconds: float
    wall: float
    load_seconds: float

    @classmethod
    def of(cls, image_id: str, digest: str, result: ImageResult) -> _Line:
        return cls(
            id=image_id,
            digest=digest,
            boxes=None if result.boxes is None else StoredBoxes.of(result.boxes),
            confusion=None if result.confusion is None else result.confusion.tolist(),
            **{name: getattr(result, name) for name in _PLAIN_FIELDS},
        )

    def result(self) -> ImageResult:
        return ImageResult(
            boxes=None if self.boxes is None else self.boxes.boxes(),
            confusion=None if self.confusion is None else np.array(self.confusion),
            **self.model_dump(include=_PLAIN_FIELDS),
        )


class Journal:
    """Each process appends to a file of its own, so runs that share a results folder never collide.

    A `fresh` journal takes up only what another fresh one left: the same command, killed and repeated.
    """

    def __init__(self, results: Path, key: str, fresh: bool) -> None:
        self._folder = results / ".unfinished"
        self._key = key
        self._own = self._folder / f"{key}.{secrets.token_hex(6)}.{'fresh' if fresh else 'usual'}.jsonl"
        with writing_to(results):
            self._folder.mkdir(parents=True, exist_ok=True)
        if fresh:
            for path in self._folder.glob(f"{key}.*.usual.jsonl"):
                path.unlink(missing_ok=True)

    @property
    def pattern(self) -> Path:
        """Matches all its files."""
        return self._folder / f"{self._key}.*"

    def read(self, digests: Mapping[str, str]) -> dict[str, ImageResult]:
        """The images that still have these digests. A line that was cut short is passed over."""
        results = {}
        for path in sorted(self._folder.glob(self.pattern.name)):
            with suppress(FileNotFoundError), path.open("rb") as texts:
                for text in texts:
                    with suppress(ValidationError):
                        line = _Line.model_validate_json(text)
                        if digests.get(line.id) == line.digest:
                            results[line.id] = line.result()
        return results

    def add(self, image_id: str, digest: str, result: ImageResult) -> None:
        """Failures are left out, so that a resumed run tries them again."""
        if result.failure is not None:
            return
        with writing_to(self._folder.parent):
            self._folder.mkdir(parents=True, exist_ok=True)
            with self._own.open("ab") as file:
                file.write(_Line.of(image_id, digest, result).model_dump_json().encode() + b"\n")

    def discard(self) -> None:
        for path in self._folder.glob(self.pattern.name):
            path.unlink(missing_ok=True)


@contextmanager
def writing_to(results: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write to {results}: {error.strerror}; mend that, and the same command resumes the run"
        ) from error
