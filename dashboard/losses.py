"""The errors of one run or upload: its losses and gallery, its lost words, its curves, and one image."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from dashboard import parts, viewers
from dashboard.view import View
from harness.analysis.inspection import CAUSES, PRECISION, RECALL, Inspection, LossFilter
from harness.analysis.reports import pictures, scores
from harness.formats.names import natural_order
from harness.reporting.html import markup

T = TypeVar("T")
TABS = {"": "Losses and gallery", "words": "Lost words", "curves": "Curves and slices"}
_IMAGES_PER_PAGE, _CROPS_PER_PAGE, _CROPS_PER_CAUSE = 12, 60, 12


@dataclass(frozen=True)
class LossChoices:
    losses: LossFilter
    image: str
    tab: str
    page: int


def choose(view: View, inspection: Inspection) -> LossChoices:
    score = view.narrow("Loss of", "loss", [RECALL, PRECISION], "recall or precision")
    cause = view.narrow("Cause", "cause", list(CAUSES), "any")
    image = view.narrow("Image", "image", sorted(inspection.scoring.ids, key=natural_order), "type a name")
    losses, tab = LossFilter(score, cause), view.linked("tab", list(TABS))
    if image:
        parts.choose_place_in_image(view, pictures.box_ids(inspection, image))
        return LossChoices(losses, image, tab, 1)
    if tab == "words":
        pages = _pages(inspection.lost_boxes(losses), _CROPS_PER_PAGE) if cause else 1
    else:
        pages = _pages(inspection.worst(losses), _IMAGES_PER_PAGE)
    page = view.linked("page", [str(number + 1) for number in range(pages)])
    return LossChoices(losses, "", tab, int(page or 1))


def draw(view: View, inspection: Inspection, choices: LossChoices) -> None:
    links = {view.link(tab=tab, image=None, hide=None): title for tab, title in TABS.items()}
    worst = inspection.worst(choices.losses)
    if image := choices.image or next(iter(worst), None):
        links[view.link(image=image)] = "One image"
    parts.tabs(links, view.link())
    if choices.image:
        following = parts.image_stepper(view, worst, choices.image, "the worst first")
        parts.show(viewers.served(pictures.one_image, inspection, choices.image))
        parts.show(scores.explanations(list(CAUSES)))
        if following:
            viewers.served(pictures.one_image, inspection, following)  # It is then ready for the next step.
    elif choices.tab == "words":
        _lost_words(view, inspection, choices)
    elif choices.tab == "curves":
        _curves(inspection)
    else:
        _gallery(view, inspection, choices, worst)


def _gallery(view: View, inspection: Inspection, choices: LossChoices, worst: Sequence[str]) -> None:
    losses = choices.losses
    parts.show(scores.losses(inspection.scoring, losses.scores))
    title = "All images"
    if losses.score or losses.cause:
        title = f"Images that lose {losses.score or 'credit'}"
    if losses.cause:
        title += f" to “{losses.cause}”"
    parts.show(markup.heading(f"{title} ({len(worst):,}), the worst first"), pictures.colour_key(inspection))
    shown = _page(view, worst, choices.page, _IMAGES_PER_PAGE)
    parts.show(pictures.gallery(inspection, {image: view.link(image=image) for image in shown}))


def _lost_words(view: View, inspection: Inspection, choices: LossChoices) -> None:
    losses = choices.losses
    causes = [losses.cause] if losses.cause else CAUSES
    lost = {cause: inspection.lost_boxes(LossFilter(losses.score, cause)) for cause in causes}
    if not any(lost.values()):
        parts.show(markup.notice("Nothing is lost in this way."))
    for cause, boxes in lost.items():
        if not boxes:
            continue
        parts.show(scores.cause_heading(cause, len(boxes)))
        shown = (
            _page(view, boxes, choices.page, _CROPS_PER_PAGE) if losses.cause else boxes[:_CROPS_PER_CAUSE]
        )
        links = {box: view.link(image=box.image, box=pictures.box_id(box.score, box.index)) for box in shown}
        more = None
        if not losses.cause and len(shown) < len(boxes):
            more = markup.tag(
                "p", markup.link(f"All {len(boxes):,} lost to “{cause}”", view.link(cause=cause))
            )
        parts.show(pictures.crops(inspection, links), more)


def _curves(inspection: Inspection) -> None:
    scoring = inspection.scoring
    parts.show(
        markup.columns(
            scores.pr_curves({scoring.label: scoring.pr_curve}), scores.threshold_curves(inspection)
        )
    )
    parts.show(markup.columns(*(scores.slices(scoring, key) for key in scoring.slice_keys)))


def _pages(items: Sequence[object], size: int) -> int:
    return max(1, -(-len(items) // size))


def _page(view: View, items: Sequence[T], page: int, size: int) -> Sequence[T]:
    """The items of one page, under the links to its neighbours."""
    pages = _pages(items, size)
    before = view.link(page=str(page - 1)) if page > 1 else None
    after = view.link(page=str(page + 1)) if page < pages else None
    if pages > 1:
        parts.stepper(f"Page {page:,} of {pages:,}", before, after)
    return items[(page - 1) * size :][:size]
