from contextlib import redirect_stderr, redirect_stdout
from datetime import UTC, datetime, timedelta
from io import StringIO
from itertools import count

import numpy as np
import pytest

from harness import records
from harness.boxes import Boxes, BoxesByImage
from harness.cli import main
from harness.data import load_dataset
from harness.leaderboard.runs import Library
from harness.protocols import score


class Shelf:
    """A results folder and a reference folder, filled with runs that find a known part of `demo`'s words."""

    def __init__(self, folder):
        self.own, self.reference = folder / "results", folder / "reference"
        self.own.mkdir()
        self.truth = load_dataset("demo").truth
        self.ids = list(self.truth)
        self.minutes = count()

    def add(
        self, label, blind=(), *, ids=None, truth=None, reference=False, dataset=(), detector=(), **fields
    ):
        """A run that is perfect, except that it finds nothing in the images `blind`."""
        words = BoxesByImage.of(truth or self.truth).select(ids or self.ids)
        rows = {image: words[image].bounds[: 0 if image in blind else None] for image in words}
        found = BoxesByImage.of({image: Boxes.from_rectangles(each) for image, each in rows.items()})
        name, _, variant = label.partition(":") if label[0].isalpha() else (label, "", "")
        data = {"name": "demo", "split": "test", "present": len(words), "expected": len(self.ids)}
        scorings = score(words, found, ["icdar13", "deteval", "iou"])
        record = records.RunRecord(
            created=datetime(2027, 1, 1, tzinfo=UTC) + timedelta(minutes=next(self.minutes)),
            detector=records.DetectorInfo(name=name, variant=variant or None, **dict(detector)),
            dataset=records.DatasetInfo(**data | dict(dataset)),
            seconds_per_image=0.5,
            scores={protocol: records.Scores.of(scoring) for protocol, scoring in scorings.items()},
            ids=list(words),
            truth_digests=[boxes.digest() for boxes in words.values()],
            found=records.StoredDetections.of(found),
            **fields,
        )
        return str(records.save(record, self.reference if reference else self.own))

    def add_classifier(self, label, wrong, dataset="patches:by_patch", base=None):
        """A reference run with `wrong` errors among each image's 100 cases."""
        (name, _, variant), (task, _, split) = label.partition(":"), dataset.partition(":")
        confusions = np.tile([50 - wrong, wrong, 0, 50], len(self.ids))
        protocol = {"patches": "patch", "components": "component"}[task]
        record = records.RunRecord(
            detector=records.DetectorInfo(name=name, variant=variant, base=base),
            dataset=records.DatasetInfo(name=task, split=split, present=24, expected=24),
            seconds_per_image=0.1,
            classification=records.Classification(
                protocol=protocol, classes=["a", "b"], flat_confusions=confusions
            ),
            ids=self.ids,
            truth_digests=self.ids,
        )
        return str(records.save(record, self.reference))

    def relabelled(self, *ids, text="other"):
        changed = {image: self.truth[image].bounds for image in ids}
        return dict(self.truth) | {
            image: Boxes.from_rectangles(rows, texts=[text] * len(rows)) for image, rows in changed.items()
        }

    def runs(self):
        return Library([self.own]).load()[0]

    def cli(self, *arguments):
        with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err:
            return main(list(arguments)), out.getvalue(), err.getvalue()


@pytest.fixture
def shelf(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module in records, records.store:
        monkeypatch.setattr(module, "reference_folder", lambda: tmp_path / "reference")
    return Shelf(tmp_path)


@pytest.fixture
def markup():
    """A name that means something in every format that we write."""
    return '=1+1 <b id="x">|*a* [l](u) :red[r] $x$ \\input{f} & 5% _u_\x1b[2J\n# h'
