"""Stops when the two sides hardly match, and would match well if one of them were read another way."""

from collections.abc import Iterable

import numpy as np

from harness.boxes import BoxesByImage
from harness.errors import InputError
from harness.formats.mismatch.alternatives import Alternative, other_orders, with_angles
from harness.formats.mismatch.fitted_scale import fitted_scale
from harness.formats.mismatch.sample import CLOSE, EXACT, MATCH, Sample, iou, on_one_line
from harness.formats.options import ImageSizes

_FAR_BETTER = 2.5
_BETTER_WITH_ANGLES = 1.1
"""A lost angle spoils only the steep words, so there a small gain is telling."""
_MANY_MATCHES = 3


def check_coordinates(
    truth: BoxesByImage,
    detections: BoxesByImage,
    images: ImageSizes | None = None,
    *,
    from_detector: bool = False,
) -> None:
    """Raises an InputError with the option to use, or with what a detector should return.

    Both sides use the same image names. A detector that finds nothing, or only wrong things, passes.
    """
    sample = Sample(truth, detections)
    if not sample.possible:
        return
    matched = sample.count(iou(*sample.pairs()) > MATCH)
    if matched == sample.possible:
        return
    better = _convincing(sample, with_angles(sample), _BETTER_WITH_ANGLES * matched)
    if 2 * matched < sample.possible:
        loosely_matched = sample.count(on_one_line(*sample.pairs()))
        needed = max(_FAR_BETTER * matched, 1.5 * loosely_matched)
        better += _convincing(sample, other_orders(sample, images), needed)
        if not better and (fitted := fitted_scale(sample)) and fitted[1] > needed:
            better = [fitted]
    if from_detector:  # A data set's labels are not in doubt because one detector disagrees.
        better = [each for each in better if each[0].role == "detections"]
    if not better:
        return
    best, matches = max(better, key=lambda each: each[1])
    side = "the ground truth's boxes" if best.role == "truth" else "the detections"
    advice = best.advice
    if from_detector:
        advice = "A detector must return left, top, right, bottom, or x, y points, in the image's pixels"
    raise InputError(
        f"only {matched} of {sample.possible} boxes that were compared match, but {matches} do "
        f"if {side} {best.description}. {advice}"
    )


def _convincing(
    sample: Sample, alternatives: Iterable[Alternative], needed: float
) -> list[tuple[Alternative, int]]:
    """Those that give more matches than are needed and than chance would, with how many they give."""
    chosen = []
    for alternative in alternatives:
        ious = np.max([iou(*sample.pairs(alternative.role, each)) for each in alternative.bounds], axis=0)
        matches = sample.count(ious > MATCH)
        # A reading that makes boxes huge matches loosely by chance, and on one side only.
        close, exact = sample.count(ious > CLOSE), sample.count(ious > EXACT)
        many = close >= _MANY_MATCHES and 2 * close >= matches and sample.hmean(matches) >= 0.2
        most = sample.hmean(close) >= 0.5 or 2 * exact > sample.possible
        if matches > needed and (many or most):
            chosen.append((alternative, matches))
    return chosen
