"""Stops when the two sides hardly match, and would match well if one of them were read another way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from harness.boxes import Boxes, BoxesByImage, Flags, Floats, Indices, ranges
from harness.errors import InputError
from harness.formats.columns import Columns
from harness.formats.options import ImageSizes, Role, option
from harness.formats.sizes import image_sizes
from harness.geometry.outlines import common_bounds, ratio, rectangle_areas

_MAX_IMAGES, _MAX_PAIRS, _MAX_BOXES = 200, 50_000, 300
"""The sample: its images, its pairs of a word and a detection, and the boxes of one side of an image."""
_MATCH, _CLOSE, _EXACT = 0.5, 0.7, 0.85
"""Levels of IoU. The fewer boxes there are, the closer they must fit to rule out chance."""
_FEW_MATCHES = 4
_FITTED_PAIRS = 20
_FAR_CORNERS = (1000, 100)
_OTHER_COLUMNS = ("x,y,w,h", "cx,cy,w,h", "y,x,h,w", "x1,x2,y1,y2")
_CLASS_FIRST = ("class,x1,y1,x2,y2", "class,x,y,w,h", "class,cx,cy,w,h")
_WITH_ANGLE = [
    f"{box},{unit}" for box in ("x1,y1,x2,y2", "x,y,w,h", "cx,cy,w,h") for unit in ("degrees", "radians")
]


@dataclass(frozen=True)
class _Alternative:
    """Another way to read the boxes of one side."""

    role: Role
    bounds: Sequence[Floats]
    """Several candidates, where ordering the corners has hidden which number came first."""
    description: str
    advice: str
    turns: bool = False


class _Sample:
    """Every pair of a word and a detection, in a few of the images that have both."""

    def __init__(self, truth: BoxesByImage, detections: BoxesByImage) -> None:
        counts = dict(zip(truth.ids, np.diff(truth.starts).tolist(), strict=True))
        found = zip(detections.ids, np.diff(detections.starts).tolist(), strict=True)
        pairs = {name: min(count, _MAX_BOXES) * min(counts.get(name, 0), _MAX_BOXES) for name, count in found}
        ids = [name for name, count in pairs.items() if count]
        ids = ids[:: len(ids) // _MAX_IMAGES + 1]
        ids = ids[: int(np.cumsum([pairs[name] for name in ids]).searchsorted(_MAX_PAIRS)) + 1]
        self.truth, self.detections = _first_boxes(truth.select(ids)), _first_boxes(detections.select(ids))
        partners = np.diff(self.detections.starts)[self.truth.images]
        self.word = np.repeat(np.arange(len(partners)), partners)
        self.detection = ranges(self.detections.starts[self.truth.images], partners)
        self.possible = int(np.minimum(np.diff(self.truth.starts), np.diff(self.detections.starts)).sum())

    def pairs(self, role: Role = "detections", bounds: Floats | None = None) -> tuple[Floats, Floats]:
        """The bounds of each pair's word and detection, with one side's replaced."""
        sides = {"truth": self.truth.boxes.bounds, "detections": self.detections.boxes.bounds}
        if bounds is not None:
            sides[role] = bounds
        return sides["truth"][self.word], sides["detections"][self.detection]

    def count(self, chosen: Flags) -> int:
        return min(len(np.unique(self.word[chosen])), len(np.unique(self.detection[chosen])))


def check_coordinates(
    truth: BoxesByImage,
    detections: BoxesByImage,
    images: ImageSizes | None = None,
    *,
    from_detector: bool = False,
) -> None:
    """Raises an InputError with the option to use, or with what a detector should return.

    Both sides use the same image names. A detector that finds nothing, or only wrong things, passes.
    """
    sample = _Sample(truth, detections)
    if not sample.possible:
        return
    matched = sample.count(_iou(*sample.pairs()) > _MATCH)
    near = sample.count(_on_one_line(*sample.pairs()))
    hardly_any = 4 * near < sample.possible or 2 * matched < sample.possible
    best, best_matches = None, matched
    for alternative in _alternatives(sample, images, hardly_any):
        ious = np.max(
            [_iou(*sample.pairs(alternative.role, bounds)) for bounds in alternative.bounds], axis=0
        )
        matches = sample.count(ious > _MATCH)
        # A lost angle spoils only the steep words, so there a smaller gain is telling.
        far_better = 10 * matches > 11 * matched if alternative.turns else 2 * matches >= 5 * near
        enough = matches >= _FEW_MATCHES and 4 * matches >= sample.possible
        convincing = enough or 2 * sample.count(ious > _EXACT) > sample.possible
        if matches > best_matches and far_better and convincing:
            best, best_matches = alternative, matches
    if best is None and hardly_any:
        best, best_matches = _fitted_scale(sample, near)
    if best is not None:
        side = "the ground truth" if best.role == "truth" else "the detections"
        advice = best.advice
        if from_detector and best.role == "detections":
            advice = "A detector must return left, top, right, bottom, or x, y points, in the image's pixels"
        raise InputError(
            f"only {matched} of {sample.possible} boxes that were compared match, but {best_matches} do "
            f"if {side} {best.description}. {advice}"
        )


def _alternatives(sample: _Sample, images: ImageSizes | None, hardly_any: bool) -> Iterator[_Alternative]:
    sides: dict[Role, Boxes] = {"detections": sample.detections.boxes, "truth": sample.truth.boxes}
    if hardly_any:
        yield _Alternative(
            "detections", [_exchanged(sides["detections"].bounds)], "have y before x", _swap_advice()
        )
        yield from _relative(sample, images)
    for role, boxes in sides.items():
        last = _last_numbers(boxes)
        if hardly_any:
            yield from _other_columns(boxes, last, role)
        if last is not None and boxes.rectangular and not all(each.rectangular for each in sides.values()):
            for columns in _WITH_ANGLE:
                if "radians" in columns or np.abs(last).max() > np.pi:
                    yield replace(_with_columns(columns, _as_written(boxes, last), role), turns=True)


def _other_columns(boxes: Boxes, last: Floats | None, role: Role) -> Iterator[_Alternative]:
    if not boxes.rectangular:
        if last is not None and boxes.quadrilateral:
            rows = np.column_stack([boxes.vertices.reshape(-1, 8), last])
            yield _with_columns("class,x,y...", [rows], role)
        return
    for columns in _OTHER_COLUMNS:
        yield _with_columns(columns, _as_written(boxes), role)
    # Corners that were taken for a width and a height, as in a COCO file with the wrong kind of `bbox`.
    corners = np.hstack([boxes.bounds[:, :2], boxes.bounds[:, 2:] - boxes.bounds[:, :2]])
    yield _with_columns("x1,y1,x2,y2", [corners], role)
    if last is not None:
        for columns in _CLASS_FIRST:
            yield _with_columns(columns, _as_written(boxes, last), role)


def _with_columns(declared: str, candidates: Sequence[Floats], role: Role) -> _Alternative:
    columns = Columns.parse(declared)
    first = columns.names.index(columns.geometry[0])
    bounds = []
    for rows in candidates:
        points = columns.outlines(rows[:, first:]).reshape(len(rows), -1, 2)
        bounds.append(np.hstack([points.min(axis=1), points.max(axis=1)]))
    verb = "is" if role == "truth" else "are"
    return _Alternative(
        role, bounds, f"{verb} read as {declared}", f"Give {option(role, 'columns', declared)}"
    )


def _as_written(boxes: Boxes, *more_columns: Floats) -> list[Floats]:
    """The rows that these rectangles may have been before their corners were ordered."""
    orders = product([(0, 2), (2, 0)], [(1, 3), (3, 1)])
    return [np.column_stack([boxes.bounds[:, [x[0], y[0], x[1], y[1]]], *more_columns]) for x, y in orders]


def _last_numbers(boxes: Boxes) -> Floats | None:
    """The number after each box, whether it was taken for a confidence or for a text."""
    if boxes.confidences is not None:
        return boxes.confidences
    try:
        numbers = np.array(boxes.texts or [""], dtype=np.float64)
    except ValueError:
        return None
    return numbers if (np.abs(numbers) < 1e9).all() else None


def _relative(sample: _Sample, images: ImageSizes | None) -> Iterator[_Alternative]:
    """The usual scales, where the images' sizes are known."""
    detections = sample.detections
    corners = [corner for corner in _FAR_CORNERS if detections.boxes.bounds.max() <= 1.05 * corner]
    if not corners or len(sizes := image_sizes(detections.ids, [images])) < len(detections):
        return
    per_box = np.tile(np.array([sizes[name] for name in detections.ids]), 2)[detections.images]
    for corner, y_first in product(corners, (False, True)):
        bounds = _exchanged(detections.boxes.bounds) if y_first else detections.boxes.bounds
        description = f"run from 0 to {corner} across each image"
        yield _scaled([bounds * per_box / corner], description, str(corner), y_first)


def _fitted_scale(sample: _Sample, near: int) -> tuple[_Alternative | None, int]:
    """Without sizes: each image is stretched so that one of its detections fits a word; do the others?"""
    for y_first in False, True:
        bounds = sample.detections.boxes.bounds
        words, found = sample.pairs("detections", _exchanged(bounds) if y_first else bounds)
        factors = ratio(words[:, 2:], found[:, 2:])
        fits = _iou(words, found * np.tile(factors, 2))
        usable = (fits > _CLOSE) & (np.abs(factors - 1).max(axis=1) > 0.1) & (words[:, :2].min(axis=1) > 0)
        pair_images = sample.truth.images[sample.word]
        matches = exact = fitted = 0
        chosen = []
        for image in np.unique(pair_images[usable]).tolist():
            own = np.flatnonzero(pair_images == image)
            tried = own[usable[own]][np.argsort(-fits[own[usable[own]]])[:_FITTED_PAIRS]]
            ious = [_iou(words[own], found[own] * np.tile(factors[pair], 2)) for pair in tried]
            counts = [len(np.unique(sample.word[own[each > _CLOSE]])) for each in ious]
            best = int(np.argmax(counts))
            matches += counts[best]
            exact += len(np.unique(sample.word[own[ious[best] > _EXACT]]))
            fitted += 1
            chosen.append(factors[tried[best]])
        # The box that an image was fitted on says little, unless nearly all fit exactly.
        others, other_possible = matches - fitted, sample.possible - len(sample.truth)
        by_others = others >= 2 and 4 * others >= other_possible
        by_exactness = exact >= 2 and 4 * exact > 3 * sample.possible
        if matches >= 3 * near and (by_others or by_exactness):
            return _fitted_alternative(np.array(chosen), bounds, y_first), matches
    return None, 0


def _fitted_alternative(factors: Floats, bounds: Floats, y_first: bool) -> _Alternative:
    typical = float(np.median(factors))
    if np.median(np.abs(factors / typical - 1)) < 0.02:
        scale = f"{1 / typical:.3g}x"
        return _scaled([], f"are from images that were resized by {scale}", scale, y_first)
    corner = 100 if bounds.max() <= 105 else 1000
    alternative = _scaled([], "are scaled to each image", str(corner), y_first)
    advice = (
        f"{alternative.advice} if they run from 0 to {corner}, or a size such as 640x480 if the images were "
        "resized to that, and give the images with --images FOLDER (in Python, images=). "
        "If it is the ground truth that is scaled, use --gt-scale"
    )
    return replace(alternative, advice=advice)


def _scaled(bounds: Sequence[Floats], description: str, scale: str, y_first: bool) -> _Alternative:
    options = option("detections", "scale", scale)
    if y_first:
        description += ", with y before x"
        options = f"{option('detections', 'columns', 'y,x...')} and {options}"
    return _Alternative("detections", bounds, description, f"Give {options}")


def _swap_advice() -> str:
    return (
        f"Give {option('detections', 'columns', 'y,x...')}; or --gt-columns y,x... if it is the ground truth "
        "that has y first; or x,y... if y has been read first"
    )


def _exchanged(bounds: Floats) -> Floats:
    return bounds[:, [1, 0, 3, 2]]


def _iou(a: Floats, b: Floats) -> Floats:
    shared = rectangle_areas(common_bounds(a, b), 0)
    return ratio(shared, rectangle_areas(a, 0) + rectangle_areas(b, 0) - shared)


def _on_one_line(a: Floats, b: Floats) -> Flags:
    """A loose match, which a split word or a merged line also is."""
    common = common_bounds(a, b)
    shared_width, shared_height = (common[:, 2:] - common[:, :2]).T
    sizes = np.array([a[:, 2:] - a[:, :2], b[:, 2:] - b[:, :2]])
    loose = (2 * shared_width > sizes[..., 0].min(axis=0)) & (2 * shared_height > sizes[..., 1].max(axis=0))
    return loose | (_iou(a, b) > _MATCH)


def _first_boxes(images: BoxesByImage) -> BoxesByImage:
    ranks: Indices = np.arange(len(images.boxes)) - images.starts[images.images]
    return images.where(ranks < _MAX_BOXES)
