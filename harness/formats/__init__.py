"""Reads ground truth and detections in the formats that people have."""

from harness.formats.names import match_names
from harness.formats.parsed import ParsedBoxes, Role
from harness.formats.read import FORMATS, read_boxes, read_detections

__all__ = ["FORMATS", "ParsedBoxes", "Role", "match_names", "read_boxes", "read_detections"]
