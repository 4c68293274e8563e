"""What became of each word and each detection."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from harness.boxes import BoxesByImage, Floats, Indices
from harness.geometry.outlines import ratio
from harness.geometry.overlaps import Overlaps
from harness.protocols.matches import BoxCredits, Match, MatchedBoxes
from harness.scoring.causes import Cause, Links


@dataclass(frozen=True)
class Outcomes(MatchedBoxes):
    """One entry for each word, or for each detection: `kinds` are `Match`es and `causes` are `Cause`s."""

    causes: NDArray[np.int8]
    overlaps: Floats
    """The intersection over union with the partner."""

    @classmethod
    def concatenate(cls, parts: Sequence[Outcomes], boxes: BoxesByImage) -> Outcomes:
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS}
        return cls(boxes=boxes, **columns)

    def of_image(self, image_id: str) -> Outcomes:
        position = self.boxes.positions[image_id]
        own = slice(*self.boxes.starts[position : position + 2])
        columns = {name: getattr(self, name)[own] for name in _COLUMNS}
        return Outcomes(boxes=self.boxes.between(position, position + 1), **columns)

    def count(self, kind: Match) -> int:
        return int(np.count_nonzero(self.kinds == kind))

    def losses(self) -> dict[str, float]:
        """The share of the score lost to each cause. With any box to count, they add up to 1 - score."""
        lost = np.bincount(self.causes, self.weights - self.credits, len(Cause))
        shares = ratio(lost, np.maximum(self.weights.sum(), lost.sum()))  # `cleval` can lose more than all.
        return {cause.label: float(shares[cause]) for cause in Cause if cause is not Cause.NONE}


_COLUMNS = [each.name for each in fields(Outcomes) if each.name != "boxes"]


def outcomes_of(links: Links) -> tuple[Outcomes, Outcomes]:
    """Those of a batch's words, and those of its detections."""
    batch, matches = links.batch, links.matches
    word_pairs = _telling_pairs(links, links.pairs.where(links.is_lead))
    detection_pairs = _telling_pairs(links, links.pairs.where(links.is_main))
    words = _outcomes(
        matches.words,
        batch.truth,
        links.word_causes(),
        paired=word_pairs.word,
        partners=_places(batch.found, word_pairs.detection),
        overlaps=word_pairs.iou,
    )
    detections = _outcomes(
        matches.detections,
        batch.found,
        links.detection_causes(),
        paired=detection_pairs.detection,
        partners=_places(batch.truth, detection_pairs.word),
        overlaps=detection_pairs.iou,
    )
    return words, detections


def _telling_pairs(links: Links, closest: Overlaps) -> Overlaps:
    """The closest pairs, and after them, so that they prevail, the pairs that matched one to one."""
    every = links.matches.overlaps
    matched = every.where(every.unique(links.matches.matched))
    return Overlaps(
        np.concatenate([closest.word, matched.word]),
        np.concatenate([closest.detection, matched.detection]),
        np.concatenate([closest.area, matched.area]),
        every.word_areas,
        every.detection_areas,
    )


def _places(images: BoxesByImage, boxes: Indices) -> Indices:
    return boxes - images.starts[images.images[boxes]]


def _outcomes(
    side: BoxCredits,
    boxes: BoxesByImage,
    causes: NDArray[np.int8],
    paired: Indices,
    partners: Indices,
    overlaps: Floats,
) -> Outcomes:
    all_partners, all_overlaps = np.full(len(causes), -1), np.zeros(len(causes))
    all_partners[paired], all_overlaps[paired] = partners, overlaps
    return Outcomes(side.kinds, side.credits, side.weights, boxes, all_partners, causes, all_overlaps)
