"""The images that a run has finished, kept on disk until its record is saved."""

from __future__ import annotations

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from harness.boxes import Boxes
from harness.errors import InputError
from harness.runner.jobs import Outcome


class Journal:
    """Each process appends to a file of its own, so runs that share a results folder never collide."""

    def __init__(self, results: Path, key: str) -> None:
        self._folder = results / ".unfinished"
        self._key = key
        self._own = self._folder / f"{key}.{secrets.token_hex(6)}.jsonl"
        with writing_to(results):
            self._folder.mkdir(parents=True, exist_ok=True)

    def read(self) -> dict[tuple[str, str], Outcome]:
        """By image id and the digest of its content. A line that was cut short is passed over."""
        outcomes = {}
        for path in self._paths():
            with suppress(FileNotFoundError), path.open("rb") as lines:
                for line in lines:
                    with suppress(ValueError, KeyError, TypeError):
                        entry = json.loads(line)
                        outcomes[entry["id"], entry["digest"]] = _outcome(entry)
        return outcomes

    def add(self, image_id: str, digest: str, outcome: Outcome) -> None:
        """Failures are left out, so that a resumed run tries them again."""
        if outcome.failure is not None:
            return
        entry: dict[str, Any] = {
            "id": image_id,
            "digest": digest,
            "seconds": outcome.seconds,
            "wall": outcome.wall,
        }
        entry["confusion"] = outcome.confusion
        if (boxes := outcome.boxes) is not None:
            entry["boxes"] = boxes.vertices, boxes.starts, boxes.rectangular, boxes.confidences
        with writing_to(self._folder.parent), self._own.open("a") as file:
            file.write(json.dumps(entry, default=np.ndarray.tolist) + "\n")

    def discard(self) -> None:
        for path in self._paths():
            path.unlink(missing_ok=True)

    def _paths(self) -> list[Path]:
        return sorted(self._folder.glob(f"{self._key}.*.jsonl"))


@contextmanager
def writing_to(results: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write to {results}: {error.strerror}; mend that, and the same command resumes the run"
        ) from error


def _outcome(entry: dict[str, Any]) -> Outcome:
    if entry["confusion"] is not None:
        return Outcome(confusion=np.array(entry["confusion"]), seconds=entry["seconds"], wall=entry["wall"])
    vertices, starts, rectangular, confidences = entry["boxes"]
    confidences = None if confidences is None else np.array(confidences, float)
    boxes = Boxes(np.array(vertices, float).reshape(-1, 2), np.array(starts), rectangular, None, confidences)
    return Outcome(boxes=boxes, seconds=entry["seconds"], wall=entry["wall"])
