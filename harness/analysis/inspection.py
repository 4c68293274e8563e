"""A run's matches, worked out again from its detections and the data at hand. Nothing is downloaded."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from harness.analysis.comparison import describe
from harness.analysis.leaderboard.runs import Run
from harness.data import Dataset, Sample, card_names, load_card, load_dataset
from harness.data.location import find, missing
from harness.errors import InputError
from harness.evaluation.submission import Submission, Truth
from harness.protocols import Cause, Scoring
from harness.reporting.overlays import draw_matches
from harness.reporting.summary import with_interval
from harness.reporting.tables import Table, out_of
from harness.scoring.threshold_curves import Curves, threshold_curves

CAUSES = {cause.label: cause for cause in Cause if cause is not Cause.NONE}


def is_present(name: str, split: str | None) -> bool:
    """Whether a named data set's labels and images, or a user's folder, are here."""
    if name not in card_names():
        return Path(name).expanduser().exists()
    card = load_card(name)
    paths = card.split(split)[1]
    return all(find(card, part) for part in (paths.labels, paths.images))


def open_dataset(name: str, split: str | None, folders: Sequence[Path] = ()) -> Dataset:
    """`name` comes from a record, so it only ever chooses among the cards and the user's `folders`."""
    if name in card_names():
        card = load_card(name)
        paths = card.split(split)[1]
        if not find(card, paths.labels):
            raise _how_to_get(name, [paths.labels, paths.images])
        return load_dataset(name, split)
    for folder in folders:
        if name in (folder.resolve().name, load_dataset(folder).name):
            return load_dataset(folder, split)
    raise InputError(
        f"records hold no images or labels, and {name} is not one of the known data sets: "
        "start the dashboard with `--dataset FOLDER`"
    )


def _dataset_of(run: Run, folders: Sequence[Path]) -> Dataset:
    """The user's folder with this run's labels, whatever `evaluate --gt` called them; or else by name."""
    name, split = run.record.dataset.name, run.record.dataset.split
    for folder in () if name in card_names() else folders:
        for dataset in (load_dataset(folder, each) for each in load_dataset(folder).card.splits):
            truth = dataset.truth
            if all(image in truth and truth[image].digest() == digest for image, digest in run.images):
                return dataset
    return open_dataset(name, split, folders)


def _how_to_get(name: str, parts: Sequence[str]) -> InputError:
    card = load_card(name)
    download = f" Or run `python -m harness data download {name}`." * any(each.url for each in card.archives)
    return InputError(f"{missing(card, parts)}{download}")


@dataclass(frozen=True)
class Inspection:
    dataset: Dataset
    submission: Submission
    scoring: Scoring

    @classmethod
    def of_run(cls, run: Run, protocol: str, folders: Sequence[Path] = ()) -> Inspection:
        record = run.record
        dataset = _dataset_of(run, folders)
        submission = Submission.of_record(record, truth_of(dataset))
        name = protocol.partition(" ")[0]
        return cls(dataset, submission, submission.score([name], record.scores[name].thresholds)[name])

    @cached_property
    def samples(self) -> dict[str, Sample]:
        name, split = self.dataset.name, self.dataset.split
        if name in card_names() and not is_present(name, split):
            raise _how_to_get(name, [self.dataset.card.splits[split].images])
        return {sample.id: sample for sample in self.dataset.samples}

    @cached_property
    def curves(self) -> Curves:
        return threshold_curves(self.submission.words, self.submission.found.boxes)

    def headline(self) -> str:
        scoring = self.scoring
        hmean = with_interval(scoring.hmean, scoring.intervals["hmean"])
        count = out_of(len(scoring.ids), self.dataset.expected)
        return (
            f"F {hmean}, P {100 * scoring.precision:.2f}, R {100 * scoring.recall:.2f} "
            f"under {scoring.label}, on {count}{' synthetic' * self.dataset.card.synthetic} images"
        )

    def notes(self) -> list[str]:
        return [*self.submission.notes(), *self.submission.warnings]

    def worst(self, cause: str | None = None) -> list[str]:
        """The images by the credit that they lose; with a cause, only those that lose any to it."""
        causes = [CAUSES[cause]] if cause else CAUSES.values()
        sides = self.scoring.words, self.scoring.detections
        lost = np.sum([side.lost_per_image(each) for side in sides for each in causes], axis=0)
        return [
            self.scoring.ids[each] for each in np.argsort(-lost, kind="stable") if lost[each] or not cause
        ]

    def picture(self, image_id: str, side: int) -> Image.Image:
        if image_id not in self.samples:
            raise InputError(f"the image {image_id} is not in this copy of {self.dataset.name}")
        return draw_matches(self.samples[image_id].load_image(), self.scoring, image_id, side, legend=False)

    def caption(self, image_id: str) -> list[str]:
        """The image's credit, then what was lost to each cause."""
        scoring = self.scoring
        lines = [f"{image_id}: {describe(scoring.credits[scoring.words.boxes.positions[image_id]])}"]
        if failure := self.submission.failures.get(image_id):
            lines.append(f"failed: {failure}")
        words, detections = scoring.words.of_image(image_id), scoring.detections.of_image(image_id)
        texts = words.boxes.boxes.texts or [""] * len(words.causes)
        for label, cause in CAUSES.items():
            lost = [f"“{texts[each] or '?'}”" for each in np.flatnonzero(words.causes == cause).tolist()]
            parts = lost[:5] + [f"{len(lost) - 5} more words"] * (len(lost) > 5)
            if count := int(np.count_nonzero(detections.causes == cause)):
                parts.append(f"{count} detection{'s' * (count > 1)}")
            lines += [f"{label}: {', '.join(parts)}"] * bool(parts)
        return lines

    def height_table(self) -> Table:
        bands = self.scoring.recall_by_height()
        rows = [[band.label, f"{band.words:,}", f"{100 * band.recall:.1f}"] for band in bands]
        return Table("Recall by text height", ["Height", "Words", "R"], rows, "lrr")


def truth_of(dataset: Dataset) -> Truth:
    return Truth(dataset.labels, dataset.name, dataset.expected, dataset)
