"""What is scored: results from files, arrays or a run record, lined up with their ground truth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from harness.boxes import BoxesByImage
from harness.errors import InputError
from harness.evaluation.truth import Truth
from harness.evaluation.types import ManyImages
from harness.formats import ParsedBoxes, ReadOptions, match_names, read_arrays, read_detections
from harness.formats.arrays import by_name
from harness.formats.names import ids_of_images
from harness.protocols import Thresholds, default_protocols
from harness.records import RunRecord
from harness.scoring import Scoring, Tags, score


@dataclass(frozen=True)
class Submission:
    """Detections under the ground truth's image names."""

    truth: Truth
    found: ParsedBoxes
    earlier: RunRecord | None = None
    """The run that they came from."""

    @classmethod
    def of_files(cls, path: Path, truth: Truth, options: ReadOptions) -> Submission:
        return cls(truth, read_detections(path, truth.labels, options))

    @classmethod
    def of_arrays(cls, images: ManyImages, truth: Truth, options: ReadOptions) -> Submission:
        expected = truth.labels.boxes
        entries = by_name(images, "detections", expected.ids)
        if any(name not in expected for name in entries):
            names = match_names(ids_of_images(entries), expected.ids, "detections")
            entries = dict(zip(names, entries.values(), strict=True))
        found = read_arrays(entries, "detections", options, truth.labels)
        if missing := len(expected) - len(found.boxes):
            warning = (
                f"{missing} of {len(expected)} images are not among the detections; "
                "their words count as missed"
            )
            found = replace(found, warnings=[*found.warnings, warning])
        return cls(truth, found)

    @classmethod
    def of_record(cls, record: RunRecord, truth: Truth) -> Submission:
        if record.found is None:
            raise InputError(f"this run classified {record.dataset.label}; it has no detections to score")
        words = truth.labels.boxes
        ids = match_names(record.ids, words.ids, f"the record of {record.dataset.label}")
        changed = sum(
            words[name].digest() != old for name, old in zip(ids, record.truth_digests, strict=True)
        )
        warning = (
            f"the ground truth of {changed} of {len(ids)} images differs from that of "
            f"{record.dataset.label}, on which this run was scored"
        )
        boxes = replace(record.all_detections(), ids=ids)
        return cls(truth, ParsedBoxes(boxes, "run record", [warning] if changed else []), record)

    @cached_property
    def words(self) -> BoxesByImage:
        """Files answer for every labelled image; a run only for those that it was given."""
        words = self.truth.labels.boxes
        return words.select(self.found.boxes.ids) if self.earlier else words

    @property
    def warnings(self) -> list[str]:
        return [*self.truth.labels.warnings, *self.found.warnings]

    @cached_property
    def failures(self) -> dict[str, str]:
        if not self.earlier:
            return {}
        renamed = dict(zip(self.earlier.ids, self.found.boxes.ids, strict=True))
        return {renamed[name]: cause for name, cause in self.earlier.failures.items()}

    @cached_property
    def caveats(self) -> Caveats:
        known = Caveats()
        if self.earlier:
            before = self.earlier.dataset
            known = Caveats(before.synthetic, before.limited, before.partly_labelled, before.contamination)
        if dataset := self.truth.dataset:
            from harness.data import contamination

            trained_on = self.earlier.detector.training_sets if self.earlier else ()
            overlaps = contamination(trained_on, dataset.card, dataset.split)
            known = Caveats(
                dataset.card.synthetic, known.limited, dataset.card.precision_is_lower_bound, overlaps
            )
        return known

    def score(
        self,
        protocols: Sequence[str] = (),
        thresholds: Thresholds | None = None,
        min_confidence: float | None = None,
        tags: Tags | None = None,
    ) -> dict[str, Scoring]:
        """Unless protocols are named, a record is scored again under its own, with their thresholds."""
        changes = dict(thresholds or {})
        if self.earlier and not protocols:
            protocols = list(self.earlier.scores)
            for name, scores in self.earlier.scores.items():
                for key in scores.thresholds.keys() - changes.keys():
                    changes.setdefault(f"{name}.{key}", scores.thresholds[key])
        if not protocols:
            dataset = self.truth.dataset
            protocols = default_protocols(self.words, dataset.card.protocol if dataset else None)
        self.truth.check_encoding(protocols, self.found.not_utf8)
        tags = self.truth.tags if tags is None else tags
        return score(self.words, self.found.boxes, protocols, changes, min_confidence, tags)


@dataclass(frozen=True)
class Caveats:
    """What is known against the scores, under the names that a record has for it."""

    synthetic: bool = False
    limited: bool = False
    partly_labelled: bool = False
    contamination: Sequence[str] = ()
