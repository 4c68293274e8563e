"""What `tedeval` and `cleval` share: imagined character centres, and cutting don't-care regions."""

from dataclasses import dataclass, replace

import numpy as np

from harness.boxes import Boxes, Flags, Floats, Indices, offsets, ranges
from harness.errors import InputError
from harness.geometry.outlines import Geometries, corners, holds, shapes
from harness.geometry.overlaps import Batch, Overlaps, touching
from harness.protocols.matches import Match, Matches

MAX_COMPARISONS = 30_000_000
"""Of a character with a detection, or of two boxes in one match, in a batch of images."""
_COMPARISONS_AT_ONCE = 200_000


def check_comparisons(count: int) -> None:
    if count > MAX_COMPARISONS:
        raise InputError(
            f"an image is too crowded to score by characters (the limit is {MAX_COMPARISONS:,} comparisons); "
            "suppress duplicate detections first"
        )


def text_lengths(words: Boxes) -> Indices:
    return np.fromiter(map(len, words.texts or [""] * len(words)), np.intp)


def held_characters(
    batch: Batch, pairs: Overlaps, lengths: Indices, vertical: Flags
) -> tuple[Indices, Indices]:
    """Every time that a pair's detection holds a character of its word: the pair and the character."""
    sizes = lengths[pairs.word]
    check_comparisons(int(sizes.sum()))
    points = _character_centres(corners(batch.words), lengths, vertical)
    pair, character = np.repeat(np.arange(len(sizes)), sizes), ranges(offsets(lengths)[pairs.word], sizes)
    outlines = corners(batch.detections).T.copy()
    inside = np.empty(len(pair), dtype=bool)
    for first in range(0, len(pair), _COMPARISONS_AT_ONCE):
        some = slice(first, first + _COMPARISONS_AT_ONCE)
        inside[some] = holds(outlines.take(pairs.detection[pair[some]], axis=2).T, points[character[some]])
    return pair[inside], character[inside]


def _character_centres(quadrilaterals: Floats, lengths: Indices, vertical: Flags) -> Floats:
    turned = np.where(vertical[:, None, None], np.roll(quadrilaterals, 1, axis=1), quadrilaterals)
    start, end = (turned[:, 0] + turned[:, 3]) / 2, (turned[:, 1] + turned[:, 2]) / 2
    step = (end - start) / np.maximum(lengths, 1)[:, None]
    place = ranges(np.zeros_like(lengths), lengths)[:, None]
    # This order of operations decides the points that land on an edge.
    return np.repeat(start + step / 2, lengths, axis=0) + np.repeat(step, lengths, axis=0) * place


def subtract(targets: Geometries, target: Indices, cutters: Geometries) -> None:
    """Cut each cutter out of its `targets[target]`, in place."""
    import shapely

    order = target.argsort(kind="stable")
    target, cutters = target[order], cutters[order]
    turn = np.arange(len(target)) - target.searchsorted(target)
    for now in np.split(turn.argsort(kind="stable"), np.bincount(turn).cumsum()[:-1]):
        targets[target[now]] = shapely.difference(targets[target[now]], cutters[now])


@dataclass(frozen=True)
class DontCare:
    """The don't-care regions, less the ordinary words that they overlap."""

    words: Boxes
    cut: dict[int, object]
    """The shapes that lost something, by word."""
    overlaps: Overlaps
    """The batch's, measured on what is left."""

    @classmethod
    def of(cls, batch: Batch) -> "DontCare":
        words, pairs = batch.words, batch.outlines
        detected = words.ignore & (np.bincount(pairs.word, minlength=len(words)) > 0)
        regions, ordinary = np.flatnonzero(detected), np.flatnonzero(~words.ignore)
        in_regions, in_ordinary = touching(batch.truth.where(detected), batch.truth.where(~words.ignore))
        if not len(in_regions):
            return cls(words, {}, pairs)
        import shapely

        changed, target = np.unique(regions[in_regions], return_inverse=True)
        remains = shapes(words.take(changed))
        subtract(remains, target, shapes(words.take(ordinary[in_ordinary])))
        area, word_areas = pairs.area.copy(), pairs.word_areas.copy()
        word_areas[changed] = shapely.area(remains)
        again = np.isin(pairs.word, changed)
        detections = shapes(batch.detections.take(pairs.detection[again]))
        area[again] = shapely.area(
            shapely.intersection(remains[changed.searchsorted(pairs.word[again])], detections)
        )
        cut = dict(zip(changed.tolist(), remains, strict=True))
        return cls(words, cut, replace(pairs, area=area, word_areas=word_areas))

    def shapes(self, regions: Indices) -> Geometries:
        whole = shapes(self.words.take(regions))
        return np.array([self.cut.get(*region) for region in zip(regions.tolist(), whole, strict=True)])


def name_kinds(matches: Matches, matched: Flags) -> None:
    """A box with several partners gives its kind of match to them, unless they have several too."""
    pairs = matches.overlaps
    matches.matched[:] = matched
    word, detection = pairs.word[matched], pairs.detection[matched]
    split, merged = pairs.per_word(matched)[word] > 1, pairs.per_detection(matched)[detection] > 1
    plain = np.where(merged, Match.MANY_TO_ONE, Match.ONE_TO_ONE)
    matches.words.kinds[word] = np.where(split, Match.ONE_TO_MANY, plain)
    matches.detections.kinds[detection] = np.where(split & ~merged, Match.ONE_TO_MANY, plain)
