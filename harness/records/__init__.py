"""Run records: versioned JSON that holds a run's detections and scores."""

from harness.records.environment import current_environment
from harness.records.model import (
    Classification,
    DatasetInfo,
    DetectorInfo,
    Environment,
    RunRecord,
    Scores,
    StoredDetections,
)
from harness.records.store import RESULTS, find, load, load_all, parse, record_paths, reference_folder, save

__all__ = [
    "RESULTS",
    "Classification",
    "DatasetInfo",
    "DetectorInfo",
    "Environment",
    "RunRecord",
    "Scores",
    "StoredDetections",
    "current_environment",
    "find",
    "load",
    "load_all",
    "parse",
    "record_paths",
    "reference_folder",
    "save",
]
