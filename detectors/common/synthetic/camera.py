"""What light and a cheap camera do to a scene."""

import cv2
import numpy as np

from detectors.common.synthetic.backgrounds import shaded, smooth_noise
from harness.api import Image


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
