"""The one path from labels and results to scores, and from scores to a record."""

from harness.evaluation.accumulator import Accumulator
from harness.evaluation.inputs import evaluate
from harness.evaluation.result import Evaluation
from harness.evaluation.submission import Submission
from harness.evaluation.truth import Truth

__all__ = ["Accumulator", "Evaluation", "Submission", "Truth", "evaluate"]
