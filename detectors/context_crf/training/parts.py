"""What `train context_crf` does: each part of the weights in turn, from the data."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from detectors.common.synthetic import scene
from detectors.common.training.photos import FOLDS, NO_FOLD, SOURCES, real_photos, require_sources
from detectors.common.weights import weights_name
from detectors.components import screen
from detectors.components.training.parts import train_shared_part
from detectors.components.training.screen import train_screen
from detectors.context_crf.classifier import FAKE_CONTEXT, classifier_stem, filters_weights
from detectors.context_crf.context import STREAMER_FOLDS, scene_weights
from detectors.context_crf.settings import TRAINING_SETTINGS, VARIANTS, ContextCrfSettings
from detectors.context_crf.training import paper
from detectors.context_crf.training.classifier import (
    PAPER_SOLVER,
    pretrain_deep,
    second_layer_hardness,
    train_deep,
    train_filters,
    train_second_layer,
)
from detectors.context_crf.training.examples import (
    TEXT,
    UNKNOWN,
    Examples,
    PhotoCandidates,
    PhotoPatches,
    cut_photo,
    label_boxes,
    newest_weights,
    with_candidates,
)
from detectors.context_crf.training.scene_data import labelled_scenes
from detectors.context_crf.training.scene_model import boost, draw_cells, learn_textons
from harness.api import Training

log = logging.getLogger(__name__)

SYNTHETIC_SCENES = 600
SURVIVORS = 400
"""The deep network learns from so many of a photo's candidates: those that the screen likes best."""


def train(settings: ContextCrfSettings, request: Training) -> list[Path]:
    used = {
        "scene": settings.scheme not in FAKE_CONTEXT,
        "screen": settings.screened or settings.network == "deep",  # It picks that network's examples.
        "classifier": True,
        **settings.shared_parts,
    }
    # The ablations' classifiers are trained only when they are asked for by name.
    used["ablations"] = settings.network == "kmeans" and bool(request.parts)
    parts = request.chosen(used)
    if parts != ["scene"]:
        require_sources()
    trainer = Trainer(settings, request)
    written: list[Path] = []
    for part in parts:
        log.info("training the %s", part)
        if part in settings.shared_parts:
            written += train_shared_part(part, request, settings.seed)
        else:
            written += getattr(trainer, part)()
    return written


class Trainer:
    """Each network learns from its own variant's candidates, so that other settings can share its weights."""

    def __init__(self, settings: ContextCrfSettings, request: Training) -> None:
        self.settings, self.request = settings, request
        self.folds = list(dict.fromkeys([settings.fold, *(range(FOLDS) if request.folds else ())]))
        self._first_layers: dict[int | None, tuple[NDArray, NDArray]] = {}

    def scene(self) -> Iterator[Path]:
        """With streamers, also the models that give each training photo a context not learnt from itself."""
        dictionaries = learn_textons(labelled_scenes("train", streamers=False))
        streamer = self.settings.streamer
        cells = draw_cells(labelled_scenes("train", streamer), dictionaries)
        for fold in (None, *STREAMER_FOLDS) if streamer else (None,):
            seen = np.isin(cells.scenes, [each.id for each in labelled_scenes("train", streamer, fold)])
            yield boost(cells[seen], dictionaries).save(self.request.out / scene_weights(streamer, fold))

    def screen(self) -> Iterator[Path]:
        tables = []
        for photo, view, found in self.photos:
            labels = label_boxes(photo, found.boxes)
            folds = np.full(len(found), NO_FOLD if photo.fold is None else photo.fold)
            tables.append(
                [column[labels != UNKNOWN] for column in (screen.features(view, found), labels, folds)]
            )
        features, labels, folds = map(np.concatenate, zip(*tables, strict=True))
        for fold in self.folds:
            rows = folds != fold
            yield train_screen(
                features[rows], labels[rows] == TEXT, self.settings.seed, self._path("screen", fold, ".npz")
            )

    def classifier(self) -> Iterator[Path]:
        return self._deep() if self.settings.network == "deep" else self.two_layer([self.settings])

    def ablations(self) -> Iterator[Path]:
        """The classifiers of the paper's other variants, which costs far less than training each alone."""
        variants = [
            self.settings.model_copy(update=each.changes)
            for each in VARIANTS.values()
            if each.base == "paper"
        ]
        by_stem = {classifier_stem(settings): settings for settings in variants}
        del by_stem[classifier_stem(self.settings)]
        return self.two_layer(list(by_stem.values()))

    def two_layer(self, variants: Sequence[ContextCrfSettings]) -> Iterator[Path]:
        seed = self.settings.seed
        for fold in self.folds:
            photos = [photo for photo in self.paper_patches if fold is None or photo.fold != fold]
            if fold not in self._first_layers:
                self._first_layers = {fold: self._first_layer(photos, fold)}
                yield self.request.out / filters_weights(fold)
            features, chances = self._first_layers[fold]
            for settings in variants:
                examples = self._examples(photos, settings)
                path = self._path(classifier_stem(settings), fold)
                yield train_second_layer(
                    features, examples, settings.scheme, seed, path, PAPER_SOLVER, chances
                )

    def _first_layer(self, photos: Sequence[PhotoPatches], fold: int | None) -> tuple[NDArray, NDArray]:
        """Trains the filters. Gives each example's features, and its chance of being drawn."""
        examples = self._examples(photos, self.settings.model_copy(update={"scheme": 1}))
        filters = train_filters(examples, 0, self.request.out / filters_weights(fold))
        features = paper.first_layer_features(filters, examples.patches)
        evenly = paper.chances(photos, examples, np.ones(len(examples)))
        hardness = second_layer_hardness(features, examples.is_text, self.settings.seed, evenly)
        return features, paper.chances(photos, examples, hardness)

    def _deep(self) -> Iterator[Path]:
        scheme, seed = self.settings.scheme, self.settings.seed
        examples = self._examples(self._screened_patches(), self.settings)
        start, hardness = pretrain_deep(examples, seed)
        for fold in self.folds:
            path = self._path(classifier_stem(self.settings), fold)
            yield train_deep(start, examples, hardness * (examples.folds != fold), scheme, seed, path)

    def _examples(self, photos: Iterable[PhotoPatches], settings: ContextCrfSettings) -> Examples:
        return Examples.concatenate([photo.examples(settings, self.request.out) for photo in photos])

    @cached_property
    def paper_patches(self) -> list[PhotoPatches]:
        return paper.paper_patches()

    @cached_property
    def photos(self) -> list[PhotoCandidates]:
        first = self.settings.seed * SYNTHETIC_SCENES
        photos = chain(*map(real_photos, SOURCES), map(scene, range(first, first + SYNTHETIC_SCENES)))
        return list(with_candidates(photos, TRAINING_SETTINGS))

    def _screened_patches(self) -> Iterator[PhotoPatches]:
        name = weights_name("context_crf", "screen", ".npz", self.settings.seed, self.settings.fold)
        rejecter = screen.Screen.load(newest_weights(name, self.request.out))
        for photo, view, found in self.photos:
            yield cut_photo(photo, view, found[rejecter.survivors(view, found, SURVIVORS)])

    def _path(self, stem: str, fold: int | None, suffix: str = ".onnx") -> Path:
        return self.request.out / weights_name("context_crf", stem, suffix, self.settings.seed, fold)
