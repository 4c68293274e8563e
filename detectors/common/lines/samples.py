"""An endless stream of training strips, from real photos and from scenes made on the way."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from torch.utils.data import IterableDataset, get_worker_info

from detectors.common.labelled import LabelledImage
from detectors.common.lines.strips import TEXT_HEIGHT, TRAINING_STRIP_HEIGHT
from detectors.common.pyramid import Pyramid
from detectors.common.rectangles import FAR_EDGES
from detectors.common.synthetic import scene

WORD, LINE, UNSURE = 1, 2, 3
MOST_BOXES = 40
WIDTHS = (128, 192, 304)
"""Batches vary in width, since the network learns where a strip's ends are."""
SHARE_ON_TEXT = {"synthetic": 0.9, "icdar13": 0.55, "svt": 1.0, "msra_td500": 0.3}
SMALLEST_LEGIBLE, FAINTEST_LEGIBLE = 7, 4.5
DETAIL_LEVEL = 2
SCENES_AT_HAND, STRIPS_PER_SCENE = 300, 180

Aim = tuple[NDArray[np.float64], float]
"""A strip's centre, and how many of the photo's pixels go to one of its own."""


class Source:
    """A photo, ready to have strips cut from it."""

    def __init__(self, photo: LabelledImage) -> None:
        self.name, self.complete, self.fold = photo.source, photo.complete, photo.fold
        self.pyramid = Pyramid(photo.image)
        self.pyramid.level(5)  # Before workers fork, so that they share it.
        # Blank walls teach nothing, so strips of background go where there is detail.
        detail = np.abs(cv2.Laplacian(self.pyramid.level(DETAIL_LEVEL), cv2.CV_32F)).sum(2).clip(3, 150)
        self.detail, self.detail_shape = detail.cumsum(dtype=np.float64), detail.shape
        self.shorter_side = min(photo.image.shape[:2])
        boxes = photo.labelled + FAR_EDGES
        self.centres, self.extents = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
        self.kinds = np.repeat([WORD, LINE, UNSURE], [len(photo.words), len(photo.lines), len(photo.unsure)])
        self.kinds[self.extents[:, 1] < SMALLEST_LEGIBLE] = UNSURE
        for index, (left, top, right, bottom) in enumerate(boxes.clip(0).astype(int)):
            ink = photo.image[top:bottom, left:right]
            if not ink.size or cv2.meanStdDev(ink)[1].max() < FAINTEST_LEGIBLE:
                self.kinds[index] = UNSURE
        self.legible = np.flatnonzero(self.kinds != UNSURE)

    def _aim_at_text(self, random: np.random.Generator, height: int, width: int) -> Aim:
        box = self.legible[random.integers(len(self.legible))]
        astray = 1 if random.random() < 0.8 else 2.2
        step = self.extents[box, 1] / TEXT_HEIGHT * np.exp(random.normal(0, 0.27 * astray))
        reach = max(self.extents[box, 0] / 2, 0.35 * width * step)
        shift = random.uniform(-reach, reach), random.normal(0, 0.1 * astray * height) * step
        return self.centres[box] + shift, step

    def _aim_anywhere(self, random: np.random.Generator) -> Aim:
        text_height = 9 * (self.shorter_side / 18) ** (random.random() ** 1.4)
        spot = np.unravel_index(
            self.detail.searchsorted(random.uniform(0, self.detail[-1])), self.detail_shape
        )
        return (spot[::-1] + random.random(2)) * 2**DETAIL_LEVEL, text_height / TEXT_HEIGHT

    def cut(self, random: np.random.Generator, strip: NDArray[np.uint8], labels: NDArray[np.float32]) -> None:
        """Fills in a strip, and its labels: rows of left, top, right, bottom and kind."""
        height, width = strip.shape[:2]
        on_text = len(self.legible) and random.random() < SHARE_ON_TEXT[self.name]
        centre, step = self._aim_at_text(random, height, width) if on_text else self._aim_anywhere(random)
        stretch = np.exp(random.normal(0, 0.15))
        tilt, lean = random.normal(0, [0.025, 0.08]) if random.random() < 0.3 else (0, 0)
        linear = np.array([[stretch, lean], [tilt, 1]]) * step
        kinds = self.kinds
        if not on_text and random.random() < 0.5:  # Turned or mirrored, a background is a new one.
            linear = linear[:, :: random.integers(2) * 2 - 1] * (-1, random.integers(2) * 2 - 1)
            kinds = np.full_like(kinds, UNSURE)
        origin = centre - linear @ (width / 2, height / 2)
        strip[:] = self.pyramid.cut(np.column_stack([linear, origin])[None], width, height)[0]
        if random.random() < 0.15:
            strip[:] = cv2.GaussianBlur(strip, (0, 0), random.uniform(0.5, max(0.6, min(1.4, step))))

        inverse = np.linalg.inv(linear)
        centres = (self.centres - origin) @ inverse.T
        # Ink seldom fills a box's corners, so a tilted box grows by less than they do.
        spread = np.abs(inverse)
        halves = self.extents @ np.where(spread < spread.max() / 4, 0.6 * spread, spread).T / 2
        near, far = centres - halves, centres + halves
        seen = np.flatnonzero(((near < (width, height)) & (far > 0)).all(1))[:MOST_BOXES]
        labels[: len(seen)] = np.column_stack([near[seen], far[seen], kinds[seen]])


Batch = tuple[NDArray[np.uint8], NDArray[np.float32], NDArray[np.bool_]]
"""Strips, their labels, and whether what lies outside a strip's labels is background."""


@dataclass
class Strips(IterableDataset[Batch]):
    real: Mapping[str, Sequence[Source]]
    shares: Mapping[str, float]
    """Of each source, `synthetic` among them."""
    batch: int
    seed: Sequence[int]

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        random = np.random.default_rng([*self.seed, worker.id if worker else 0])
        scenes: list[Source] = []
        pools = {**self.real, "synthetic": scenes}
        while True:
            for _ in range(
                int(self.batch * self.shares["synthetic"] / STRIPS_PER_SCENE) + 1 + (len(scenes) < 60)
            ):
                scenes.append(Source(scene(int(random.integers(2**62)))))
            del scenes[:-SCENES_AT_HAND]
            width = WIDTHS[random.integers(len(WIDTHS))]
            strips = np.empty((self.batch, TRAINING_STRIP_HEIGHT, width, 3), np.uint8)
            labels = np.zeros((self.batch, MOST_BOXES, 5), np.float32)
            names = random.choice(list(self.shares), self.batch, p=list(self.shares.values()))
            sources = [pools[name][int(random.integers(len(pools[name])))] for name in names]
            for source, strip, label in zip(sources, strips, labels, strict=True):
                source.cut(random, strip, label)
            yield strips, labels, np.array([source.complete for source in sources])
