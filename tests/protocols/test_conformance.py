"""Random cases, with the scores that the reference programs gave them."""

import json
from pathlib import Path

import numpy as np
import pytest

from harness.boxes import Boxes
from harness.geometry import overlaps
from harness.protocols import score

CASES = Path(__file__).parent / "conformance"
TOTALS = json.loads((CASES / "totals.json").read_text())
EVERY = [(file, protocol) for file, protocols in TOTALS.items() for protocol in protocols]


def load(file, as_polygons=False):
    def make(rows, **extras):
        if file == "quads":
            return Boxes.from_polygons(rows, **extras)
        boxes = Boxes.from_rectangles(rows, **extras)
        return Boxes.from_polygons(boxes.outlines(), **extras) if as_polygons else boxes

    cases = [json.loads(line) for line in (CASES / f"{file}.jsonl").read_text().splitlines()]
    truth = {c["id"]: make([w[:-1] for w in c["words"]], texts=[w[-1] for w in c["words"]]) for c in cases}
    answered = [c for c in cases if c["detections"] is not None]
    return cases, truth, {c["id"]: make(c["detections"], confidences=c.get("confidences")) for c in answered}


@pytest.mark.parametrize("route", ["usual", "as polygons", "spatial index"])
@pytest.mark.parametrize(("file", "protocol"), EVERY)
def test_every_image_and_the_total_equal_the_reference(file, protocol, route, monkeypatch):
    if route == "spatial index":
        monkeypatch.setattr(overlaps, "_BATCH_SIZE", 30)
    cases, truth, detections = load(file, as_polygons=route == "as polygons")
    scoring = score(truth, detections, [protocol])[protocol]
    tolerance = 2e-6 if protocol == "wolf" else 1e-9

    errors = np.abs(scoring.per_image() - [case["expected"][protocol] for case in cases]).max(axis=1)
    assert [case["id"] for case, error in zip(cases, errors, strict=True) if error > tolerance] == []
    expected = {
        name.replace("AP", "average_precision"): value for name, value in TOTALS[file][protocol].items()
    }
    assert scoring.scores == pytest.approx(expected, abs=tolerance)
