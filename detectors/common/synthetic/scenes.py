"""Composes a scene from a background and blocks of text."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common.labelled import LabelledImage, Rectangles, no_rectangles
from detectors.common.synthetic.backgrounds import drawn_background, real_background
from detectors.common.synthetic.camera import behind_bars, behind_glass, photograph
from detectors.common.synthetic.lettering import Block, set_block, set_character
from detectors.common.synthetic.painting import paint_block, viewpoint
from harness.api import Image

Background = Callable[[np.random.Generator, int, int], Image]

WIDTH, HEIGHT = 640, 480
# Separate random streams, so that no training seed can draw a demo scene.
TRAINING, DEMO, CHARACTERS = 0, 1, 2


@dataclass(frozen=True)
class _Sign:
    block: Block | None
    size: float
    """Its font size in the scene."""
    plain: bool


@dataclass(frozen=True)
class _Placed:
    area: NDArray[np.int_]
    texts: list[str]
    words: Rectangles
    letters: Rectangles


def scene(seed: int, real_backgrounds: bool = True) -> LabelledImage:
    """A training scene. Real backgrounds need MSRA-TD500's training set."""
    random = np.random.default_rng([TRAINING, seed])
    background = _any_background(random) if real_backgrounds else drawn_background
    return _compose(random, str(seed), background, _text_signs(random, plain_share=0), obstacles=True)[0]


def character_scene(seed: int) -> LabelledImage:
    """A training scene whose words are all single characters, which few scenes and photos have."""
    random = np.random.default_rng([CHARACTERS, seed])
    background = _any_background(random)
    sizes = sorted(np.exp(random.uniform(np.log(20), np.log(260), random.integers(2, 7))), reverse=True)
    signs = [_Sign(set_character(random, 96), size, random.random() < 0.4) for size in sizes]
    return _compose(random, str(seed), background, signs, obstacles=False)[0]


def demo_scene(seed: int) -> tuple[LabelledImage, list[str]]:
    """A scene with nothing from any photo in it, and the text of its words."""
    random = np.random.default_rng([DEMO, seed])
    signs = _text_signs(random, plain_share=0.7)
    return _compose(random, str(seed), drawn_background, signs, obstacles=False)


def _any_background(random: np.random.Generator) -> Background:
    return real_background if random.random() < 0.75 else drawn_background


def _text_signs(random: np.random.Generator, plain_share: float) -> Iterator[_Sign]:
    """Each is drawn only when it is placed. Listing them first would change every seed's scene."""
    sizes = (24 if plain_share else 19) * np.exp(random.exponential(0.5, random.integers(6, 12)).clip(0, 2.1))
    for size in sorted(sizes, reverse=True):
        plain = random.random() < plain_share
        lines = int(random.integers(1, np.clip(200 / size, 2, 6) + 1))
        most_words = int(np.clip(random.uniform(70, 190) / size, 1, 5))
        block = set_block(random, 96 if size > 55 else 48, lines, most_words, plain, mixed_sizes=size > 30)
        yield _Sign(block, size, plain)


def _compose(
    random: np.random.Generator, name: str, background: Background, signs: Iterable[_Sign], obstacles: bool
) -> tuple[LabelledImage, list[str]]:
    image = background(random, HEIGHT, WIDTH)
    placed: list[_Placed] = []
    for sign in signs:
        taken = [other.area for other in placed]
        if sign.block and (new := _place(random, image, sign.block, sign.size, sign.plain, taken)):
            placed.append(new)
    words = np.concatenate([no_rectangles(), *(block.words for block in placed)])
    letters = np.concatenate([no_rectangles(), *(block.letters for block in placed)])
    heights = words[:, 3] - words[:, 1] + 1
    blur = min(0.4 + random.exponential(0.45), 0.4 + heights.min(initial=40) / 14)
    if obstacles and (obstacle := random.random()) < 0.2:
        image = (
            behind_bars(random, image)
            if obstacle < 0.07
            else behind_glass(random, image, background(random, HEIGHT, WIDTH))
        )
    photo = LabelledImage(name, "synthetic", photograph(random, image, blur), words, letters)
    return photo, [text for block in placed for text in block.texts]


def _place(
    random: np.random.Generator,
    image: Image,
    block: Block,
    size: float,
    plain: bool,
    taken: list[NDArray[np.int_]],
) -> _Placed | None:
    """Paints the block on a free spot, if there is one."""
    corners = viewpoint(random, block, size / block.size)
    corners -= corners.min(0)
    extent = np.ceil(corners.max(0)).astype(int)
    room = np.array([WIDTH, HEIGHT]) - extent
    if room.min() < 0:
        return None
    spots = random.integers(room + 1, size=(30, 2))
    for other in taken:
        spots = spots[~((spots < other[2:]) & (spots + extent > other[:2])).all(1)]
    if not len(spots):
        return None
    height, width = block.ink.shape
    warp = cv2.getPerspectiveTransform(
        np.array([[0, 0], [width, 0], [width, height], [0, height]], "f"), corners
    )
    (left, top), (right, bottom) = spots[0], spots[0] + extent
    wall = image[top:bottom, left:right]
    wall[:] = paint_block(random, wall, block, np.asarray(warp, np.float64), size, plain)

    outlines = (
        cv2.perspectiveTransform(block.boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2), warp) + spots[0]
    )
    boxes = np.hstack([outlines.min(1), outlines.max(1) - 1]).astype(np.float32)
    drawn, first = np.unique(block.word_of, return_index=True)
    words = np.hstack([np.minimum.reduceat(boxes[:, :2], first), np.maximum.reduceat(boxes[:, 2:], first)])
    letters = boxes[[character.isalnum() for character in block.characters]]
    return _Placed(
        np.array([left, top, right, bottom]), [block.words[index] for index in drawn], words, letters
    )
