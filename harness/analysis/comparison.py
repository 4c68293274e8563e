"""Two runs on the images that they share: the paired difference, and where it comes from."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from harness import statistics
from harness.analysis.leaderboard.runs import SHORT, Images, Run, pooled_scores, shared_images
from harness.boxes import Floats
from harness.errors import InputError
from harness.reporting.tables import Table
from harness.statistics import Difference


@dataclass(frozen=True)
class Move:
    image: str
    effect: float
    """How the first run's score would change if it had the second's result on this image alone."""
    before: str
    after: str


@dataclass(frozen=True)
class Comparison:
    first: Run
    second: Run
    protocol: str
    images: Images

    @cached_property
    def rows(self) -> tuple[Floats, Floats]:
        return self.first.rows_on(self.protocol, self.images), self.second.rows_on(self.protocol, self.images)

    @cached_property
    def scores(self) -> list[dict[str, float]]:
        return [statistics.scores(rows) for rows in self.rows]

    @cached_property
    def differences(self) -> dict[str, Difference]:
        return statistics.paired_test(*self.rows)

    @property
    def metric(self) -> str:
        return self.first.metrics[0]

    @cached_property
    def moves(self) -> list[Move]:
        """The images whose credits changed, the largest effect first."""
        before, after = self.rows
        effects = effects_of(before, after, self.metric)
        changed = np.flatnonzero((np.abs(after - before) > 1e-9).reshape(len(before), -1).any(axis=1))
        return [
            Move(self.images[each][0], float(effects[each]), describe(before[each]), describe(after[each]))
            for each in changed[np.argsort(-np.abs(effects[changed]), kind="stable")]
        ]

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
        difference, name = self.differences[self.metric], SHORT[self.metric]
        if not difference.significant:
            return f"No measurable difference in {name}: {with_range(difference)} points."
        side = "better" if difference.value > 0 else "worse"
        return f"B is measurably {side} than A in {name}: {with_range(difference)} points."

    def notes(self) -> list[str]:
        notes, sides = [], (("A", self.first.record), ("B", self.second.record))
        common = len(set(self.first.record.ids) & set(self.second.record.ids))
        if relabelled := common - len(self.images):
            notes.append(f"{relabelled:,} of the images have other ground truth in B, and are left out.")
        for side, record in sides:
            if len(record.ids) > common:
                notes.append(f"Images left out: {len(record.ids) - common:,} that only {side} has.")
            if record.failures:
                notes.append(f"{side} failed on {len(record.failures):,} of its images.")
            notes += [f"{side} is contaminated: {note}." for note in record.dataset.contamination]
        return notes + self.first.data_notes

    def score_table(self) -> Table:
        rows = [
            [
                SHORT[name],
                *(f"{100 * scores[name]:.2f}" for scores in self.scores),
                with_range(self.differences[name]),
                f"{self.differences[name].p_value:.4f}",
            ]
            for name in self.first.metrics
        ]
        title = f"{self.first.dataset} under {self.protocol}, on {len(self.images):,} shared images"
        return Table(title, ["%", "A", "B", "B - A (95% interval)", "p"], rows, "lrrrr", self.notes())

    def change_table(self) -> Table:
        rows = [[key, *map(setting_text, pair)] for key, pair in self.changes.items()]
        return Table("Settings that differ", ["", "A", "B"], rows, "lll", [] if rows else ["None."])

    def move_table(self, title: str, moves: Sequence[Move], sides: Sequence[str] = "AB") -> Table:
        rows = [[move.image, f"{100 * move.effect:+.2f}", move.before, move.after] for move in moves]
        header = ["Image", f"Effect on {SHORT[self.metric]}", *sides]
        note = "R and P: credit earned / possible." if self.metric == "hmean" else "By image."
        return Table(title, header, rows, "lrll", [note if rows else "None."])

    def as_data(self, top: int) -> dict[str, Any]:
        return {
            "records": [str(run.path) for run in (self.first, self.second)],
            "protocol": self.protocol,
            "images": len(self.images),
            "scores": self.scores,
            "differences": {
                name: asdict(each) | {"significant": each.significant}
                for name, each in self.differences.items()
            },
            "changes": self.changes,
            "moved": [asdict(move) for move in self.moves[:top]],
            "notes": self.notes(),
        }


def compare(first: Run, second: Run, protocol: str | None = None) -> Comparison:
    """Without a protocol, the first that both runs were scored under."""
    labels = [first.protocol(protocol)] if protocol else list(first.rows)
    label = next((label for label in labels if label in second.rows), None)
    if label is None or first.rows[label].shape[1:] != second.rows[label].shape[1:]:
        raise InputError(
            f"{first.label} is scored under {', '.join(labels)} and {second.label} under "
            f"{', '.join(second.rows)}: score one again with `evaluate --detections RECORD --save NAME`"
        )
    if not (images := shared_images([first, second])):
        raise InputError(
            f"{first.label} on {first.dataset} and {second.label} on {second.dataset} "
            "share no image with equal ground truth"
        )
    return Comparison(first, second, label, images)


def effects_of(before: Floats, after: Floats, metric: str) -> Floats:
    """The pooled score's change as each image in turn takes its row from `after`."""
    totals = before.sum(axis=0, keepdims=True)
    return pooled_scores(totals + (after - before))[metric] - pooled_scores(totals)[metric]


def describe(row: Floats) -> str:
    """One image's credits or confusions."""
    if row.ndim == 2:
        return f"{np.trace(row):g} of {row.sum():g} right"
    return "R {:g}/{:g}, P {:g}/{:g}".format(*row.round(1))


def with_range(difference: Difference) -> str:
    return f"{100 * difference.value:+.2f} ({100 * difference.low:+.2f} to {100 * difference.high:+.2f})"


def _setup(run: Run) -> dict[str, Any]:
    detector = run.record.detector
    return {
        "detector": detector.name,
        **detector.settings,
        "weights digest": detector.weights_digest,
        "source digest": detector.source_digest,
        "training sets": detector.training_sets,
        **{f"{name} version": version for name, version in run.record.environment.versions.items()},
    }


def setting_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
