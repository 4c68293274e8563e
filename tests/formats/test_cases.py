"""Labels and results in the shapes that other data sets and tools write. Each scores P 4/6 and R 4/5."""

import json
from pathlib import Path

import pytest

from harness.errors import InputError
from harness.formats import ReadOptions
from tests.fixtures.files import iou_scores

CASES = Path(__file__).with_name("cases")
REFUSED = {
    "coco_categories": ("--category text", {"gt": ReadOptions(categories=["text"])}),
    "td500_flag": ("--gt-columns x,y...,ignore", {"gt": ReadOptions(columns="x,y...,ignore")}),
    "y_before_x": ("--det-columns y,x...", {"det": ReadOptions(columns="y,x...")}),
}


@pytest.mark.parametrize("folder", sorted(CASES.iterdir()), ids=lambda folder: folder.name)
def test_each_case_is_read_or_refused_with_the_option_that_reads_it(folder):
    [truth], [detections] = folder.glob("gt*"), folder.glob("det*")
    advice, options = REFUSED.get(folder.name, ("", {}))
    if advice:
        assert json.loads((folder / "case.json").read_text())["must"] == "read or refuse"
        with pytest.raises(InputError, match=advice):
            iou_scores(truth, detections)
    assert iou_scores(truth, detections, **options) == (4 / 6, 4 / 5)
