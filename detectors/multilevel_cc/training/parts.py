"""What `train multilevel_cc` builds for a choice of settings."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from detectors.common.training.photos import FOLDS
from detectors.components.screen_training import train_screen
from detectors.multilevel_cc.settings import MultilevelSettings
from detectors.multilevel_cc.training.paper import train_paper_network
from detectors.multilevel_cc.training.paper_examples import paper_examples
from detectors.multilevel_cc.training.strip import balanced, train_strip_network
from detectors.multilevel_cc.training.strip_examples import strip_examples
from detectors.multilevel_cc.weight_names import classifier_weights, screen_weights
from harness.api import Training


def train(settings: MultilevelSettings, request: Training) -> list[Path]:
    parts = request.chosen({"screen": settings.screen, "classifier": True, "reader": settings.read_lines})
    # Examples take minutes to make, so they are made only if needed, and once for all folds.
    strips = cache(lambda: strip_examples(settings))
    components = cache(lambda: paper_examples(settings))
    folds = [None, *range(FOLDS)] if request.folds else [settings.fold]
    written = []
    for fold in folds:
        of_fold = settings.model_copy(update={"fold": fold})
        if "screen" in parts:
            path = request.out / screen_weights(of_fold)
            chances = balanced(strips(), strips().folds != fold)
            written.append(train_screen(strips().features, strips().text, settings.seed, path, chances))
        if "classifier" in parts:
            path = request.out / classifier_weights(of_fold)
            if settings.classifier == "strip":
                written.append(train_strip_network(strips(), strips().folds != fold, settings.seed, path))
            else:
                written.append(train_paper_network(components(), of_fold, path))
    if "reader" in parts:
        from detectors.common.lines.training import train_reader  # Only the reader needs its libraries.

        written += train_reader(request, settings.seed)
    return written
