"""The paper's patch database, rebuilt from ICDAR 2013's training photos, and classifiers trained on it."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from detectors.common.training.photos import FOLDS, real_photos
from detectors.common.weights import find_weights
from detectors.context_crf.classifier import Classifier, classifier_stem, scheme_context
from detectors.context_crf.context import STREAMER_FOLDS, scene_weights
from detectors.context_crf.patches import extended
from detectors.context_crf.settings import PAPER_SETTINGS, ContextCrfSettings
from detectors.context_crf.training.examples import Examples, PhotoPatches, candidate_windows, with_candidates
from harness.data import load_dataset
from harness.support.paths import cache_folder, data_folder

TEXT_SHARE, TRAINING_SHARE = 0.35, 0.63
VERSION = 2
"""Raise this with any change to the patches or to their classifiers' training, to retire the caches."""
CONTEXTS = [(crf, streamer) for crf in (True, False) for streamer in (True, False)]


@dataclass(frozen=True, eq=False)
class PatchDatabase:
    folder: Path
    arrays: dict[str, NDArray]

    def tested(self, split: str) -> NDArray[np.bool_]:
        return self.arrays[split]

    def examples(self, settings: ContextCrfSettings, rows: NDArray[np.bool_]) -> Examples:
        count = int(rows.sum())
        real = self.arrays["contexts"][CONTEXTS.index((settings.crf, settings.streamer))]
        context = scheme_context(settings.scheme, count, lambda: real[rows])
        patches, is_text = self.arrays["patches"][rows], self.arrays["is_text"][rows]
        return Examples(patches, context, is_text, np.zeros(count, int), np.zeros(count, bool))

    def classifier(self, settings: ContextCrfSettings, split: str) -> Classifier:
        """Trained, on first use, on the patches that this split does not test."""
        folder = self.folder / f"{split}-{classifier_stem(settings)}-seed{settings.seed}"
        if not folder.is_dir():
            from detectors.context_crf.training.classifier import train_alone

            with _published(folder) as draft:
                train_alone(self.examples(settings, ~self.tested(split)), settings, draft)
        return Classifier(
            folder / "network.onnx", None if settings.network == "deep" else folder / "filters.onnx"
        )


def patch_database() -> PatchDatabase:
    return _database(cache_folder(), data_folder())


@cache
def _database(cache: Path, _data: Path) -> PatchDatabase:
    identity = hashlib.sha256(str(VERSION).encode())
    for sample in load_dataset("icdar13", "train").samples:
        identity.update(f"{sample.id} {sample.words.digest()}".encode())
    for streamer, fold in [(False, None), (True, None), *((True, fold) for fold in STREAMER_FOLDS)]:
        identity.update(find_weights(scene_weights(streamer, fold)).read_bytes())
    folder = cache / "patches" / identity.hexdigest()[:16]
    if not folder.is_dir():
        with _published(folder) as draft:
            np.savez(draft / "patches.npz", allow_pickle=False, **_build())
    with np.load(folder / "patches.npz") as arrays:
        return PatchDatabase(folder, dict(arrays))


def _build() -> dict[str, NDArray]:
    """Every labelled letter, and background drawn uniformly from the windows that `paper` classifies."""
    random = np.random.default_rng(0)
    photos = list(with_candidates(real_photos("icdar13"), PAPER_SETTINGS))
    backgrounds = [candidate_windows(photo, found.boxes)[1] for photo, _, found in photos]
    wanted = round(sum(len(photo.letters) for photo, _, _ in photos) * (1 - TEXT_SHARE) / TEXT_SHARE)
    sizes = [len(windows) for windows in backgrounds]
    drawn = np.split(random.permutation(sum(sizes)) < wanted, np.cumsum(sizes)[:-1])
    cut = [
        PhotoPatches.of(photo, view, extended(photo.letters), windows[chosen])
        for (photo, view, _), windows, chosen in zip(photos, backgrounds, drawn, strict=True)
    ]
    counts = np.array([len(each.windows) for each in cut])
    # Fold by fold, since a fold keeps the shots of one sign together; the scene model's own folds first.
    turns = np.array([((photo.fold or 0) - 1) % FOLDS for photo, _, _ in photos]) + random.random(len(photos))
    return {
        "patches": np.concatenate([each.patches for each in cut]),
        "is_text": np.concatenate([each.is_text for each in cut]),
        "photos": np.repeat([photo.id for photo, _, _ in photos], counts),
        "contexts": np.array([_contexts(cut, crf, streamer) for crf, streamer in CONTEXTS]),
        "by_image": held_out(turns.repeat(counts)),
        "by_patch": held_out(random.permutation(counts.sum())),
    }


def held_out(turns: NDArray) -> NDArray[np.bool_]:
    """Rows go to training by their turns, those of one turn together, until it has its share."""
    return turns > np.quantile(turns, TRAINING_SHARE, method="lower")


def _contexts(cut: list[PhotoPatches], crf: bool, streamer: bool) -> NDArray:
    settings = PAPER_SETTINGS.model_copy(update={"crf": crf, "streamer": streamer})
    return np.concatenate([each.examples(settings).context for each in cut])


@contextmanager
def _published(folder: Path) -> Iterator[Path]:
    """A draft folder that takes this name when complete, so that a killed run leaves no half."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        yield draft
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise another run finished first.
                raise
