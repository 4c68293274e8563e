from collections.abc import Hashable
from pathlib import Path
from typing import Any

import streamlit as st

from dashboard import losses, parts, state
from dashboard.view import View
from harness.analysis import uploads
from harness.analysis.inspection import Inspection
from harness.analysis.reports import scores
from harness.cli.assignments import parse_thresholds
from harness.data import Dataset, load_dataset
from harness.errors import InputError
from harness.evaluation import Evaluation
from harness.formats import FORMATS
from harness.protocols import PROTOCOLS
from harness.reporting.html import markup

OWN_LABELS = "my own label files"


def page(view: View) -> None:
    datasets = uploads.truth_choices(state.own_datasets())
    with view.choosing():
        with parts.row():
            truth_name = view.choose("Ground truth", "truth", [*datasets, OWN_LABELS])
            protocols = view.several("Protocols", "protocols", list(PROTOCOLS), placeholder="the usual ones")
        own_labels = truth_name == OWN_LABELS
        with parts.row("uploads"):
            results = parts.uploader(view, "Results: a zip, one result file, or a run record", "results")
            labels = parts.uploader(view, "Labels: a zip or one file", "labels") if own_labels else None
        options = _choose_options(view, own_labels) | {"protocols": protocols}
        truth = labels if own_labels else load_dataset(*datasets[truth_name], download=False)
        if truth is None or results is None:
            return
        with st.spinner("Scoring…"):
            evaluation, inspections = _scored(truth, results, options)
        outcome = st.container(key="outcome")
        with outcome:
            _summary(evaluation, results)
            with parts.row("filters"):
                inspection = inspections[view.choose("Errors under", "under", list(inspections))]
                choices = losses.choose(view, inspection)
    with outcome:
        losses.draw(view, inspection, choices)


def _choose_options(view: View, own_labels: bool) -> dict[str, Any]:
    """Those of `evaluate`. Each label names its option on the command line, as error messages do."""
    options: dict[str, Any] = {}
    sides = {"det": "Results", "gt": "Labels"} if own_labels else {"det": "Results"}
    with st.expander("Formats and options"), parts.row("options"):
        for side, title in sides.items():
            format, columns, scale = (f"{side}_{option}" for option in ("format", "columns", "scale"))
            options[format] = view.narrow(f"{title}: format `--{side}-format`", format, list(FORMATS), "any")
            options[columns] = view.text(
                f"{title}: columns `--{side}-columns`", columns, placeholder="x,y,w,h"
            )
            options[scale] = view.text(
                f"{title}: scale `--{side}-scale`", scale, placeholder="1, 1000 or 640x480"
            )
        categories = view.text("Categories of text `--category`", "categories", placeholder="text, word")
        thresholds = view.text("Thresholds `--threshold`", "thresholds", placeholder="iou=0.7")
        confidence = view.text("Minimum confidence `--min-confidence`", "min_confidence", placeholder="0.5")
    return {name: text or None for name, text in options.items()} | {
        "categories": _items(categories),
        "thresholds": parse_thresholds(_items(thresholds)),
        "min_confidence": _number("The minimum confidence", confidence),
    }


def _scored(
    truth: Dataset | uploads.Upload, results: uploads.Upload, options: dict[str, Any]
) -> tuple[Evaluation, dict[str, Inspection]]:
    """The last one is kept, until a file or an option changes."""
    labels: Hashable = (
        truth.id if isinstance(truth, uploads.Upload) else (truth.name, truth.split, truth.stamp())
    )
    request = labels, results.id, options
    if st.session_state.get("request") != request:
        evaluation = uploads.evaluate_upload(truth, results, **options)
        st.session_state["scored"] = evaluation, Inspection.of_evaluation(evaluation, state.own_datasets())
        st.session_state["request"] = request
    return st.session_state["scored"]


def _summary(evaluation: Evaluation, upload: uploads.Upload) -> None:
    title, *read = evaluation.heading.splitlines()
    parts.show(
        markup.lead(f"{upload.name} on {title}"), markup.note(*read), scores.evaluation_summary(evaluation)
    )
    with st.form("save", border=False), parts.row("saving"):
        name = st.text_input("Name on the leaderboard", Path(upload.name).stem)
        author = st.text_input("Author (optional)")
        seconds = st.text_input("Seconds per image (optional)")
        hardware = st.text_input("Measured on (optional)")
        saving = st.form_submit_button("Save and see its rank", type="primary")
    parts.show(_save(evaluation, name, author, seconds, hardware) if saving else None)


def _save(evaluation: Evaluation, name: str, author: str, seconds: str, hardware: str) -> str:
    """A link that the page follows at once, or the reason why nothing was saved."""
    try:
        time = _number("The seconds per image", seconds)
        facts: dict[str, Any] = {"author": author.strip() or None, "hardware": hardware.strip() or None}
        path = evaluation.save(name.strip(), state.results_folder(), seconds_per_image=time, **facts)
    except (InputError, OSError) as error:
        return markup.notice(f"Not saved: {error}")
    run = next(run for run in state.library().load()[0] if run.path == path)
    return markup.link(f"Saved as {path}", parts.board_address(run, run.protocol()), css="follow")


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _number(name: str, text: str) -> float | None:
    try:
        return float(text) if text.strip() else None
    except ValueError:
        raise InputError(f"{name} must be a number such as 0.5, not {text!r}") from None
