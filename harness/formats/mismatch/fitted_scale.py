"""Finds a scale without the sizes: if one detection is stretched onto a word, do the others follow?"""

from dataclasses import dataclass, field, replace

import numpy as np

from harness.boxes import Floats
from harness.formats.mismatch.alternatives import Alternative, scaled
from harness.formats.mismatch.sample import CLOSE, EXACT, Sample, exchanged, iou
from harness.geometry.outlines import ratio

_TRIED_PAIRS = 10
"""Per image."""
_LEAST_STRETCH = 0.1
"""Less is a detector's own inaccuracy."""


@dataclass
class _Fit:
    matches: int = 0
    exact: int = 0
    factors: list[Floats] = field(default_factory=list)
    """Of x and y, for each image that could be fitted."""


def fitted_scale(sample: Sample) -> tuple[Alternative, int] | None:
    """With the number of matches that it gives."""
    bounds = sample.detections.boxes.bounds
    for y_first in False, True:
        words, found = sample.pairs("detections", exchanged(bounds) if y_first else bounds)
        factors = ratio(words[:, 2:], found[:, 2:])
        factors[(np.abs(factors - 1).max(axis=1) < _LEAST_STRETCH) | (words[:, :2].min(axis=1) <= 0)] = 0
        fit = _best_fit(sample, words, found, factors, np.zeros_like(factors))
        # The box that an image was fitted on says little, unless nearly all fit exactly.
        others, other_possible = fit.matches - len(fit.factors), sample.possible - len(sample.truth)
        by_others = others >= 2 and 4 * others >= other_possible
        by_exactness = fit.exact >= 2 and 4 * fit.exact > 3 * sample.possible
        if not (by_others or by_exactness):
            continue
        # Boxes that are merely misplaced can be stretched onto words too, but shifting suits them better.
        shifted = _best_fit(sample, words, found, np.ones_like(factors), words[:, 2:] - found[:, 2:])
        if (fit.matches, fit.exact) > (shifted.matches, shifted.exact):
            return _alternative(np.array(fit.factors), bounds, y_first), fit.matches
    return None


def _best_fit(sample: Sample, words: Floats, found: Floats, factors: Floats, shifts: Floats) -> _Fit:
    """Each pair proposes to move its image's detections so; each image takes the best proposal."""
    stretches, moves = np.tile(factors, 2), np.tile(shifts, 2)
    own_fits = iou(words, found * stretches + moves)
    pair_images = sample.truth.images[sample.word]
    fit = _Fit()
    for image in np.unique(pair_images[own_fits > CLOSE]).tolist():
        pairs = np.flatnonzero(pair_images == image)
        tried = pairs[np.argsort(-own_fits[pairs])[:_TRIED_PAIRS]]
        tried = tried[own_fits[tried] > CLOSE]
        ious = [iou(words[pairs], found[pairs] * stretches[pair] + moves[pair]) for pair in tried]
        counts = [len(np.unique(sample.word[pairs[each > CLOSE]])) for each in ious]
        best = int(np.argmax(counts))
        fit.matches += counts[best]
        fit.exact += len(np.unique(sample.word[pairs[ious[best] > EXACT]]))
        fit.factors.append(factors[tried[best]])
    return fit


def _alternative(factors: Floats, bounds: Floats, y_first: bool) -> Alternative:
    typical = float(np.median(factors))
    if np.median(np.abs(factors / typical - 1)) < 0.02:
        scale = f"{1 / typical:.3g}x"
        return scaled(f"are from images that were resized by {scale}", scale, y_first)
    corner = 100 if bounds.max() <= 105 else 1000
    alternative = scaled("are scaled to each image", str(corner), y_first)
    advice = (
        f"{alternative.advice} if they run from 0 to {corner}, or a size such as 640x480 if the images were "
        "resized to that, and give the images with --images FOLDER (in Python, images=). "
        "If it is the ground truth that is scaled, use --gt-scale"
    )
    return replace(alternative, advice=advice)
