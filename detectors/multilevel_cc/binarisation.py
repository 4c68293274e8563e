"""The three binarisations (section III-A). Each gives a mask for the image and one for its complement."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from harness.api import Image

Masks = tuple[NDArray[np.bool_], NDArray[np.bool_]]

MIN_GRADIENT = 8
LARGEST_FILLING = 256
"""In pixels. A larger smooth region is a ground, whose letters would be swallowed by filling it."""
SAMPLES_ACROSS_WINDOW = 7
MAX_ITERATIONS = 6
CONVERGED = 0.25
"""The thresholds' mean movement, in grey levels."""
FULL_CHROMA = 48


def by_contrast(image: Image) -> Masks:
    """The non-smooth regions merged with the smooth ones that fill them, and the smooth regions."""
    across, down = (cv2.convertScaleAbs(cv2.Sobel(image, cv2.CV_16S, x, 1 - x), alpha=0.25) for x in (1, 0))
    red, green, blue = cv2.split(cv2.add(across, down))
    gradient = np.maximum(np.maximum(red, green), blue)
    otsu, _ = cv2.threshold(gradient[::2, ::2], 0, 1, cv2.THRESH_OTSU)
    smooth = gradient <= int(max(MIN_GRADIENT, 0.7 * otsu))
    regions = cv2.connectedComponents(smooth.view(np.uint8), connectivity=4)[1].astype(np.intp)
    fills = np.bincount(regions.ravel()) <= LARGEST_FILLING
    fills[0] = True
    return fills.take(regions), smooth


def by_local_threshold(channel: Image, window: int, min_contrast: int) -> Masks:
    """The dark and the bright pixels, each judged by its own window.

    A threshold starts at the window's mean, then moves to halfway between the means of the two classes until
    it settles. Thresholds vary slowly, so they are found on a grid of samples.
    """
    height, width = channel.shape
    step = max(1, round(window / SAMPLES_ACROSS_WINDOW))
    grid = max(1, width // step), max(1, height // step)
    samples = cv2.resize(channel, grid, interpolation=cv2.INTER_NEAREST_EXACT).astype(np.float32)

    def local_mean(values: NDArray) -> NDArray:
        return cv2.blur(values, (SAMPLES_ACROSS_WINDOW, SAMPLES_ACROSS_WINDOW))

    threshold = mean = local_mean(samples)
    for _ in range(MAX_ITERATIONS):
        above = (samples > threshold).astype(np.float32)
        share, total = local_mean(above), local_mean(above * samples)
        # A window with one class only falls back on its mean.
        high, low = (total + 0.01 * mean) / (share + 0.01), (1.01 * mean - total) / (1.01 - share)
        previous, threshold = threshold, (high + low) / 2
        if np.abs(threshold - previous).mean() < CONVERGED:
            break

    def full_size(levels: NDArray) -> NDArray:
        return cv2.resize(levels.round().clip(0, 255).astype(np.uint8), (width, height))

    # On a plain surface the two classes are noise: a pixel must stand clear of the other class.
    dark, bright = np.minimum(threshold, high - min_contrast), np.maximum(threshold, low + min_contrast)
    return channel < full_size(dark), channel > full_size(bright)


def hue_complement(image: Image) -> Image:
    """Hue is circular, so it is cut opposite the main hue; it is noise in greys, so it fades there."""
    hue, saturation, value = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2HSV_FULL))
    chroma = cv2.multiply(saturation, value, scale=1 / 255)
    amounts = np.bincount(hue[::4, ::4].ravel(), chroma[::4, ::4].ravel(), 256)
    main = round(float(np.angle(amounts @ np.exp(2j * np.pi * np.arange(256) / 256))) * 128 / np.pi)
    turn = (hue.astype(np.int16) - main).astype(np.int8).astype(np.int16)
    return (127 - turn * chroma.clip(max=FULL_CHROMA) // FULL_CHROMA).astype(np.uint8)
