"""Splits and merges, as DetEval and its descendants find them: one whole box against several parts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from operator import add

import numpy as np

from harness.boxes import Flags, Floats, Indices
from harness.protocols.matches import Match, Matches

GROUP_CREDIT = 0.8
_SUM_SLACK = 0.01
"""Wider than anything that rounding or single precision can do to a sum of ratios."""


@dataclass(frozen=True)
class GroupPass:
    """A pass over the words (for splits) or over the detections (for merges). Arrays are per pair."""

    kind: Match
    """`ONE_TO_MANY` or `MANY_TO_ONE`."""
    eligible: Flags
    shares: Floats
    """The part of the whole that the pair accounts for."""
    needed: float | np.floating
    credit: float
    lone_credit: float = 1.0
    """For a group of one part."""
    may_stand_alone: Flags | None = None
    rounded_sums: bool = False

    def apply(self, matches: Matches) -> None:
        wholes, parts = matches.overlaps.word, matches.overlaps.detection
        if self.kind is Match.MANY_TO_ONE:
            wholes, parts = parts, wholes
        groups = list(self._groups(wholes, parts, self.eligible & matches.free()))
        lone = [group[0] for group in groups if len(group) == 1]
        several = [pair for group in groups if len(group) > 1 for pair in group]
        matches.award(lone, Match.ONE_TO_ONE if self.lone_credit == 1 else self.kind, self.lone_credit)
        matches.award(several, self.kind, self.credit)

    def _groups(self, wholes: Indices, parts: Indices, chosen: Flags) -> Iterator[list[int]]:
        """The pairs of each whole, in order, whose still unused parts add up to enough of it."""
        at_most = np.bincount(wholes, self.shares * chosen)[wholes]
        hopeful = np.flatnonzero(chosen & (at_most + _SUM_SLACK >= self.needed))
        hopeful = hopeful[wholes[hopeful].argsort(kind="stable")]
        whole_of = dict(zip(hopeful.tolist(), wholes[hopeful].tolist(), strict=True))
        part_of = dict(zip(hopeful.tolist(), parts[hopeful].tolist(), strict=True))
        used: set[int] = set()
        for _, offered in groupby(whole_of, whole_of.get):
            group = [pair for pair in offered if part_of[pair] not in used]
            if group and self._suffices(group):
                used.update(part_of[pair] for pair in group)
                yield group

    def _suffices(self, group: list[int]) -> bool:
        if len(group) == 1 and self.may_stand_alone is not None and not self.may_stand_alone[group[0]]:
            return False
        # Left to right: `sum` is too accurate to agree with the reference programs.
        total = reduce(add, [self.shares[pair] for pair in group])
        if self.rounded_sums:
            total = round(total * 10_000) / 10_000
        return bool(total >= self.needed)
