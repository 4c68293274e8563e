"""What `evaluate` scores: result files or a run record, against a data set or label files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.boxes import BoxesByImage
from harness.errors import InputError
from harness.formats import ParsedBoxes, match_names, read_boxes, read_detections
from harness.protocols import Scoring, default_protocols, score
from harness.protocols.matches import Thresholds
from harness.reporting import summary
from harness.reporting.tables import out_of, printable
from harness.support import limits

if TYPE_CHECKING:
    from harness.data import Dataset
    from harness.records import RunRecord


@dataclass(frozen=True)
class Truth:
    labels: ParsedBoxes
    name: str
    expected: int
    """The images in a complete copy."""
    dataset: Dataset | None = None

    @classmethod
    def of_files(cls, path: Path, format: str | None = None) -> Truth:
        labels = read_boxes(path, "truth", format)
        return cls(labels, path.expanduser().resolve().name, len(labels.boxes))

    @classmethod
    def of_dataset(cls, name: str, split: str | None = None, record: RunRecord | None = None) -> Truth:
        """Without a split, that of the record which is to be re-scored, if it ran on this data set."""
        from harness.data import load_dataset

        if record and record.dataset.name in (name, Path(name).resolve().name):
            split = split or record.dataset.split
        dataset = load_dataset(name, split)
        return cls(dataset.labels, dataset.name, dataset.expected, dataset)


def record_at(path: Path, format: str | None = None) -> RunRecord | None:
    """The run record that `path` holds, if that is what it holds."""
    path = path.expanduser()
    if format != "record":
        if path.suffix.lower() != ".json" or not path.is_file():
            return None
        limits.check_size(str(path), path.stat().st_size, limits.MAX_FILE_BYTES)
        if b'"truth_digests"' not in path.read_bytes():
            return None
    from harness import records  # Brings in pydantic, which result files don't need.

    record = records.load(path)
    if record.found is None:
        raise InputError(f"{path}: this run classified {record.dataset.label}; it has no detections to score")
    return record


@dataclass(frozen=True)
class Submission:
    """Detections under the ground truth's image names."""

    truth: Truth
    found: ParsedBoxes
    earlier: RunRecord | None = None
    """The run that they came from."""

    @classmethod
    def of_files(cls, path: Path, truth: Truth, format: str | None = None) -> Submission:
        return cls(truth, read_detections(path, truth.labels, format))

    @classmethod
    def of_record(cls, record: RunRecord, truth: Truth) -> Submission:
        words = truth.labels.boxes
        ids = match_names(record.ids, words.ids, f"the record of {record.dataset.label}")
        changed = sum(
            words[name].digest() != old for name, old in zip(ids, record.truth_digests, strict=True)
        )
        warning = (
            f"the ground truth of {changed} of {len(ids)} images differs from that of "
            f"{record.dataset.label}, on which this run was scored"
        )
        found = ParsedBoxes(replace(record.detections(), ids=ids), "run record", [warning] if changed else [])
        return cls(truth, found, record)

    @cached_property
    def words(self) -> BoxesByImage:
        """Files answer for every labelled image; a run only for those that it was given."""
        words = self.truth.labels.boxes
        return words.select(self.found.boxes.ids) if self.earlier else words

    @property
    def warnings(self) -> list[str]:
        return [*self.truth.labels.warnings, *self.found.warnings]

    @property
    def failures(self) -> dict[str, str]:
        if not self.earlier:
            return {}
        renamed = dict(zip(self.earlier.ids, self.found.boxes.ids, strict=True))
        return {renamed[name]: cause for name, cause in self.earlier.failures.items()}

    @cached_property
    def caveats(self) -> dict[str, Any]:
        """What is known against these scores, under the names that a record has for it."""
        known = self.earlier.dataset.model_dump() if self.earlier else {}
        if dataset := self.truth.dataset:
            from harness.data import contamination

            trained_on = self.earlier.detector.training_sets if self.earlier else ()
            known["contamination"] = contamination(trained_on, dataset.card, dataset.split)
            known["synthetic"] = dataset.card.synthetic
            known["partly_labelled"] = dataset.card.precision_is_lower_bound
        keys = "synthetic", "limited", "partly_labelled", "contamination"
        return {key: known[key] for key in keys if known.get(key)}

    def score(self, protocols: Sequence[str], thresholds: Thresholds | None) -> dict[str, Scoring]:
        """Unless protocols are named, a record is scored again under its own, with their thresholds."""
        changes = dict(thresholds or {})
        if self.earlier and not protocols:
            protocols = list(self.earlier.scores)
            for name, scores in self.earlier.scores.items():
                for key in scores.thresholds.keys() - changes.keys():
                    changes.setdefault(f"{name}.{key}", scores.thresholds[key])
        first = self.truth.dataset.card.protocol if self.truth.dataset else None
        return score(self.words, self.found.boxes, protocols or default_protocols(self.words, first), changes)

    def heading(self) -> str:
        images, expected, dataset = len(self.words), self.truth.expected, self.truth.dataset
        name = f"{dataset.name}:{dataset.split}" if dataset else self.truth.name
        marks = "".join(f" ({mark})" for mark in ("synthetic", "limited") if mark in self.caveats)
        words = int((~self.words.boxes.ignore).sum())
        source = f"{self.earlier.detector.label}'s run record" if self.earlier else self.found.layout
        read = f"Words: {words:,} ({self.truth.labels.layout})."
        found = f"Detections: {len(self.found.boxes.boxes):,} ({printable(source)})."
        return f"{printable(name)}: {out_of(images, expected)} images{marks}\n{read} {found}"

    def notes(self) -> list[str]:
        notes = summary.caveats(self.caveats.get("contamination", ()), "partly_labelled" in self.caveats)
        if self.failures:
            notes.append(
                f"{len(self.failures)} of {len(self.words)} images failed; their words count as missed."
            )
        return notes

    def as_data(self) -> dict[str, Any]:
        return {
            "images": len(self.words),
            "expected": self.truth.expected,
            "failed": len(self.failures),
            "seconds_per_image": self.earlier and self.earlier.seconds_per_image,
            "layouts": {"gt": self.truth.labels.layout, "detections": self.found.layout},
            "warnings": self.warnings,
            **self.caveats,
        }

    def save(self, name: str, scorings: Mapping[str, Scoring], folder: Path) -> Path:
        """A run that is scored again keeps its settings, training sets, times and failures."""
        from harness import records

        words, earlier, dataset = self.words, self.earlier, self.truth.dataset
        detector = earlier.detector if earlier else records.DetectorInfo(name=name)
        if name != detector.label:
            detector = detector.model_copy(
                update={"name": name, "variant": None, "base": None, "overrides": {}}
            )
        record = records.RunRecord(
            detector=detector,
            dataset=records.DatasetInfo(
                name=self.truth.name,
                split=dataset.split if dataset else None,
                present=earlier.dataset.present if earlier else len(words),
                expected=self.truth.expected,
                **self.caveats,
            ),
            environment=earlier.environment if earlier else records.current_environment(),
            seconds_per_image=earlier.seconds_per_image if earlier else None,
            seconds=earlier.seconds if earlier else None,
            failures=self.failures,
            scores={protocol: records.Scores.of(scoring) for protocol, scoring in scorings.items()},
            ids=list(words),
            truth_digests=[boxes.digest() for boxes in words.values()],
            found=records.StoredDetections.of(self.found.boxes.select(words.ids)),
        )
        return records.save(record, folder)
