"""What `train multilevel_cc` builds for a choice of settings."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from detectors.common.training.photos import FOLDS
from detectors.components.training.parts import train_shared_part
from detectors.components.training.screen import train_screen
from detectors.multilevel_cc.settings import MultilevelSettings
from detectors.multilevel_cc.training.paper import train_paper_network
from detectors.multilevel_cc.training.paper_examples import paper_examples
from detectors.multilevel_cc.training.strip import balanced, train_strip_network
from detectors.multilevel_cc.training.strip_examples import strip_examples
from detectors.multilevel_cc.weight_names import classifier_weights, screen_weights
from harness.api import Training


def train(settings: MultilevelSettings, request: Training) -> list[Path]:
    parts = request.chosen({"screen": settings.screen, "classifier": True, **settings.shared_parts})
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
    for part in parts:
        if part in settings.shared_parts:
            written += train_shared_part(part, request, settings.seed)
    return written
