"""The photos that the text map and the verifier learn from. None is in any validation set."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from detectors.common.labelled import LabelledImage
from detectors.common.rectangles import FAR_EDGES
from detectors.common.synthetic import scene
from detectors.common.synthetic.pages import page
from detectors.common.synthetic.patterns import pattern
from detectors.common.synthetic.scenes import character_scene
from detectors.common.training.photos import msra_samples, split_samples
from harness.api import Image
from harness.boxes import Boxes

PAGE_SIDE = 480


@dataclass(frozen=True, eq=False)
class OutlinedImage:
    image: Image
    words: Boxes
    """Outlines run clockwise from the top left corner of the text."""


def outlined_images(source: str, seed: int) -> Iterator[OutlinedImage]:
    """A data set's training photos, or an endless stream of `scenes`, `characters`, `pages` or `patterns`."""
    random = np.random.default_rng(seed)
    if source == "scenes":
        return (_outlined(scene(int(random.integers(2**62)))) for _ in count())
    if source == "characters":
        return (_outlined(character_scene(int(random.integers(2**62)))) for _ in count())
    if source == "pages":
        return (_outlined(page(random, PAGE_SIDE, PAGE_SIDE, int(random.integers(12, 30)))) for _ in count())
    if source == "patterns":
        return (_outlined(pattern(random)) for _ in count())
    samples = msra_samples() if source == "msra_td500" else split_samples(source)[0]
    return (OutlinedImage(sample.load_image(), sample.words) for sample in samples)


def _outlined(drawn: LabelledImage) -> OutlinedImage:
    return OutlinedImage(drawn.image, Boxes.from_rectangles(drawn.words + FAR_EDGES))
