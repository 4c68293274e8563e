"""What a visitor uploads: a photo to take through a detector, or result files to score."""

from __future__ import annotations

import hashlib
import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

from harness import api
from harness.boxes import Boxes
from harness.data import Dataset, card_names, is_installed, load_card
from harness.data.folder import own_card
from harness.errors import InputError, InputWarning
from harness.evaluation import Evaluation, evaluate
from harness.formats.arrays import as_boxes
from harness.plugins.registry import detector_names, needing_extras, resolve_detector
from harness.reporting.tables import as_csv
from harness.support import limits
from harness.support.images import decode_image

MAX_UPLOAD_MB = 50


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes

    @cached_property
    def id(self) -> str:
        return hashlib.sha256(self.name.encode(errors="replace") + self.content).hexdigest()[:16]

    def check(self) -> None:
        if not self.content:
            raise InputError(f"{self.name}: the file is empty")
        limits.check_size(self.name, len(self.content), MAX_UPLOAD_MB * 2**20)

    def write_in(self, folder: Path) -> Path:
        """Under its own name, which may say what image it is for, but never outside the folder."""
        self.check()
        path = folder / PureWindowsPath(self.name).name
        try:
            folder.mkdir()
            path.write_bytes(self.content)
        except (OSError, ValueError) as error:
            raise InputError(f"{self.name}: cannot keep a file of this name ({error})") from None
        return path


@dataclass(frozen=True, eq=False)
class DetectedPhoto:
    image: api.Image
    words: Boxes
    stages: Sequence[api.Stage]
    """Those before the words."""

    def as_csv(self) -> str:
        """A row per word: its bounding rectangle, its outline, and any confidence and text."""
        rows = []
        for number, outline in enumerate(self.words.outlines()):
            bounds = self.words.bounds[number].round(2).tolist()
            row: dict[str, Any] = dict(zip(("left", "top", "right", "bottom"), bounds, strict=True))
            row["outline"] = " ".join(f"{value:g}" for value in outline.ravel())
            if self.words.confidences is not None:
                row["confidence"] = round(float(self.words.confidences[number]), 4)
            if self.words.texts is not None:
                row["text"] = self.words.texts[number]
            rows.append(row)
        return as_csv(rows)


def detector_choices() -> list[str]:
    """Only installed detectors: a name from a URL must never choose a module or a command."""
    names = []
    for name in detector_names():
        with suppress(InputError):
            names += [name, *(f"{name}:{variant}" for variant in resolve_detector(name).kind.variants)]
    return sorted(names, key=lambda name: ":" in name)


def truth_choices(folders: Sequence[Path]) -> dict[str, tuple[str | Path, str]]:
    """The source and split of each data set, by label: the user's own, the installed ones, then the rest."""
    choices: dict[str, tuple[str | Path, str]] = {}
    for folder in folders:
        card = own_card(folder)
        choices |= {f"{card.name}:{split}": (folder, split) for split in card.splits}
    public = [(card, split) for card in map(load_card, card_names()) for split in card.splits]
    public.sort(
        key=lambda each: (not is_installed(each[0].name, each[1]), each[0].synthetic, each[1] != "test")
    )
    for card, split in public:
        choices.setdefault(f"{card.name}:{split}", (card.name, split))
    return choices


def detect_in(upload: Upload, name: str, load: Callable[[str], api.Detector[Any]]) -> DetectedPhoto:
    """`load` gives the detector of that `name`. Whatever goes wrong in it becomes an InputError."""
    upload.check()
    image = decode_image(upload.content, upload.name, upright=True)
    try:
        with needing_extras(name):
            detector = load(name)
            if isinstance(detector, api.Staged):
                *stages, last = detector.stages(image.copy())
                return DetectedPhoto(image, as_boxes(last.boxes), stages)
            return DetectedPhoto(image, as_boxes(detector.detect(image.copy())), [])
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{name} failed on {upload.name}: {type(error).__name__}: {error}") from error


def evaluate_upload(truth: Dataset | Upload, results: Upload, **options: Any) -> Evaluation:
    """`options` are those of `evaluate`. Messages name the files as the visitor does."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folders = Path(temporary, "labels"), Path(temporary, "results")

        def without_folders(message: str) -> str:
            for folder in folders:
                message = message.replace(f"{folder}{os.sep}", "")
            return message

        labels = truth.write_in(folders[0]) if isinstance(truth, Upload) else truth
        try:
            with warnings.catch_warnings(action="ignore", category=InputWarning):  # The page shows them.
                evaluation = evaluate(labels, results.write_in(folders[1]), **options)
        except InputError as error:
            raise InputError(without_folders(str(error))) from None
    submission = evaluation.submission
    labels_read, found = (
        replace(side, warnings=list(map(without_folders, side.warnings)))
        for side in (submission.truth.labels, submission.found)
    )
    submission = replace(submission, truth=replace(submission.truth, labels=labels_read), found=found)
    return Evaluation(submission, evaluation, evaluation.min_confidence)
