"""Random cases, with the scores that the reference programs gave them."""

import json
from pathlib import Path

import numpy as np
import pytest

from harness.boxes import Boxes
from harness.geometry import overlaps
from harness.scoring import score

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


CREDITS = json.loads((CASES / "totals_spotting_and_polygons.json").read_text())


@pytest.mark.parametrize("route", ["usual", "spatial index"])
@pytest.mark.parametrize(("file", "protocol"), [(file, each) for file in CREDITS for each in CREDITS[file]])
def test_spotting_and_polygon_credits_equal_the_reference(file, protocol, route, monkeypatch):
    def boxes(rows):
        if rows and isinstance(rows[0][-1], str):
            return Boxes.from_polygons([row[:-1] for row in rows], texts=[row[-1] for row in rows])
        return Boxes.from_polygons(rows)

    if route == "spatial index":
        monkeypatch.setattr(overlaps, "_BATCH_SIZE", 30)
    cases = [json.loads(line) for line in (CASES / f"{file}.jsonl").read_text().splitlines()]
    truth = {case["id"]: boxes(case["words"]) for case in cases}
    found = {case["id"]: boxes(case["detections"]) for case in cases if case["detections"] is not None}
    scoring = score(truth, found, [protocol])[protocol]

    errors = np.abs(scoring.credits - [case["expected"][protocol] for case in cases]).max(axis=1)
    assert [case["id"] for case, error in zip(cases, errors, strict=True) if error > 1e-9] == []
    for name, expected in CREDITS[file][protocol].items():
        assert scoring.scores[name] == pytest.approx(expected, abs=1e-9)
