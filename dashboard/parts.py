"""What several pages draw. Streamlit reads most strings as Markdown, so users' text is shown as `Html`."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard import state
from dashboard.view import View, address, change
from harness.analysis.leaderboard.ranking import Board
from harness.analysis.leaderboard.runs import Run, by_name, datasets_of, protocols_of
from harness.analysis.reports import boards
from harness.analysis.uploads import MAX_UPLOAD_MB, Upload
from harness.errors import InputError
from harness.reporting.html import document, markup
from harness.reporting.html.markup import Html

ASSETS = Path(__file__).parent / "assets"
_DAMAGED_SHOWN = 5


def load_assets() -> None:
    st.html(_style())
    # A module, which the browser runs only once however often it is drawn.
    st.html('<script type="module" src="/assets/dashboard.js"></script>', unsafe_allow_javascript=True)


def show(*content: str | None) -> None:
    """Even nothing takes a place: what follows is then not drawn anew when a notice comes or goes."""
    if html := markup.join(*content):
        st.html(html)
    else:
        st.empty()


def row(key: str = "controls") -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom", key=key)


def tabs(titles: Mapping[str, str], current: str, css: str = "") -> None:
    """`titles` are by address."""
    links = [
        markup.tag("a", title, href=href, aria_current="page" if href == current else None)
        for href, title in titles.items()
    ]
    show(markup.tag("nav", *links, css=f"tabs {css}"))


def page_tabs(view: View, titles: Mapping[str, str], **changes: str | None) -> None:
    """`titles` are by the value of the choice `tab`."""
    links = {view.link(tab=tab, **changes): title for tab, title in titles.items()}
    tabs(links, view.link(**changes))


def button(label: str, href: str | None, **attributes: str) -> Html:
    """Without an address it is greyed out."""
    return (
        markup.tag("a", label, href=href, css="button", **attributes)
        if href
        else markup.link(label, None, "button")
    )


def stepper(position: str, before: str | None, after: str | None, *more: str) -> None:
    """The arrow keys follow its links too."""
    steps = button("← Previous", before, rel="prev"), button("Next →", after, rel="next")
    show(markup.tag("div", *steps, markup.tag("span", position), *more, css="links"))


def image_stepper(view: View, ids: Sequence[str], image_id: str, order: str) -> str | None:
    """Returns the next image."""
    place = ids.index(image_id) if image_id in ids else -1
    before = ids[place - 1] if place > 0 else None
    after = ids[place + 1] if place + 1 < len(ids) else None
    position = f"{place + 1:,} of {len(ids):,}, {order}" if place >= 0 else "This image is outside the filter"
    stepper(position, before and view.link(image=before), after and view.link(image=after))
    return after


def choose_place_in_image(view: View, box_ids: Sequence[str]) -> None:
    """The viewer itself writes these to the URL, and reads them from it."""
    view.linked("box", box_ids)
    view.linked("zoom")
    view.linked("hide")


def uploader(view: View, label: str, name: str) -> Upload | None:
    """The URL holds the upload's id. Any type is let in, so that a refusal can name its cause."""
    # Each upload gets a new widget: the old one would go on showing files that are no longer in use.
    key = f"{name} {st.session_state.setdefault('uploads', 0)}"

    def changed() -> None:
        if file := st.session_state[key]:
            change(name, state.keep(Upload(file.name, file.getvalue())))
            st.session_state["uploads"] += 1

    with st.container():
        st.file_uploader(label, key=key, on_change=changed, max_upload_size=MAX_UPLOAD_MB)
        # Only the browser knows of a file that it did not send: the style sheet then shows this line.
        refusal = f"Not uploaded: it is over the limit of {MAX_UPLOAD_MB} MB, or sending failed."
        show(markup.tag("div", markup.notice(refusal), css="refused"))
        upload_id = view.linked(name)
        upload = state.kept(upload_id)
        if upload:
            show(markup.note(f"In use: {upload.name}"))
        elif upload_id:
            show(markup.notice("The file in this link is gone, as uploads are not stored: upload it again."))
    return upload


def load_runs() -> list[Run]:
    runs, damaged = state.library().load()
    messages = [f"Skipped {message}" for message in damaged[:_DAMAGED_SHOWN]]
    if len(damaged) > _DAMAGED_SHOWN:
        messages.append(f"and {len(damaged) - _DAMAGED_SHOWN:,} more")
    show(markup.notice(*messages))
    return runs


def require(runs: Sequence[Run]) -> None:
    if not runs:
        raise InputError(
            "There are no records for this page yet: make one with `python -m harness run`, "
            "or save result files on the page “Upload results”."
        )


def choose_scope(view: View, runs: Sequence[Run]) -> tuple[str, str, list[Run]]:
    """A data set and a protocol, with the runs that have both."""
    require(runs)
    dataset = view.choose("Data set", "dataset", datasets_of(runs))
    runs = [run for run in runs if run.dataset == dataset]
    protocol = view.choose("Protocol", "protocol", protocols_of(runs), default_varies=True)
    return dataset, protocol, [run for run in runs if protocol in run.rows]


def choose_run(view: View, label: str, name: str, runs: Sequence[Run], unlike: Run | None = None) -> Run:
    """The URL holds the record's id. A link may also give a detector's name, for its newest run."""
    named = by_name(runs)
    options = {run.id: title for title, run in named.items()}
    aliases = {run.label: run.id for run in reversed(named.values())}
    aliases |= {title: run.id for title, run in named.items()}
    default = next((run.id for run in named.values() if run is not unlike), None)
    chosen = view.choose(label, name, options, default, aliases)
    return named[options[chosen]]


def board_address(run: Run, protocol: str) -> str:
    return address("leaderboard", dataset=run.dataset, protocol=protocol, highlight=run.id)


def standing(title: str, board: Board, run: Run) -> Html:
    """A line on where a run stands, with links to its board and its errors."""
    line, protocol = boards.standing_line(board, run), board.protocol
    scope = {"dataset": run.dataset, "protocol": protocol}
    links = [
        button("Board", board_address(run, protocol)),
        button("Compare", address("compare", **scope, b=run.id)),
    ]
    if run.record.found:
        links.append(button("Inspect", address("inspect", **scope, run=run.id)))
    text = markup.tag("span", markup.tag("b", title), " ", line)
    return markup.tag("div", text, *links, css="links standing")


@cache
def _style() -> str:
    own = (ASSETS / "dashboard.css").read_text("utf-8")
    return f"<style>{document.style()}{own}</style>"
