"""Labelled patches, cut from photos."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles
from detectors.common.columns import Columns
from detectors.common.labelled import LabelledImage
from detectors.common.training.photos import NO_FOLD
from detectors.common.view import View
from detectors.common.weights import find_weights
from detectors.components.table import Components
from detectors.context_crf.candidates import find_candidates
from detectors.context_crf.classifier import scheme_context
from detectors.context_crf.context import mean_context, scene_context, scene_weights
from detectors.context_crf.crf import Nodes
from detectors.context_crf.patches import cut_patches, extended, patch_windows
from detectors.context_crf.settings import ContextCrfSettings
from detectors.context_crf.textons import Floats32, scene_view
from harness.api import Image
from harness.boxes import Floats

TEXT, BACKGROUND, UNKNOWN = 1, 0, -1
PATCHES_PER_PHOTO = 500
"""The most of each class that one photo's candidates give."""

PhotoCandidates = tuple[LabelledImage, View, Components]


@dataclass(frozen=True, eq=False)
class Examples(Columns):
    patches: Image
    context: Floats32
    is_text: NDArray[np.bool_]
    folds: NDArray[np.int_]
    synthetic: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class PhotoPatches:
    """One photo's patches, and what it takes to add their context under any settings."""

    source: str
    fold: int | None
    scene: Image
    shape: tuple[int, ...]
    windows: Floats
    patches: Image
    is_text: NDArray[np.bool_]
    _contexts: dict[tuple[Path, Nodes | None], Floats32] = field(default_factory=dict)
    """Several schemes train on the same context."""

    @classmethod
    def of(cls, photo: LabelledImage, view: View, text: Floats, background: Floats) -> PhotoPatches:
        windows = np.concatenate([text, background])
        patches, is_text = cut_patches(view, windows), np.arange(len(windows)) < len(text)
        return cls(
            photo.source, photo.fold, scene_view(view.photo), view.image.shape, windows, patches, is_text
        )

    def examples(self, settings: ContextCrfSettings, folder: Path | None = None) -> Examples:
        """Context comes from a scene model that never saw this photo, as it will in use."""

        def real() -> Floats32:
            unseen = self.fold if self.source == "icdar13" else settings.fold
            model = newest_weights(scene_weights(settings.streamer, unseen), folder)
            key = model, settings.refinement
            if key not in self._contexts:
                self._contexts[key] = mean_context(scene_context(self.scene, *key), self.windows, self.shape)
            return self._contexts[key]

        count = len(self.windows)
        return Examples(
            self.patches,
            scheme_context(settings.scheme, count, real),
            self.is_text,
            np.full(count, NO_FOLD if self.fold is None else self.fold),
            np.full(count, self.source == "synthetic"),
        )


def newest_weights(name: Path, folder: Path | None) -> Path:
    """Weights just trained into `folder` come before all others."""
    return folder / name if folder and (folder / name).is_file() else find_weights(name)


def with_candidates(
    photos: Iterable[LabelledImage], settings: ContextCrfSettings
) -> Iterator[PhotoCandidates]:
    """Each photo reduced to its view, so that hundreds fit in memory, with its candidates.

    Contrast is not lifted: a lifted view is meant to look like these.
    """
    for photo in photos:
        view = View(photo.image, settings.longest_side)
        boxes: dict[str, Any] = {
            kind: view.from_photo(getattr(photo, kind)) for kind in ("words", "letters", "lines", "unsure")
        }
        view = View(view.image, settings.longest_side)
        yield replace(photo, image=view.image, **boxes), view, find_candidates(view, settings)


def cut_photo(
    photo: LabelledImage, view: View, found: Components, most: int = PATCHES_PER_PHOTO
) -> PhotoPatches:
    """The labelled letters, the candidates on text, and those on background."""
    random = np.random.default_rng(0)
    text, background = (
        random.permutation(windows)[:most] for windows in candidate_windows(photo, found.boxes)
    )
    return PhotoPatches.of(photo, view, np.concatenate([extended(photo.letters), text]), background)


def label_boxes(photo: LabelledImage, boxes: NDArray) -> NDArray[np.int_]:
    """TEXT for a letter or a run of letters, BACKGROUND for what lies off all text, or else UNKNOWN."""
    labels = np.full(len(boxes), UNKNOWN)
    if photo.complete:
        labels[rectangles.share_inside(boxes, photo.labelled) < 0.15] = BACKGROUND
    if len(photo.letters):
        letters = photo.letters
        box, letter = rectangles.touching(boxes, letters)
        held = rectangles.intersection(boxes[box], letters[letter]) > 0.6 * rectangles.areas(letters[letter])
        holders, group = np.unique(box[held], return_inverse=True)
        runs = rectangles.enclose(letters[letter[held]], group)
        tallest = rectangles.largest_by(group, rectangles.heights(letters[letter[held]]), len(holders))
        one_line = rectangles.heights(boxes[holders]) < 1.5 * tallest
        labels[holders[one_line & (rectangles.iou(boxes[holders], runs) > 0.6)]] = TEXT
    else:
        lines = np.concatenate([photo.words, photo.lines])
        box, line = rectangles.touching(boxes, lines)
        inside = rectangles.intersection(boxes[box], lines[line]) > 0.85 * rectangles.areas(boxes[box])
        tall = rectangles.heights(boxes[box]) > 0.45 * rectangles.heights(lines[line])
        broad = rectangles.widths(boxes[box]) > 0.3 * rectangles.heights(boxes[box])
        labels[box[inside & tall & broad]] = TEXT
    return labels


def candidate_windows(photo: LabelledImage, boxes: NDArray) -> tuple[Floats, Floats]:
    """The candidates' windows that show text, and those that show background."""
    windows, owners = patch_windows(boxes)
    labels = label_boxes(photo, boxes)[owners]
    # A long background component may still slide a window over a word.
    clear = rectangles.share_inside(windows, photo.labelled) < 0.2
    return windows[labels == TEXT], windows[(labels == BACKGROUND) & clear]
