"""What several pages draw. Streamlit reads most strings as Markdown, so users' text goes through here."""

from collections.abc import Mapping, Sequence

import streamlit as st

from harness.analysis.inspection import Inspection
from harness.errors import InputError
from harness.reporting import tables
from harness.reporting.overlays import COLOURS
from harness.reporting.tables import Table, as_html

STYLE = f"""{tables.STYLE}
[data-testid=stMainBlockContainer] {{ padding: 4.5rem 3rem 3rem; max-width: 90rem; }}
[data-testid=stImage] img {{ max-height: 30rem; object-fit: contain; }}
.notice {{ padding: .7rem 1rem; border-left: 4px solid #E69F00; background: #E69F001a; }}
.notice, .lines {{ overflow-wrap: anywhere; }}
.lines {{ font-size: .85rem; }} .lines div:first-child {{ font-weight: 600; }}
.lead {{ font-size: 1.15rem; font-weight: 600; }}
.key {{ display: flex; flex-wrap: wrap; gap: .2rem 1rem; font-size: .85rem; }}
.key i {{ display: inline-block; width: .8rem; height: .8rem; margin-right: .3rem; border: 1px solid #0008; }}
"""
_GALLERY_COLUMNS, _GALLERY_IMAGES = 3, 9


def table(content: Table) -> None:
    st.html(content.html())


def lines(*texts: str, kind: str = "lines") -> None:
    st.html(f'<div class="{kind}">{"".join(f"<div>{as_html(text)}</div>" for text in texts)}</div>')


def notice(*texts: str) -> None:
    lines(*texts, kind="notice")


def legend(colours: Mapping[str, str], note: str = "") -> None:
    keys = (
        f'<span><i style="background:{fill}"></i>{as_html(name)}</span>' for name, fill in colours.items()
    )
    st.html(f'<div class="key">{"".join(keys)}<span>{as_html(note)}</span></div>')


def match_legend() -> None:
    note = "Detections are solid and labelled words dashed. R and P are credit earned / credit possible."
    legend({kind.label: colour for kind, colour in COLOURS.items()}, note)


def overlay(inspection: Inspection, image_id: str, side: int) -> None:
    try:
        st.image(inspection.picture(image_id, side), width="stretch", output_format="PNG")
    except InputError as error:
        notice(str(error))
    lines(*inspection.caption(image_id))


def gallery(inspection: Inspection, ids: Sequence[str], key: str) -> None:
    """A page at a time. Without the images, it says once how to get them."""
    pages = -(-len(ids) // _GALLERY_IMAGES)
    if st.session_state.get("gallery", ids) != ids:
        st.session_state[key] = 1
    st.session_state["gallery"] = ids
    top = st.container()
    page = st.pagination(pages, key=key, bind="query-params") if pages > 1 else 1
    shown = ids[(page - 1) * _GALLERY_IMAGES :][:_GALLERY_IMAGES]
    with top:
        try:
            drawable = bool(inspection.samples)
            match_legend()
        except InputError as error:
            drawable = False
            notice(str(error))
        for start in range(0, len(shown), _GALLERY_COLUMNS):
            for column, image_id in zip(st.columns(_GALLERY_COLUMNS), shown[start:], strict=False):
                with column:
                    if drawable:
                        overlay(inspection, image_id, 520)
                    else:
                        lines(*inspection.caption(image_id))
