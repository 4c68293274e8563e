"""Result files, scored for a gate."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from harness.errors import InputWarning
from harness.evaluation import evaluate
from harness.records import RunRecord
from harness.support.toml_files import StrictTable

FOR_ANY_RUN = {"dataset", "split", "thresholds", "min_confidence"}
"""The other reading options are for result files only."""


class ReadingOptions(StrictTable):
    """The labels to score against and how to score, as for `evaluate`."""

    dataset: str | None = Field(None, min_length=1)
    gt: str | None = Field(None, min_length=1)
    split: str | None = None
    thresholds: dict[str, float] = Field(default_factory=dict)
    min_confidence: float | None = None
    det_format: str | None = None
    det_columns: str | None = None
    det_scale: str | float | None = None
    gt_format: str | None = None
    gt_columns: str | None = None
    gt_scale: str | float | None = None
    categories: list[str] = Field(default_factory=list)
    image_folder: str | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _has_one_truth(self) -> Self:
        if (self.dataset is None) == (self.gt is None):
            raise ValueError("give the ground truth as either dataset or gt")
        if self.gt and self.split:
            raise ValueError("split goes with dataset")
        return self

    @property
    def truth(self) -> str:
        return self.dataset or self.gt or ""


def score_files(
    detections: Path, options: ReadingOptions, protocols: Sequence[str]
) -> tuple[RunRecord, list[str]]:
    """A record that is not saved, and what a report must say of the files."""
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        result = evaluate(
            options.dataset or Path(options.truth),
            detections,
            protocols or None,
            thresholds=options.thresholds,
            min_confidence=options.min_confidence,
            split=options.split,
            is_dataset=options.dataset is not None,
            det_format=options.det_format,
            det_columns=options.det_columns,
            det_scale=options.det_scale,
            gt_format=options.gt_format,
            gt_columns=options.gt_columns,
            gt_scale=options.gt_scale,
            categories=options.categories,
            images=options.image_folder,
        )
    return result.record(str(detections)), [f"Warning on {detections}: {each}." for each in result.warnings]
