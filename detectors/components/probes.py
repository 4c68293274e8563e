"""For `diagnose`: what each stage of a pipeline keeps of the truth, and the truth in each stage's place."""

from __future__ import annotations

from typing import Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common import rectangles
from detectors.common.view import View, rounded_into
from detectors.components.table import Components, Groups
from detectors.components.truth import owning_words, reached_by_lines
from harness.api import HeldOut, Image, Probe
from harness.boxes import Boxes, Detections, Flags

LETTER_IOU = 0.6


class Stages(Protocol):
    """The steps of a component method, which can be run one at a time."""

    def view(self, image: Image) -> View: ...
    def candidates(self, view: View) -> Components: ...
    def classify(self, view: View, candidates: Components) -> Components: ...
    def is_accepted(self, scored: Components) -> Flags: ...
    def group(self, view: View, scored: Components) -> Groups: ...
    def finish(self, view: View, scored: Components, groups: Groups) -> Detections: ...


def probe(detector: Stages, case: HeldOut) -> list[Probe]:
    view = detector.view(case.image)
    true_words = case.words.bounds[~case.words.ignore]
    words, letters = view.from_photo(true_words), view.from_photo(case.letters.bounds)

    def onwards(scored: Components) -> Detections:
        return detector.finish(view, scored, detector.group(view, scored))

    def of_components(stage: str, boxes: NDArray, if_perfect: Detections) -> Probe:
        reached = np.setdiff1d(owning_words(boxes, words), -1)
        found = np.count_nonzero(rectangles.best_iou(letters, boxes) > LETTER_IOU)
        return Probe(stage, len(boxes), len(reached), int(found), if_perfect)

    candidates = detector.candidates(view)
    scored = detector.classify(view, candidates)
    groups = detector.group(view, scored)
    detections = detector.finish(view, scored, groups)
    grouped = reached_by_lines(words, groups.boxes)
    detected = reached_by_lines(true_words, detections.bounds)

    completed = _with_true_letters(view, candidates, letters if len(letters) else words)
    owners = owning_words(scored.boxes, words)
    true_groups = _true_groups(scored, np.where(detector.is_accepted(scored), owners, -1))
    return [
        of_components("candidates", candidates.boxes, onwards(detector.classify(view, completed))),
        of_components(
            "classifier", scored.boxes[detector.is_accepted(scored)], onwards(scored.with_scores(owners >= 0))
        ),
        Probe(
            "grouping",
            len(groups.boxes),
            int(grouped.sum()),
            None,
            detector.finish(view, scored, true_groups),
        ),
        Probe(
            "words", len(detections), int(detected.sum()), None, Boxes.from_rectangles(true_words[grouped])
        ),
    ]


def _with_true_letters(view: View, candidates: Components, letters: NDArray) -> Components:
    """Adds each letter that no candidate fits; its ink is the rarer of its box's two shades at the rim."""
    missed = rounded_into(view.image, letters[rectangles.best_iou(letters, candidates.boxes) <= LETTER_IOU])
    shares, colours = np.empty(len(missed)), np.empty((len(missed), 3))
    for row, crop in enumerate(view.crops(rectangles.grow(missed, 2, 2), 24, 24)):
        _, bright = cv2.threshold(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_OTSU)
        ink = bright != round(bright[[0, -1]].mean())
        shares[row], colours[row] = max(ink.mean(), 0.1), cv2.mean(crop, ink.view(np.uint8))[:3]
    usual = np.median(candidates.traits, axis=0) if len(candidates) else np.zeros(candidates.traits.shape[1])
    added = Components.of(
        missed, shares * rectangles.areas(missed), colours, 0, np.tile(usual, (len(missed), 1))
    )
    return Components.concatenate([candidates, added])


def _true_groups(scored: Components, owners: NDArray) -> Groups:
    """One group for each word that owns components."""
    owned = owners >= 0
    members = np.full(len(scored), -1)
    members[owned] = np.unique(owners[owned], return_inverse=True)[1]
    boxes = rectangles.enclose(scored.boxes[owned], members[owned])
    return Groups(boxes, np.ones(len(boxes)), members)
