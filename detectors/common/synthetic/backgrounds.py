"""Surfaces to put text on: drawn ones, and text-free parts of real training photos."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common.labelled import LabelledImage
from detectors.common.synthetic.shapes import draw_pictogram
from harness.api import Image

PHOTOS_AT_HAND = 300


def colour(random: np.random.Generator) -> NDArray[np.float32]:
    """As paint comes: often nearly white or black, otherwise muted or strong."""
    kind = random.random()
    if kind < 0.45:
        grey = random.uniform(190, 255) if kind < 0.27 else random.uniform(0, 60)
        return (grey + random.normal(0, 7, 3)).clip(0, 255).astype(np.float32)
    hue = random.uniform(0, 255, 3)
    return (hue.mean() + (hue - hue.mean()) * random.uniform(0.3, 1.6)).clip(0, 255).astype(np.float32)


def smooth_noise(random: np.random.Generator, height: int, width: int, grain: float) -> NDArray[np.float32]:
    """Of about unit deviation, varying over `grain` pixels."""
    coarse = random.standard_normal((int(height / grain) + 2, int(width / grain) + 2), np.float32)
    return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC), np.float32)


def shaded(image: Image, shading: NDArray[np.float32]) -> Image:
    """With `shading` added to every channel."""
    return np.asarray(cv2.add(image, cv2.merge([shading] * 3), dtype=cv2.CV_8U), np.uint8)


def flat(paint: NDArray[np.float32], height: int, width: int) -> Image:
    return np.asarray(cv2.repeat(paint.astype(np.uint8)[None, None], height, width), np.uint8)


def drawn_background(random: np.random.Generator, height: int, width: int) -> Image:
    """A wall with what makes detectors stumble: bricks, windows, railings and emblems."""
    image = flat(colour(random), height, width)
    for _ in range(random.integers(0, 4)):
        _draw_grid(random, image)
    for _ in range(random.integers(0, 4)):
        centre = random.uniform(0, 1, 2) * (width, height)
        draw_pictogram(random, image, centre, random.uniform(8, 70), colour(random).tolist())
    texture = smooth_noise(random, height, width, random.uniform(1.5, 12)) * random.uniform(0, 9)
    return shaded(image, texture + smooth_noise(random, height, width, 250) * 12)


def _draw_grid(random: np.random.Generator, image: Image) -> None:
    height, width = image.shape[:2]
    left, top = (
        int(random.integers(-width // 2, width * 3 // 4)),
        int(random.integers(-height // 2, height * 3 // 4)),
    )
    right, bottom = (
        left + int(random.integers(width // 3, width)),
        top + int(random.integers(height // 5, height)),
    )
    cell_height = int(random.integers(12, 80))
    cell_width = max(6, int(cell_height * np.exp(random.uniform(-1.5, 1.1))))
    fill, stagger, paint = random.uniform(0.35, 0.92), random.random() < 0.4, colour(random)
    cv2.rectangle(image, (left, top), (right, bottom), colour(random).tolist(), -1)
    for row, y in enumerate(range(top + 3, bottom - cell_height, cell_height)):
        for x in range(left + 3 + stagger * (row % 2) * cell_width // 2, right - cell_width, cell_width):
            far = (x + int(cell_width * fill), y + int(cell_height * max(fill, 0.7)))
            cv2.rectangle(image, (x, y), far, (paint + random.normal(0, 9)).tolist(), -1)


@cache
def _backdrop(index: int) -> LabelledImage:
    # Imported here so that drawn scenes need no data set.
    from detectors.common.training.photos import msra_photo, msra_samples

    samples = msra_samples()
    return msra_photo(samples[index % len(samples)])


def load_backdrops() -> list[LabelledImage]:
    """Call this before forking workers, and they share one decoded copy."""
    with ThreadPoolExecutor() as pool:
        return list(pool.map(_backdrop, range(PHOTOS_AT_HAND)))


def real_background(random: np.random.Generator, height: int, width: int) -> Image:
    """From MSRA-TD500's training photos, which no validation fold holds."""
    while True:
        photo = _backdrop(int(random.integers(PHOTOS_AT_HAND)))
        room, boxes = np.array(photo.image.shape[1::-1]), photo.labelled
        for _ in range(6):
            size = np.minimum(np.array([width, height]) * random.uniform(0.5, 1.8), room).astype(int)
            near = random.integers(room - size + 1)
            far = near + size
            if not ((boxes[:, :2] < far) & (boxes[:, 2:] > near)).all(1).any():
                part = photo.image[near[1] : far[1], near[0] : far[0]]
                return np.asarray(cv2.resize(part, (width, height)), np.uint8)
