"""`tedeval`: lenient matches, credited by the characters that they hold."""

from dataclasses import replace

import numpy as np

from harness.boxes import Boxes, Flags, Floats, Indices
from harness.geometry.outlines import centroids, corners, ratio, shapes
from harness.geometry.overlaps import Batch, Overlaps
from harness.protocols.characters import (
    DontCare,
    check_comparisons,
    held_characters,
    name_kinds,
    subtract,
    text_lengths,
)
from harness.protocols.matches import Matches, Thresholds
from harness.protocols.protocol import Protocol, Shapes, full_recall_without_words

_VERTICAL_ASPECT = 1.5
_MULTI_LINE_DEGREES = 45


def match(batch: Batch, thresholds: Thresholds) -> Matches:
    min_cover, min_fill = thresholds["cover"], thresholds["fill"]
    words, detections = batch.words, batch.detections
    dont_care = DontCare.of(batch)
    pairs = dont_care.overlaps
    in_region = words.ignore[pairs.word]
    ignored = pairs.per_detection(pairs.fill * (in_region & (pairs.cover > min_cover))) >= min_fill
    ignored |= pairs.per_detection(in_region & (pairs.fill > min_fill)) > 0

    pairs, centres = _cut_detections(detections, dont_care)
    matches = Matches.none(words.ignore, ignored, pairs, needs=(1.0, min_fill))
    counted, covers, fills = matches.counted(), pairs.cover >= min_cover, pairs.fill >= min_fill
    distances = np.hypot(*(centroids(words)[pairs.word] - centres[pairs.detection]).T)
    close = 2 * distances < _diagonals(words)[pairs.word] + _diagonals(detections)[pairs.detection]
    matched = pairs.unique(covers & fills) & counted & close
    matched |= _groups(pairs.word, pairs.detection, counted & fills, pairs.cover, min_cover, detections)
    matched |= _groups(pairs.detection, pairs.word, counted & covers, pairs.fill, min_fill, words)
    name_kinds(matches, matched)

    # Cutting took nothing from ordinary words, so the whole detections hold the same characters.
    pairs, lengths = pairs.where(matched), np.maximum(text_lengths(words), 1)
    width, height = (words.bounds[:, 2:] - words.bounds[:, :2]).T
    pair, character = held_characters(batch, pairs, lengths, ratio(height, width) > _VERTICAL_ASPECT)
    once = np.bincount(character)[character] == 1
    matches.words.credits[:] = np.bincount(pairs.word[pair], once, len(words)) / lengths
    held = np.bincount(pairs.detection[pair], minlength=len(detections))
    matches.detections.credits[:] = ratio(held, pairs.per_detection(lengths[pairs.word]))
    return matches


def _cut_detections(detections: Boxes, dont_care: DontCare) -> tuple[Overlaps, Floats]:
    """The overlaps with ordinary words and the centroids, once the regions are cut from the detections."""
    pairs, centres = dont_care.overlaps, centroids(detections)
    in_region = dont_care.words.ignore[pairs.word]
    cuts = pairs.where(in_region & (pairs.area > 0) & (pairs.per_detection(~in_region)[pairs.detection] > 0))
    if len(cuts.word):
        import shapely

        changed, target = np.unique(cuts.detection, return_inverse=True)
        remains = shapes(detections.take(changed))
        subtract(remains, target, dont_care.shapes(cuts.word))
        pairs = replace(pairs, detection_areas=pairs.detection_areas.copy())
        pairs.detection_areas[changed] = shapely.area(remains)
        coordinates, not_empty = shapely.get_coordinates(shapely.centroid(remains), return_index=True)
        centres[changed[not_empty]] = coordinates
    return pairs.where(~in_region), centres


def _diagonals(boxes: Boxes) -> Floats:
    points = corners(boxes)
    return np.hypot(*(points[:, :2] - points[:, 2:]).T).mean(axis=0)


def _groups(
    wholes: Indices, parts: Indices, chosen: Flags, shares: Floats, needed: float, boxes: Boxes
) -> Flags:
    """The chosen pairs of each whole whose parts are several, add up to enough, and lie on one line."""
    several = np.bincount(wholes, chosen) > 1
    enough = np.bincount(wholes, shares * chosen) >= needed
    chosen = chosen & (several & enough)[wholes]
    members = np.flatnonzero(chosen)
    members = members[wholes[members].argsort(kind="stable")]
    chosen[members] = _on_one_line(wholes[members], boxes.take(parts[members]))
    return chosen


def _on_one_line(groups: Indices, members: Boxes) -> Flags:
    """Compares each member with the next in its group, then the one after, until the group is settled."""
    centres, points = centroids(members), corners(members)
    left_middles = (points[:, 0] + points[:, 3]) / 2
    first, size = np.searchsorted(groups, groups), np.bincount(groups)[groups]
    multi_line = np.zeros(len(groups), dtype=bool)  # Marked at each group's first member.
    a: Indices = np.arange(len(groups))
    shift, comparisons = 1, 0
    while len(a):
        check_comparisons(comparisons := comparisons + len(a))
        b: Indices = first[a] + np.mod(a - first[a] + shift, size[a])
        pivots = centres[b]
        to_centre, to_left = (np.arctan2(*(ends[a] - pivots).T[::-1]) for ends in (centres, left_middles))
        degrees = np.abs(np.degrees(to_centre - to_left)) % 180
        multi_line[first[a[np.minimum(degrees, 180 - degrees) >= _MULTI_LINE_DEGREES]]] = True
        shift += 1
        a = a[(size[a] > shift) & ~multi_line[first[a]]]
    return ~multi_line[first]


TEDEVAL = Protocol(
    "tedeval",
    "TedEval, by characters",
    match,
    thresholds={"cover": 0.4, "fill": 0.4},
    shapes=Shapes.QUADRILATERALS,
    per_image=full_recall_without_words,
    reads_word_texts=True,
    fair_to_lines=True,
)
