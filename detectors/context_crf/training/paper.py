"""The examples of the paper's classifier, and its training on them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from detectors.common.inference import predict
from detectors.common.labelled import LabelledImage
from detectors.common.synthetic import scene
from detectors.common.training.photos import real_photos
from detectors.context_crf.settings import PAPER_SETTINGS
from detectors.context_crf.training.classifier import TEXT_SHARE
from detectors.context_crf.training.examples import Examples, PhotoPatches, cut_photo, with_candidates
from harness.api import Image

SYNTHETIC_SCENES = 250
CHUNK = 2048


@dataclass(frozen=True)
class Source:
    patches_per_photo: int
    """The most that a photo's candidates give of each class, besides its labelled letters."""
    background_share: float
    text_share: float


SOURCES = {
    "icdar13": Source(300, background_share=0.4, text_share=0.5),
    "msra_td500": Source(250, background_share=0.45, text_share=0.15),
    "synthetic": Source(60, background_share=0.15, text_share=0.35),
}


def paper_patches() -> list[PhotoPatches]:
    return [
        cut_photo(photo, view, found, source.patches_per_photo)
        for name, source in SOURCES.items()
        for photo, view, found in with_candidates(_photos(name), PAPER_SETTINGS)
    ]


def first_layer_features(filters: Path, patches: Image) -> NDArray[np.float16]:
    """In 16 bits, to fit in memory, and with the channels stored last, which trains faster."""
    chunks = [
        predict(filters, patches[start : start + CHUNK]).transpose(0, 2, 3, 1).astype(np.float16, order="C")
        for start in range(0, len(patches), CHUNK)
    ]
    return np.concatenate(chunks).transpose(0, 3, 1, 2)


def chances(photos: Sequence[PhotoPatches], examples: Examples, weights: NDArray) -> NDArray:
    """Each source and class gets its share of the draws, and spends it in proportion to `weights`."""
    sources = np.concatenate([np.full(len(photo.is_text), photo.source) for photo in photos])
    drawn = np.zeros(len(examples))
    for name, source in SOURCES.items():
        shares = {False: (1 - TEXT_SHARE) * source.background_share, True: TEXT_SHARE * source.text_share}
        for is_text, share in shares.items():
            rows = (sources == name) & (examples.is_text == is_text)
            drawn[rows] = share * weights[rows] / weights[rows].sum()
    return drawn


def _photos(source: str) -> Iterator[LabelledImage]:
    return map(scene, range(SYNTHETIC_SCENES)) if source == "synthetic" else real_photos(source)
