"""What `train context_crf` does: each part of the weights in turn, from the data."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from detectors.common.inference import predict
from detectors.common.synthetic import scene
from detectors.common.training.photos import FOLDS, NO_FOLD, SOURCES, real_photos, require_sources
from detectors.common.weights import weights_name
from detectors.components import screen
from detectors.components.screen_training import train_screen
from detectors.context_crf.classifier import FAKE_CONTEXT, classifier_stem
from detectors.context_crf.context import STREAMER_FOLDS, scene_weights
from detectors.context_crf.settings import DEFAULT_SETTINGS, PAPER_SETTINGS, ContextCrfSettings
from detectors.context_crf.training.classifier import (
    pretrain_deep,
    train_deep,
    train_filters,
    train_second_layer,
)
from detectors.context_crf.training.examples import (
    TEXT,
    UNKNOWN,
    Cutting,
    Examples,
    Surveyed,
    cut,
    fresh_or_found,
    label_boxes,
    surveyed,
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
        "reader": settings.read_lines,
    }
    parts = request.chosen(used)
    if {"screen", "reader"} & set(parts):
        require_sources()
    trainer = Trainer(settings, request)
    written: list[Path] = []
    for part in parts:
        log.info("training the %s", part)
        written += getattr(trainer, part)()
    return written


class Trainer:
    """Each network learns from its own variant's candidates, so that other settings can share its weights."""

    def __init__(self, settings: ContextCrfSettings, request: Training) -> None:
        self.settings, self.request = settings, request
        self.folds = list(dict.fromkeys([settings.fold, *(range(FOLDS) if request.folds else ())]))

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
        for photo, view, found in self.survey:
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
        deep = self.settings.network == "deep"
        cuttings = self._screened_cuttings() if deep else paper_cuttings()
        examples = Examples.concatenate([each.examples(self.settings, self.request.out) for each in cuttings])
        return self.deep(examples) if deep else self.two_layer(examples)

    def two_layer(self, examples: Examples) -> Iterator[Path]:
        scheme, seed = self.settings.scheme, self.settings.seed
        for fold in self.folds:
            seen = examples[examples.folds != fold]
            yield (filters := train_filters(seen, seed, self._path("filters", fold)))
            features = predict(filters, seen.patches)
            yield train_second_layer(
                features, seen, scheme, seed, self._path(classifier_stem(self.settings), fold)
            )

    def deep(self, examples: Examples) -> Iterator[Path]:
        scheme, seed = self.settings.scheme, self.settings.seed
        start, hardness = pretrain_deep(examples, seed)
        for fold in self.folds:
            path = self._path(classifier_stem(self.settings), fold)
            yield train_deep(start, examples, hardness * (examples.folds != fold), scheme, seed, path)

    def reader(self) -> Iterable[Path]:
        from detectors.common.lines.training import train_reader

        return train_reader(self.request, self.settings.seed)

    @cached_property
    def survey(self) -> list[Surveyed]:
        first = self.settings.seed * SYNTHETIC_SCENES
        photos = chain(*map(real_photos, SOURCES), map(scene, range(first, first + SYNTHETIC_SCENES)))
        return list(surveyed(photos, DEFAULT_SETTINGS))

    def _screened_cuttings(self) -> Iterator[Cutting]:
        name = weights_name("context_crf", "screen", ".npz", self.settings.seed, self.settings.fold)
        rejecter = screen.Screen.load(fresh_or_found(name, self.request.out))
        for photo, view, found in self.survey:
            yield cut(photo, view, found[rejecter.survivors(view, found, SURVIVORS)])

    def _path(self, stem: str, fold: int | None, suffix: str = ".onnx") -> Path:
        return self.request.out / weights_name("context_crf", stem, suffix, self.settings.seed, fold)


def paper_cuttings() -> list[Cutting]:
    return [cut(*each) for each in surveyed(real_photos("icdar13"), PAPER_SETTINGS)]
