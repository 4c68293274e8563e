"""Writes zips that the Robust Reading Competition's scripts and server accept."""

import io
import zipfile
from collections.abc import Mapping, Sequence

import numpy as np

from harness.boxes import DONT_CARE, Boxes, BoxesByImage, Floats
from harness.errors import InputError
from harness.formats.crossings import untangled
from harness.formats.names import image_number
from harness.geometry.outlines import corners, shapes, signed_areas


def own_numbers(ids: Sequence[str]) -> dict[str, str] | None:
    """The digits in each name, if every image has its own. The scripts know images by nothing else."""
    numbers = {name: number for name in ids if (number := image_number(name))}
    return numbers if len(set(numbers.values())) == len(ids) else None


def results_zip(
    images: BoxesByImage, numbers: Mapping[str, str], shape: str, confidences: bool, texts: bool = False
) -> bytes:
    """`shape` is `rect` or `quad`. The scripts take confidences or texts only when they demand them."""
    lines = _coordinates(images.boxes, shape)
    if confidences and lines:
        scores = images.boxes.confidences
        if scores is None or scores.min() < 0 or scores.max() > 1:
            raise InputError("to export confidences, every detection needs one between 0 and 1")
        written = [np.format_float_positional(abs(score), trim="0") for score in scores]
        lines = [f"{line},{score}" for line, score in zip(lines, written, strict=True)]
    if texts and lines:
        if images.boxes.texts is None:
            raise InputError("these detections have no texts to export")
        lines = [f"{line},{_quoted(text)}" for line, text in zip(lines, images.boxes.texts, strict=True)]
    return _zip("res", images, numbers, lines)


def truth_zip(images: BoxesByImage, numbers: Mapping[str, str], shape: str) -> bytes:
    words = zip(images.boxes.texts or [""] * len(images.boxes), images.boxes.ignore.tolist(), strict=True)
    texts = [_quoted(DONT_CARE if ignore else text) for text, ignore in words]
    lines = [f"{line},{text}" for line, text in zip(_coordinates(images.boxes, shape), texts, strict=True)]
    return _zip("gt", images, numbers, lines)


def _coordinates(boxes: Boxes, shape: str) -> list[str]:
    if shape == "rect":
        rows = np.rint(boxes.bounds)
        rows[:, 2:] = rows[:, 2:].clip(0)  # The scripts refuse a negative right or bottom.
    else:
        rounded = Boxes(np.rint(_four_corners(boxes)).reshape(-1, 2), np.arange(len(boxes) + 1) * 4, False)
        quads, _ = untangled(rounded, str)  # Rounding can cross the edges of a sliver.
        anticlockwise = signed_areas(quads)[:, None, None] < 0
        rows = np.where(anticlockwise, corners(quads)[:, [0, 3, 2, 1]], corners(quads)).reshape(-1, 8)
    return [",".join(map(str, row)) for row in rows.astype(np.int64).tolist()]


def _four_corners(boxes: Boxes) -> Floats:
    """Other polygons become the smallest turned rectangle round them, starting at the top left."""
    if boxes.quadrilateral:
        return corners(boxes)
    import shapely

    four = np.diff(boxes.starts) == 4
    result = corners(Boxes.from_rectangles(boxes.bounds)).copy()
    result[four] = corners(boxes.take(np.flatnonzero(four)))
    envelopes = shapely.oriented_envelope(shapes(boxes))
    turned = ~four & (shapely.get_num_coordinates(envelopes) == 5)
    rings = shapely.get_coordinates(envelopes[turned]).reshape(-1, 5, 2)[:, :4]
    order = (rings.sum(axis=2).argmin(axis=1)[:, None] + np.arange(4)) % 4
    result[turned] = np.take_along_axis(rings, order[:, :, None], axis=1)
    return result


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\r", " ").replace("\n", " ")
    return f'"{escaped}"'


def _zip(prefix: str, images: BoxesByImage, numbers: Mapping[str, str], lines: Sequence[str]) -> bytes:
    content = io.BytesIO()
    starts = images.starts.tolist()
    with zipfile.ZipFile(content, "w") as archive:
        for position, name in enumerate(images.ids):
            text = "".join(f"{line}\r\n" for line in lines[starts[position] : starts[position + 1]])
            entry = zipfile.ZipInfo(f"{prefix}_img_{numbers[name]}.txt")
            archive.writestr(entry, text.encode(errors="replace"), zipfile.ZIP_DEFLATED)
    return content.getvalue()
