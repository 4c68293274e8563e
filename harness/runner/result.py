"""A finished run, as people and scripts see it."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.records import RunRecord
from harness.reporting import summary
from harness.reporting.tables import out_of, printable
from harness.scoring import Scoring
from harness.statistics import CLASSIFICATION

_FAILURES_SHOWN = 5


@dataclass(frozen=True)
class RunResult:
    record: RunRecord
    path: Path | None
    """Where the record was saved."""
    scorings: Mapping[str, Scoring] = field(default_factory=dict)
    """Every match, by protocol; empty for a classification task."""
    slices: Sequence[str] = ()
    """Those that the summary and the data show."""
    skipped: bool = False
    """A sweep found it finished."""
    is_candidate: bool = False
    """A sweep made it only to choose settings."""

    def as_data(self, pr_curve: bool = False) -> dict[str, Any]:
        """What `--json` prints."""
        record = self.record
        tuning = record.detector.tuning
        return {
            "record": str(self.path) if self.path else None,
            "detector": record.detector.label,
            "dataset": record.dataset.model_dump(),
            "images": len(record.ids),
            "expected": record.dataset.expected,
            "failed": len(record.failures),
            "failures": record.failures,
            "seconds_per_image": record.seconds_per_image,
            "median_seconds": record.seconds_at(50),
            "p95_seconds": record.seconds_at(95),
            "cpu_seconds_per_image": record.cpu_seconds_per_image,
            "load_seconds": record.load_seconds,
            "device": record.environment.device,
            "batch_size": record.environment.batch_size,
            "min_confidence": record.detector.min_confidence,
            "tuning": tuning.model_dump() if tuning else None,
            "scores": self._scores(pr_curve),
        }

    def summary(self, explain: bool = False, pr_curve: bool = False) -> str:
        """What `run` prints."""
        record = self.record
        heading = f"{printable(self._title())}\n{printable(self._times())}"
        if classified := record.classification:
            scores = summary.format_confusions(classified.protocol, classified.classes, classified.confusions)
        else:
            scores = summary.format_scores(self.scorings, explain, self.slices, pr_curve)
        notes = summary.caveats(record.dataset.contamination, record.dataset.partly_labelled)
        notes += self._failures()
        if self.path:
            notes.append(f"Record: {self.path}")
        return "\n\n".join(filter(None, [heading, scores, "\n".join(map(printable, notes))]))

    def line(self) -> str:
        """For a sweep: each protocol's F, or accuracy."""
        record = self.record
        figures = []
        for name, scores in self._scores().items():
            metrics = CLASSIFICATION if record.classification else self.scorings[name].rules.metrics
            figures.append(f"{name} {metrics.headline.short} {100 * scores[metrics.headline.name]:.2f}")
        marks = []
        if self.is_candidate:
            marks.append("candidate")
        if tuning := record.detector.tuning:
            chosen = " ".join(f"{key}={json.dumps(value)}" for key, value in tuning.chosen.items())
            marks.append(f"tuned on {tuning.dataset}: {chosen}")
        if self.skipped:
            marks.append("finished earlier")
        if record.dataset.contamination:
            marks.append("contaminated")
        if record.failures:
            marks.append(f"{len(record.failures)} failed")
        return printable(
            " ".join([f"{self._title()};", ", ".join(figures), *(f"[{mark}]" for mark in marks)])
        )

    def _scores(self, pr_curve: bool = False) -> dict[str, dict[str, Any]]:
        if classified := self.record.classification:
            return summary.confusions_as_data(classified.protocol, classified.confusions)
        return summary.scores_as_data(self.scorings, self.slices, pr_curve)

    def _title(self) -> str:
        record, dataset = self.record, self.record.dataset
        name = f"{dataset.label} (synthetic)" if dataset.synthetic else dataset.label
        title = f"{record.detector.label} on {name}: {out_of(len(record.ids), dataset.expected)} images"
        return f"{title} (limited)" if dataset.limited else title

    def _times(self) -> str:
        record, environment = self.record, self.record.environment
        workers = "1 worker" if environment.workers == 1 else f"{environment.workers} workers"
        place = f"{workers} on {environment.device}" if environment.device else workers
        parts = [f"{record.seconds_per_image:.3f} s per image with {place}"]
        if (median := record.seconds_at(50)) is not None:
            parts.append(
                f"in a worker, median {median:.3f} s and 95th percentile {record.seconds_at(95):.3f} s"
            )
        parts.append(f"loading {record.load_seconds:.2f} s")
        return "; ".join(parts)

    def _failures(self) -> list[str]:
        failures = list(self.record.failures.items())
        if not failures:
            return []
        effect = "they are left out" if self.record.classification else "their words count as missed"
        lines = [f"{len(failures)} of {len(self.record.ids)} images failed; {effect}:"]
        lines += [f"  {image_id}: {cause}" for image_id, cause in failures[:_FAILURES_SHOWN]]
        if len(failures) > _FAILURES_SHOWN:
            lines.append("  (the rest are in the record)")
        return lines
