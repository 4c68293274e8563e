"""Finds the photos that two splits share, even when resized, recompressed or turned."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.data.image_files import ImageFile
from harness.errors import InputError
from harness.support.images import decode_thumbnail

SAME_PHOTO = 0.8
"""The least correlation of two thumbnails' gradients. Copies reach 0.9; other photos stay under 0.6."""
_SIDE = 32
_ROWS_AT_ONCE = 512


class SharedPhoto(NamedTuple):
    first: str
    second: str
    similarity: float


def shared_photos(
    first: Mapping[str, ImageFile], second: Mapping[str, ImageFile]
) -> tuple[list[SharedPhoto], list[str]]:
    """The pairs, and the errors of unreadable images. Give one split twice to find its duplicates."""
    within_one = first == second
    first_ids, second_ids = list(first), list(second)
    ours, problems = _thumbnails(list(first.values()))
    theirs, more = (ours, []) if within_one else _thumbnails(list(second.values()))
    others = _signatures(theirs)
    pairs = []
    for start in range(0, len(first), _ROWS_AT_ONCE):
        block = ours[start : start + _ROWS_AT_ONCE]
        turns = [_signatures(np.rot90(block, turn, axes=(1, 2))) @ others.T for turn in range(4)]
        similarity = np.maximum.reduce(turns)
        pairs += [
            SharedPhoto(first_ids[start + row], second_ids[column], min(float(similarity[row, column]), 1))
            for row, column in np.argwhere(similarity >= SAME_PHOTO)
            if not within_one or start + row < column
        ]
    return pairs, problems + more


def _thumbnails(files: Sequence[ImageFile]) -> tuple[NDArray[np.uint8], list[str]]:
    """An unreadable image stays blank, and so matches nothing."""
    thumbnails = np.zeros((len(files), _SIDE, _SIDE), np.uint8)

    def fill(index: int) -> str:
        try:
            thumbnails[index] = decode_thumbnail(files[index].read_bytes(), files[index].name, _SIDE)
        except InputError as error:
            return str(error)
        return ""

    with ThreadPoolExecutor() as pool:
        return thumbnails, list(filter(None, pool.map(fill, range(len(files)))))


def _signatures(thumbnails: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Unit vectors of gradients: brightness alone makes any two dark signs on white look alike."""
    grey = thumbnails.astype(np.float32)
    gradients = np.hstack([np.diff(grey, axis=axis).reshape(len(grey), -1) for axis in (1, 2)])
    # The root keeps one strong edge, such as a horizon, from deciding alone.
    gradients = np.sign(gradients) * np.sqrt(np.maximum(np.abs(gradients) - 1, 0))
    return gradients / np.maximum(np.linalg.norm(gradients, axis=1, keepdims=True), 1)
