"""Paints a block of text onto a scene: on a sign or on the wall, flat or raised, seen at an angle."""

import cv2
import numpy as np
from numpy.typing import NDArray

from detectors.common.synthetic.backgrounds import colour, flat, shaded, smooth_noise
from detectors.common.synthetic.lettering import Block
from harness.api import Image

Mask = NDArray[np.uint8]
LUMA = np.array([0.3, 0.59, 0.11], np.float32)


def viewpoint(random: np.random.Generator, block: Block, scale: float) -> NDArray[np.float32]:
    """Where the block's corners go, round the origin."""
    height, width = block.ink.shape
    stretch = np.exp(random.normal(-0.03, 0.21))
    corners = (
        (np.array([-1, 1, 1, -1]) * width * stretch + 1j * np.array([-1, -1, 1, 1]) * height) * scale / 2
    )
    if random.random() < 0.4:
        corners.imag *= 1 + np.array([-1, 1, 1, -1]) * np.clip(random.normal(0, 0.07), -0.2, 0.2)
        corners += corners.imag * random.normal(0, 0.09)
    corners *= np.exp(1j * random.normal(0, random.choice([0.015, 0.07, 0.2], p=[0.76, 0.2, 0.04])))
    return np.stack([corners.real, corners.imag], -1).astype(np.float32)


def _blend(image: Image, paint: Image, mask: Mask) -> Image:
    share = mask.astype(np.float32) / 255
    return np.asarray(cv2.blendLinear(paint, image, share, 1 - share), np.uint8)


def _contrasting(
    random: np.random.Generator, ground: NDArray[np.float32], least: float
) -> NDArray[np.float32]:
    while True:
        paint = colour(random)
        if max(abs((paint - ground) @ LUMA), np.abs(paint - ground).max() / 3) > least:
            return paint


def _sign(random: np.random.Generator, block: Block) -> tuple[Mask, Mask]:
    """The plate, and the border painted on it."""
    plate, border = np.full_like(block.ink, 255), np.zeros_like(block.ink)
    if random.random() < 0.45:
        inset = block.size // 14
        far = (border.shape[1] - 1 - inset, border.shape[0] - 1 - inset)
        cv2.rectangle(border, (inset, inset), far, 255, max(1, int(block.size * random.uniform(0.02, 0.08))))
    return plate, border


def _weathered(random: np.random.Generator, ink: Mask, size: float) -> Mask:
    """Chipped paint, or the dots of a display."""
    if random.random() < 0.7:
        kept = smooth_noise(
            random, len(ink), ink.shape[1], max(1.5, size * random.uniform(0.04, 0.3))
        ) + random.uniform(1.1, 2)
    else:
        rows, columns = (np.sin(np.arange(n) * 2 * np.pi / max(3, size / 10)) for n in ink.shape)
        kept = rows[:, None] + columns * random.integers(2) + 0.9
    return (ink * kept.clip(0, 1)).astype(np.uint8)


def paint_block(
    random: np.random.Generator,
    wall: Image,
    block: Block,
    warp: NDArray[np.float64],
    size: float,
    plain: bool,
) -> Image:
    """`warp` takes the block's pixels to the wall's, where its font size is `size`."""
    height, width = wall.shape[:2]

    def seen(mask: Mask) -> Mask:
        if size < 0.7 * block.size:
            mask = np.asarray(cv2.GaussianBlur(mask, (0, 0), 0.35 * block.size / size), np.uint8)
        return np.asarray(cv2.warpPerspective(mask, warp, (width, height)), np.uint8)

    def surface(paint: NDArray[np.float32], roughness: float) -> Image:
        grain = max(1.5, size * np.exp(random.uniform(-3, 1)))
        return shaded(flat(paint, height, width), smooth_noise(random, height, width, grain) * roughness)

    ink = block.ink
    busy = cv2.meanStdDev(wall)[1].mean() > random.uniform(12, 50)
    if busy or plain or random.random() < 0.3:
        plate, border = _sign(random, block)
        opacity = 1 if plain or random.random() < 0.85 else random.uniform(0.6, 0.9)
        wall = _blend(
            wall, surface(colour(random), random.exponential(3)), (seen(plate) * opacity).astype(np.uint8)
        )
        ink = np.maximum(ink, border)
    ink = seen(ink)
    ground = np.array(cv2.mean(wall, ink)[:3], np.float32)
    paint = _contrasting(random, ground, 80 if plain else random.uniform(25, 80))
    effect = 1 if plain else random.random()
    depth = max(1, round(size * random.uniform(0.015, 0.07)))
    offset = tuple(random.integers(-depth, depth + 1, 2))
    if effect < 0.08:
        outline = np.asarray(cv2.dilate(ink, np.ones((2 * depth + 1,) * 2, np.uint8)), np.uint8)
        wall = _blend(wall, flat(_contrasting(random, paint, 60), height, width), outline)
        paint = ground if effect < 0.015 else paint
    elif effect < 0.2:
        shadow = np.asarray(cv2.blur(np.roll(ink, offset, (0, 1)), (depth, depth)), np.uint8)
        wall = _blend(wall, flat(ground * random.uniform(0, 0.5), height, width), shadow)
    elif effect < 0.27:  # engraved or embossed: mostly light and shade
        relief = np.roll(ink, (depth, offset[1]), (0, 1)).astype(np.float32) - ink
        wall = shaded(wall, relief * random.choice([-1, 1]) * random.uniform(0.15, 0.4))
        paint = ground + (paint - ground) * random.uniform(0.1, 0.5)
        ink = np.minimum(ink, np.roll(ink, (depth // 2, 0), (0, 1)))
    elif effect < 0.35 and size > 24:
        ink = _weathered(random, ink, size)
    elif effect < 0.41:  # faded
        paint = ground + (paint - ground) * random.uniform(0.3, 0.6)
    elif effect < 0.47:  # solid letters, whose sides show
        sides = np.max(
            [np.roll(ink, np.multiply(offset, step) // 2, (0, 1)) for step in (1, 2, 3, 4)], axis=0
        )
        wall = _blend(wall, flat(paint * random.uniform(0.3, 0.8), height, width), sides)
    elif effect < 0.54:  # two colours, or metal that catches the light
        patches = smooth_noise(random, height, width, size * random.uniform(0.5, 2)) * random.uniform(
            100, 900
        )
        other = flat(_contrasting(random, ground, 25), height, width)
        return _blend(wall, _blend(surface(paint, 4), other, patches.clip(0, 255).astype(np.uint8)), ink)
    return _blend(wall, surface(paint, random.uniform(10, 30) if 0.1 < effect < 0.2 else 2), ink)
