"""The result of an evaluation, for people, for scripts, and as a run record."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

from harness import records
from harness.errors import InputError
from harness.evaluation.submission import Submission
from harness.records import DetectorInfo, RunFacts, RunRecord
from harness.reporting import summary
from harness.reporting.tables import out_of, printable
from harness.scoring import Scoring
from harness.scoring.threshold_curves import Curves, threshold_curves


class Evaluation(Mapping[str, Scoring]):
    """A `Scoring` for each protocol. Printing it gives the command line's summary.

    >>> from harness import evaluate
    >>> result = evaluate([[[0, 0, 99, 19]]], [[[0, 0, 99, 19, 0.9], [0, 50, 99, 69, 0.2]]], "iou")
    >>> result["iou"].precision, result["iou"].pr_curve.best
    (0.5, OperatingPoint(min_confidence=0.9, precision=1.0, recall=1.0, hmean=1.0))
    """

    def __init__(
        self, submission: Submission, scorings: Mapping[str, Scoring], min_confidence: float | None = None
    ) -> None:
        self.submission, self.min_confidence = submission, min_confidence
        self._scorings = scorings

    def __getitem__(self, protocol: str) -> Scoring:
        return self._scorings[protocol]

    def __iter__(self) -> Iterator[str]:
        return iter(self._scorings)

    def __len__(self) -> int:
        return len(self._scorings)

    def __repr__(self) -> str:
        return self.summary()

    @property
    def warnings(self) -> list[str]:
        """Repairs, and images that are missing."""
        return self.submission.warnings

    @property
    def failures(self) -> dict[str, str]:
        """Of a run that is scored again: the cause, by image."""
        return self.submission.failures

    @property
    def heading(self) -> str:
        """What was read, in two lines."""
        submission, truth = self.submission, self.submission.truth
        title = f"{truth.label}: {out_of(len(submission.words), truth.expected)} images"
        if submission.caveats.synthetic:
            title += " (synthetic)"
        if submission.caveats.limited:
            title += " (limited)"
        words = int((~submission.words.boxes.ignore).sum())
        earlier = submission.earlier
        source = f"{earlier.detector.label}'s run record" if earlier else submission.found.layout
        read = f"Words: {words:,} ({truth.labels.layout}). "
        read += f"Detections: {len(submission.found.boxes.boxes):,} ({source})."
        return f"{printable(title)}\n{printable(read)}"

    @property
    def notes(self) -> list[str]:
        """What must be said beside the scores."""
        caveats, images = self.submission.caveats, len(self.submission.words)
        notes = summary.caveats(caveats.contamination, caveats.partly_labelled)
        if self.min_confidence is not None:
            kept, found = len(self._any.detections.kinds), len(self.submission.found.boxes.boxes)
            notes.append(
                f"{kept:,} of {found:,} detections reach the minimum confidence, {self.min_confidence}."
            )
        if self.failures:
            notes.append(f"{len(self.failures)} of {images} images failed; their words count as missed.")
        return notes

    def summary(self, explain: bool = False, slices: Sequence[str] = (), pr_curve: bool = False) -> str:
        """`explain` adds the causes of lost points, and `slices` a table for each of these keys."""
        blocks = summary.format_scores(self, explain, slices, pr_curve), "\n".join(map(printable, self.notes))
        return "\n\n".join(filter(None, blocks))

    def metrics(self, best: bool = False) -> dict[str, float]:
        """Flat, for a logger: `{"iou/hmean": 0.81, ...}`.

        `best` adds the highest F over all minimum confidences, and that confidence. It is chosen on these
        images, so it is for tuning, not for reporting.
        """
        flat = {f"{name}/{key}": value for name in self for key, value in self[name].scores.items()}
        for name, scoring in self.items():
            if best and (curve := scoring.pr_curve):
                flat[f"{name}/best_hmean"] = curve.best.hmean
                flat[f"{name}/best_min_confidence"] = curve.best.min_confidence
        return flat

    def curves(self) -> Curves:
        """Wolf's curves, over the thresholds for cover and fill."""
        return threshold_curves(self._any.words.boxes, self._any.detections.boxes)

    def as_data(self, slices: Sequence[str] = (), pr_curve: bool = False) -> dict[str, Any]:
        """What `--json` prints."""
        submission = self.submission
        return {
            "images": len(submission.words),
            "expected": submission.truth.expected,
            "failed": len(self.failures),
            "seconds_per_image": submission.earlier and submission.earlier.seconds_per_image,
            "min_confidence": self.min_confidence,
            "layouts": {"gt": submission.truth.labels.layout, "detections": submission.found.layout},
            "warnings": self.warnings,
            **{key: value for key, value in asdict(submission.caveats).items() if value},
            "scores": summary.scores_as_data(self, slices, pr_curve),
        }

    def record(
        self,
        name: str,
        *,
        author: str | None = None,
        seconds_per_image: float | None = None,
        hardware: str | None = None,
        command: Sequence[str] | None = None,
    ) -> RunRecord:
        """A run record, not yet saved. A run that is scored again keeps its settings, times and failures.

        `seconds_per_image` is a time that you measured yourself, on `hardware`.
        """
        truth = self.submission.truth.recognised()
        submission = replace(self.submission, truth=truth)
        facts = self._facts(seconds_per_image, hardware)
        facts["author"] = author or facts.get("author")
        if command and not submission.earlier:
            facts["command"] = list(command)
        dataset = records.DatasetInfo(
            name=truth.name,
            split=truth.dataset.split if truth.dataset else None,
            present=submission.earlier.dataset.present if submission.earlier else len(submission.words),
            expected=truth.expected,
            **asdict(submission.caveats),
        )
        return records.detection_record(self._detector(name), dataset, submission.found.boxes, self, **facts)

    def save(
        self,
        name: str,
        results: str | PathLike[str] = "results",
        *,
        author: str | None = None,
        seconds_per_image: float | None = None,
        hardware: str | None = None,
        command: Sequence[str] | None = None,
    ) -> Path:
        """Writes `record` to the results folder, where boards, comparisons and gates find it."""
        record = self.record(
            name, author=author, seconds_per_image=seconds_per_image, hardware=hardware, command=command
        )
        return records.save(record, Path(results))

    @property
    def _any(self) -> Scoring:
        return next(iter(self.values()))

    def _detector(self, name: str) -> DetectorInfo:
        if not name.strip():
            raise InputError("a record needs a name for the detector")
        earlier = self.submission.earlier
        detector = earlier.detector if earlier else records.DetectorInfo(name=name)
        changes: dict[str, Any] = {"min_confidence": self.min_confidence}
        if name != detector.label:
            changes |= {"name": name, "variant": None, "base": None, "overrides": {}}
        if detector.min_confidence != self.min_confidence:
            changes["tuning"] = None  # This is no longer the operating point that was chosen.
        return detector.model_copy(update=changes)

    def _facts(self, seconds_per_image: float | None, hardware: str | None) -> RunFacts:
        earlier = self.submission.earlier
        facts = records.facts_of(earlier) if earlier else {"environment": records.current_environment()}
        facts.update({"key": None, "command": None, "failures": self.failures})
        if seconds_per_image is None:
            if hardware:
                raise InputError("the hardware goes with a time: give the seconds per image too")
            return facts
        if not (math.isfinite(seconds_per_image) and seconds_per_image > 0):
            raise InputError(f"the seconds per image must be above 0, not {seconds_per_image}")
        return {
            "author": facts.get("author"),
            "failures": self.failures,
            "environment": records.Environment(processor=hardware or ""),
            "seconds_per_image": seconds_per_image,
            "time_is_stated": True,
        }
