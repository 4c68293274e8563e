"""Two runs on the images that they share: the paired difference, and where it comes from.

Swapping the runs mirrors every figure exactly.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from harness import statistics
from harness.analysis.leaderboard.ranking import grouping_advice
from harness.analysis.leaderboard.runs import Images, Run, headline_first, shared_images
from harness.analysis.parts import Part, slices_of, whole
from harness.boxes import Floats
from harness.errors import InputError
from harness.reporting.cells import setting_text, with_range
from harness.reporting.tables import Table
from harness.statistics import Difference, Metrics

_UNCHANGED = 1e-9
_FIGURES = ("A", "B", "B - A (95% interval)", "p")


@dataclass(frozen=True)
class Move:
    image: str
    effect: float
    """Its part in the difference: what B's result on it would add to A's score, or A's take from B's."""
    before: str
    after: str


@dataclass(frozen=True)
class Contrast:
    """One part of a data set under two runs."""

    first: Part
    second: Part

    @cached_property
    def scores(self) -> list[dict[str, float]]:
        return [self.first.scores, self.second.scores]

    @cached_property
    def _occupied(self) -> list[int]:
        """An image with nothing in a slice is no evidence about it."""
        rows = np.stack([self.first.rows, self.second.rows], axis=1).reshape(len(self.first.rows), -1)
        return np.flatnonzero(rows.any(axis=1) | (self.first.slice is None)).tolist()

    @cached_property
    def differences(self) -> dict[str, Difference]:
        before, after = self.first.rows[self._occupied], self.second.rows[self._occupied]
        return statistics.paired_test(before, after, metrics=self.first.metrics)

    @property
    def difference(self) -> Difference:
        return self.differences[self.first.metrics.headline.name]

    @cached_property
    def moves(self) -> list[Move]:
        """The images whose credits changed, the largest effect first."""
        before, after, metrics = self.first.rows, self.second.rows, self.first.metrics
        effects = (effects_of(before, after, metrics) - effects_of(after, before, metrics)) / 2
        changed = (np.abs(after - before) > _UNCHANGED).reshape(len(before), -1).any(axis=1)
        moves = [
            Move(
                self.first.ids[n], float(effects[n]), metrics.row_text(before[n]), metrics.row_text(after[n])
            )
            for n in np.flatnonzero(changed).tolist()
        ]
        return sorted(moves, key=lambda move: (-round(abs(move.effect), 12), move.image))

    def move_table(self, title: str, moves: Sequence[Move], sides: Sequence[str] = "AB") -> Table:
        rows = [[move.image, f"{100 * move.effect:+.2f}", move.before, move.after] for move in moves]
        header = ["Image", f"Effect on {self.first.metrics.headline.short}", *sides]
        note = "Each image's credit, out of what was possible." if rows else "None."
        return Table(title, header, rows, "lrll", [note], [move.image for move in moves])

    def as_data(self) -> dict[str, Any]:
        differences = {
            name: asdict(each) | {"significant": each.significant, "caveat": each.caveat}
            for name, each in self.differences.items()
        }
        return {"scores": self.scores, "differences": differences}


@dataclass(frozen=True)
class Comparison:
    first: Run
    second: Run
    protocol: str
    images: Images

    @cached_property
    def overall(self) -> Contrast:
        return Contrast(*(whole(run, self.protocol, self.images) for run in (self.first, self.second)))

    @property
    def scores(self) -> list[dict[str, float]]:
        return self.overall.scores

    @property
    def differences(self) -> dict[str, Difference]:
        return self.overall.differences

    @property
    def metric(self) -> str:
        return self.first.metric_set.headline.name

    @property
    def moves(self) -> list[Move]:
        return self.overall.moves

    @property
    def slice_groups(self) -> list[str]:
        """What both runs can be sliced by."""
        first, second = (run.scores(self.protocol) for run in (self.first, self.second))
        return sorted(set(first.slice_keys) & set(second.slice_keys)) if first and second else []

    def slices(self, key: str) -> dict[str, Contrast]:
        """Those that hold any word."""
        first, second = (slices_of(run, self.protocol, self.images, key) for run in (self.first, self.second))
        if first.keys() != second.keys() or any(
            not np.allclose(first[label].rows[:, 1], second[label].rows[:, 1]) for label in first
        ):
            raise InputError(
                f"the labels' {key} changed between the runs, so their slices hold different words: "
                "score the older again with `evaluate --detections RECORD --save NAME`"
            )
        return {label: Contrast(first[label], second[label]) for label in first}

    @cached_property
    def changes(self) -> dict[str, tuple[Any, Any]]:
        """What differs in how the runs were made."""
        first, second = _setup(self.first), _setup(self.second)
        # Of two unrelated detectors, every setting that only one has would be listed.
        related = first["detector"] == second["detector"]
        pairs = {key: (first.get(key), second.get(key)) for key in first | second}
        return {
            key: pair for key, pair in pairs.items() if pair[0] != pair[1] and (related or None not in pair)
        }

    def verdict(self) -> str:
        difference, name = self.overall.difference, self.first.metric_set.headline.short
        if difference.significant:
            side = "better" if difference.value > 0 else "worse"
            return f"B is measurably {side} than A in {name}: {with_range(difference)} points."
        caveat = f"; {difference.caveat}" if difference.caveat else ""
        return f"No measurable difference in {name}: {with_range(difference)} points{caveat}."

    def notes(self) -> list[str]:
        notes = []
        common = len(set(self.first.record.ids) & set(self.second.record.ids))
        if relabelled := common - len(self.images):
            notes.append(
                f"{relabelled:,} of the images have other ground truth in each run, and are left out."
            )
        for side, record in ("A", self.first.record), ("B", self.second.record):
            if len(record.ids) > common:
                notes.append(f"Images left out: {len(record.ids) - common:,} that only {side} has.")
            if record.failures:
                notes.append(f"{side} failed on {len(record.failures):,} of its images.")
            notes += [f"{side} is contaminated: {note}." for note in record.dataset.contamination]
        notes += grouping_advice([self.first, self.second], self.protocol)
        return notes + list(dict.fromkeys(self.first.data_notes + self.second.data_notes))

    def score_table(self) -> Table:
        rows, caveats = [], []
        for name, heading in headline_first(self.first.metric_set).items():
            rows.append([heading, *_figures(self.overall, name)])
            if name != self.metric and (caveat := self.differences[name].caveat):
                caveats.append(f"{heading} does not differ measurably: {caveat}.")
        title = f"{self.first.dataset} under {self.protocol}, on {len(self.images):,} shared images"
        return Table(title, ["%", *_FIGURES], rows, "lrrrr", caveats + self.notes())

    def slice_table(self, key: str) -> Table:
        rows, notes = [], []
        for label, contrast in self.slices(key).items():
            headline, difference = contrast.first.metrics.headline, contrast.difference
            outcome = ""
            if difference.significant:
                outcome = "B is better" if difference.value > 0 else "B is worse"
            images = f"{contrast.first.images_with_words:,}"
            rows.append([label, images, headline.short, *_figures(contrast, headline.name), outcome])
            if difference.caveat:
                notes.append(f"{label} does not differ measurably: {difference.caveat}.")
        notes.append("Each slice is tested alone, so one in twenty will differ by chance.")
        header = ["Slice", "Images", "%", *_FIGURES, "Measurably"]
        return Table(f"By {key}", header, rows, "lrlrrrrl", notes).without_empty_columns()

    def change_table(self) -> Table:
        rows = [[key, *map(setting_text, pair)] for key, pair in self.changes.items()]
        return Table("Settings that differ", ["", "A", "B"], rows, "lll", [] if rows else ["None."])

    def move_table(self, title: str, moves: Sequence[Move], sides: Sequence[str] = "AB") -> Table:
        return self.overall.move_table(title, moves, sides)

    def as_data(self, top: int, slice_keys: Sequence[str] = ()) -> dict[str, Any]:
        return {
            "records": [str(run.path) for run in (self.first, self.second)],
            "protocol": self.protocol,
            "images": len(self.images),
            **self.overall.as_data(),
            "verdict": self.verdict(),
            "slices": {
                key: {label: each.as_data() for label, each in self.slices(key).items()} for key in slice_keys
            },
            "changes": self.changes,
            "moved": [asdict(move) for move in self.moves[:top]],
            "notes": self.notes(),
        }


def compare(first: Run, second: Run, protocol: str | None = None) -> Comparison:
    """Without a protocol, the one that comes earliest in both runs."""
    common = [first.protocol(protocol)] if protocol else list(first.rows)
    common = [label for label in common if label in second.rows]
    if not common or _classes(first) != _classes(second):
        raise InputError(
            f"{first.label} is scored under {', '.join(first.rows)} and {second.label} under "
            f"{', '.join(second.rows)}: score one again with `evaluate --detections RECORD --save NAME`"
        )
    if not (images := shared_images([first, second])):
        raise InputError(
            f"{first.label} on {first.dataset} and {second.label} on {second.dataset} "
            "share no image with equal ground truth"
        )
    orders = list(first.rows), list(second.rows)
    chosen = min(common, key=lambda label: (sum(order.index(label) for order in orders), label))
    # Sorted, because the order of a sum changes its last digit.
    return Comparison(
        first, second, chosen, images if first.images == second.images else tuple(sorted(images))
    )


def effects_of(before: Floats, after: Floats, metrics: Metrics) -> Floats:
    """The change in the pooled headline score as each image in turn takes its row from `after`."""
    totals, score = before.sum(axis=0, keepdims=True), metrics.headline.of_totals
    return score(totals + (after - before)) - score(totals)


def _figures(contrast: Contrast, metric: str) -> list[str]:
    difference = contrast.differences[metric]
    scores = [f"{100 * side[metric]:.2f}" for side in contrast.scores]
    return [*scores, with_range(difference), f"{difference.p_value:.4f}"]


def _classes(run: Run) -> list[str]:
    return run.record.classification.classes if run.record.classification else []


def _setup(run: Run) -> dict[str, Any]:
    detector, environment = run.record.detector, run.record.environment
    return {
        "detector": detector.name,
        **detector.settings,
        "settings were": run.settings_origin or None,
        "minimum confidence": "none" if detector.min_confidence is None else detector.min_confidence,
        "weights digest": detector.weights_digest,
        "source digest": detector.source_digest,
        "training sets": detector.training_sets,
        "device": environment.device,
        **{f"{name} version": version for name, version in environment.versions.items()},
    }
