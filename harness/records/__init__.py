"""Run records: versioned JSON that holds a run's detections and scores."""

from harness.records.boxes import StoredBoxes
from harness.records.building import RunFacts, classification_record, detection_record, facts_of
from harness.records.environment import current_environment
from harness.records.model import Candidate, DatasetInfo, DetectorInfo, Environment, RunRecord, Tuning
from harness.records.scores import Classification, Scores
from harness.records.store import (
    RESULTS,
    find,
    is_record,
    load,
    load_all,
    parse,
    record_paths,
    reference_folder,
    save,
)

__all__ = [
    "RESULTS",
    "Candidate",
    "Classification",
    "DatasetInfo",
    "DetectorInfo",
    "Environment",
    "RunFacts",
    "RunRecord",
    "Scores",
    "StoredBoxes",
    "Tuning",
    "classification_record",
    "current_environment",
    "detection_record",
    "facts_of",
    "find",
    "is_record",
    "load",
    "load_all",
    "parse",
    "record_paths",
    "reference_folder",
    "save",
]
