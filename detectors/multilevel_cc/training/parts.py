"""What `train multilevel_cc` builds for a choice of settings."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from detectors.common.training.photos import FOLDS
from detectors.components.screen_training import train_screen
from detectors.multilevel_cc.detector import MultilevelCc
from detectors.multilevel_cc.training.examples import paper_examples, strip_examples
from detectors.multilevel_cc.training.paper import train_paper_network
from detectors.multilevel_cc.training.strip import balanced, train_strip_network
from harness.api import Training


def train(detector: MultilevelCc, request: Training) -> list[Path]:
    settings, seed = detector.settings, detector.settings.seed
    parts = request.chosen({"screen": settings.screen, "classifier": True, "reader": settings.read_lines})

    strips, boxes = cache(lambda: strip_examples(settings)), cache(lambda: paper_examples(settings))
    written = []
    for fold in [None, *range(FOLDS)] if request.folds else [settings.fold]:
        trainee = MultilevelCc(settings.model_copy(update={"fold": fold}))
        if "screen" in parts:
            examples, path = strips(), request.out / trainee.screen_name
            chances = balanced(examples, examples.folds != fold)
            written.append(train_screen(examples.features, examples.text, seed, path, chances))
        if "classifier" in parts:
            path = request.out / trainee.network_name
            if settings.classifier == "strip":
                written.append(train_strip_network(strips(), strips().folds != fold, seed, path))
            else:
                crops, labels, folds = boxes()
                written.append(train_paper_network(crops, labels, folds != fold, seed, path))
    if "reader" in parts:
        from detectors.common.lines.training import train_reader

        written += train_reader(request, seed)
    return written
