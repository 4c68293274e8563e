"""What light and a cheap camera do to a scene."""

import cv2
import numpy as np

from detectors.common.synthetic.backgrounds import colour, shaded, smooth_noise
from harness.api import Image


def behind_glass(random: np.random.Generator, scene: Image, reflected: Image) -> Image:
    share = random.uniform(0.15, 0.55)
    return np.asarray(cv2.addWeighted(scene, 1 - share, reflected, share, 0), np.uint8)


def behind_bars(random: np.random.Generator, scene: Image) -> Image:
    """Railings, wires or the seams of a shutter."""
    image, paint, lean = scene.copy(), colour(random).tolist(), random.normal(0, 30)
    upright, length, thickness = random.random() < 0.6, max(scene.shape), int(random.integers(1, 4))
    for start in np.arange(0, length, random.uniform(25, 160)):
        ends = np.array([[start, 0], [start + lean, length]]).round().astype(int)[:, :: 1 if upright else -1]
        cv2.line(image, ends[0].tolist(), ends[1].tolist(), paint, thickness, cv2.LINE_AA)
    return image


def photograph(random: np.random.Generator, scene: Image, blur: float) -> Image:
    height, width = scene.shape[:2]
    light = 1 + smooth_noise(random, height, width, random.uniform(120, 500)) * random.uniform(0.02, 0.2)
    if random.random() < 0.2:  # the edge of a shadow
        shade = smooth_noise(random, height, width, random.uniform(40, 300)) * random.uniform(2, 30)
        light *= 1 - shade.clip(0, 1) * random.uniform(0.2, 0.55)
    image = np.asarray(cv2.multiply(scene, cv2.merge([light] * 3), dtype=cv2.CV_8U), np.uint8)
    if random.random() < 0.3:  # the glare of a flash
        spread = random.uniform(15, 110)
        rows, columns = (
            np.exp(-(((np.arange(n) - random.uniform(0, n)) / spread) ** 2)) for n in (height, width)
        )
        image = shaded(image, (np.outer(rows, columns) * random.uniform(80, 260)).astype(np.float32))
    if random.random() < 0.12:  # shake
        streak = max(2, round(3 * blur))
        image = np.asarray(cv2.blur(image, (streak, 1) if random.random() < 0.6 else (1, streak)), np.uint8)
    image = np.asarray(cv2.GaussianBlur(image, (0, 0), blur), np.uint8)
    image = shaded(image, smooth_noise(random, height, width, 1.5) * random.exponential(2.5))
    _, saved = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 96))])
    return np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR), np.uint8)
