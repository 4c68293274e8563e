"""A finished run, as people and scripts see it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.protocols import Scoring
from harness.records import RunRecord
from harness.reporting import summary
from harness.reporting.tables import out_of, printable

_FAILURES_SHOWN = 5


@dataclass(frozen=True)
class RunResult:
    record: RunRecord
    path: Path | None
    scorings: Mapping[str, Scoring] = field(default_factory=dict)
    """Every match, by protocol; empty for a classification task, or a run that was skipped."""
    skipped: bool = False

    def as_data(self) -> dict[str, Any]:
        record = self.record
        return {
            "record": self.path and str(self.path),
            "detector": record.detector.label,
            "dataset": record.dataset.model_dump(),
            "images": len(record.ids),
            "expected": record.dataset.expected,
            "failed": len(record.failures),
            "failures": record.failures,
            "seconds_per_image": record.seconds_per_image,
            "scores": self._scores(),
        }

    def _scores(self) -> dict[str, dict[str, Any]]:
        if verdict := self.record.classification:
            return summary.confusions_as_data(verdict.protocol, verdict.confusions)
        stored = self.record.scores.items()
        return summary.scores_as_data(self.scorings) or {
            name: scores.model_dump(exclude={"flat_credits"}, exclude_none=True) for name, scores in stored
        }

    def summary(self, explain: bool = False) -> str:
        record = self.record
        heading = f"{record.detector.label} on {self._data()}, {record.seconds_per_image:.3f} s an image"
        if verdict := record.classification:
            scores = summary.format_confusions(verdict.protocol, verdict.classes, verdict.confusions)
        else:
            scores = summary.format_scores(self.scorings, explain)
        notes = summary.caveats(record.dataset.contamination, record.dataset.partly_labelled)
        notes += self._failures()
        if self.path:
            notes.append(f"Record: {self.path}")
        return "\n\n".join(filter(None, [printable(heading), scores, "\n".join(map(printable, notes))]))

    def line(self) -> str:
        """For a sweep: each protocol's F, or accuracy."""
        record = self.record
        shown, key = ("accuracy", "accuracy") if record.classification else ("F", "hmean")
        figures = ", ".join(f"{name} {shown} {100 * own[key]:.2f}" for name, own in self._scores().items())
        marks = {
            "finished earlier": self.skipped,
            "contaminated": record.dataset.contamination,
            f"{len(record.failures)} failed": record.failures,
        }
        notes = "".join(f" [{mark}]" for mark, applies in marks.items() if applies)
        return printable(f"{record.detector.label} on {self._data()}; {figures}{notes}")

    def _data(self) -> str:
        dataset = self.record.dataset
        count = out_of(len(self.record.ids), dataset.expected)
        kinds = " (synthetic)" * dataset.synthetic
        return f"{dataset.label}{kinds}: {count} images{' (limited)' * dataset.limited}"

    def _failures(self) -> list[str]:
        failures = list(self.record.failures.items())
        if not failures:
            return []
        effect = "they are left out" if self.record.classification else "their words count as missed"
        lines = [f"{len(failures)} of {len(self.record.ids)} images failed; {effect}:"]
        lines += [f"  {image_id}: {cause}" for image_id, cause in failures[:_FAILURES_SHOWN]]
        return lines + ["  (the rest are in the record)"] * (len(failures) > _FAILURES_SHOWN)
