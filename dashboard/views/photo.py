from functools import lru_cache
from typing import Any

import streamlit as st

from dashboard import parts, viewers
from dashboard.view import View
from harness.analysis import uploads
from harness.analysis.reports import photos, pictures
from harness.api import Detector
from harness.data import load_dataset
from harness.plugins import registry
from harness.reporting.html import markup


def page(view: View) -> None:
    with view.choosing():
        with parts.row("uploads"):
            name = view.choose("Detector", "detector", uploads.detector_choices())
            own = parts.uploader(view, "Your photo", "photo")
        if view.shown["photo"] and not own:
            return
        upload = own or _example()
        with st.spinner("Detecting…"):
            found = _detect(upload, name)
        parts.choose_place_in_image(view, pictures.plain_ids(found.words))
    with st.container(key="outcome"):
        parts.show(None if own else markup.note("Until you choose a photo, this is a synthetic scene."))
        parts.show(viewers.served(photos.words, found, upload.name))
        if len(found.words):
            st.download_button("Download the coordinates", found.as_csv(), "words.csv", on_click="ignore")
        parts.show(photos.stages(found))


def _example() -> uploads.Upload:
    sample = load_dataset("demo").samples[0]
    return uploads.Upload(f"the demo's {sample.id}", sample.read_bytes())


@lru_cache(maxsize=2)
def _detector(name: str) -> Detector[Any]:
    return registry.load_detector(name)


@lru_cache(maxsize=4)
def _detect(upload: uploads.Upload, name: str) -> uploads.DetectedPhoto:
    return uploads.detect_in(upload, name, _detector)
