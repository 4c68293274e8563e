"""Applies protocols to images, and derives causes, slices and curves from the matches."""

from harness.scoring.causes import Cause
from harness.scoring.confidence import ConfidenceCurve, OperatingPoint, confident
from harness.scoring.engine import align, check_limits, score
from harness.scoring.outcomes import Outcomes
from harness.scoring.scoring import Scoring
from harness.scoring.slices import Slice, Tags

__all__ = [
    "Cause",
    "ConfidenceCurve",
    "OperatingPoint",
    "Outcomes",
    "Scoring",
    "Slice",
    "Tags",
    "align",
    "check_limits",
    "confident",
    "score",
]
