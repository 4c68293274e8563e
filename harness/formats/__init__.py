"""Reads ground truth and detections in the formats that people have."""

from harness.formats.arrays import read_arrays
from harness.formats.mismatch import check_coordinates
from harness.formats.names import match_names
from harness.formats.options import ImageSizes, ReadOptions, Role, Size
from harness.formats.parsed import ParsedBoxes
from harness.formats.read import read_boxes, read_detections
from harness.formats.table import FORMATS

__all__ = [
    "FORMATS",
    "ImageSizes",
    "ParsedBoxes",
    "ReadOptions",
    "Role",
    "Size",
    "check_coordinates",
    "match_names",
    "read_arrays",
    "read_boxes",
    "read_detections",
]
