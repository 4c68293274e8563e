from typing import Any

import streamlit as st

from dashboard import charts, parts, state
from harness.analysis import uploads
from harness.analysis.inspection import Inspection, open_dataset
from harness.api import Detector
from harness.data import card_names, load_card, load_dataset
from harness.formats.names import IMAGE_SUFFIXES
from harness.plugins.registry import load_detector
from harness.reporting import summary

PHOTO, RESULTS = "A photo", "Result files"


@st.cache_resource(max_entries=2, show_spinner=False)
def detector(name: str) -> Detector[Any]:
    return load_detector(name)


@st.cache_data(max_entries=4, show_spinner="Detecting…")
def stages(name: str, content: bytes, file: str) -> list[uploads.Panel]:
    return uploads.stages_of(detector(name), content, file)


def try_photo() -> None:
    left, right = st.columns([1, 2])
    with left:
        name = state.choose("Detector", uploads.detector_choices(), "detector")
    if upload := right.file_uploader("Your photo", list(IMAGE_SUFFIXES)):
        panels = stages(name, upload.getvalue(), upload.name)
    else:
        st.caption("Until you choose a photo, this is a synthetic scene from the demo set.")
        panels = stages(name, load_dataset("demo").samples[0].read_bytes(), "demo")
    for start in range(0, len(panels), 3):
        for column, panel in zip(st.columns(3), panels[start:], strict=False):
            with column:
                parts.lines(panel.title, panel.description)
                st.image(panel.picture, width="stretch")
                parts.legend(panel.legend)


def try_results() -> None:
    own = state.folders()[1:]
    cards = [*map(load_card, card_names()), *(load_dataset(folder).card for folder in own)]
    splits = {f"{card.name}:{split}": (card.name, split) for card in cards for split in card.splits}
    left, right = st.columns([1, 2])
    with left:
        chosen = state.choose("Ground truth", list(splits), "truth", list(splits).index("icdar13:test"))
    upload = right.file_uploader(
        "A zip of result files, or one file for all images", list(uploads.RESULT_SUFFIXES)
    )
    dataset = open_dataset(*splits[chosen], own)
    if not upload:
        return
    submission = uploads.read_upload(upload.getvalue(), upload.name, dataset)
    scorings = submission.score((), None)
    inspection = Inspection(dataset, submission, next(iter(scorings.values())))
    parts.lines(inspection.headline(), kind="lead")
    if notes := inspection.notes():
        parts.notice(*notes)
    left, right = st.columns([3, 2])
    left.code(f"{submission.heading()}\n\n{summary.format_scores(scorings)}", language=None)
    with right:
        charts.losses(inspection.scoring)
    parts.lines("All images, the worst first", kind="lead")
    parts.gallery(inspection, inspection.worst(), "sheet")


mode = st.radio("Upload", [PHOTO, RESULTS], horizontal=True, key="upload", bind="query-params")
if mode == PHOTO:
    try_photo()
else:
    try_results()
