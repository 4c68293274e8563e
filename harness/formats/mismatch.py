"""Stops when the two sides hardly match, and would match well if one were read another way."""

from harness.boxes import BoxesByImage
from harness.formats.options import ImageSizes


def check_coordinates(
    truth: BoxesByImage,
    detections: BoxesByImage,
    images: ImageSizes | None = None,
    *,
    from_detector: bool = False,
) -> None:
    """Raises an InputError with the option to use, or with what a detector should return."""
