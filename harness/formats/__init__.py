"""Reads ground truth and detections in the formats that people have."""

from harness.formats.names import match_names
from harness.formats.read import FORMATS, read_boxes, read_detections
from harness.formats.reading import Reading, Role

__all__ = ["FORMATS", "Reading", "Role", "match_names", "read_boxes", "read_detections"]
