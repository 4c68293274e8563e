"""A run's errors on its images: the view of one image, the gallery's cards, and crops of lost boxes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from PIL import Image

from harness.analysis.comparison import Comparison
from harness.analysis.inspection import CAUSES, PRECISION, RECALL, Inspection, Inspector, LostBox
from harness.boxes import Boxes
from harness.errors import InputError
from harness.protocols import Match
from harness.reporting import overlays
from harness.reporting.html import markup
from harness.reporting.html.markup import Html
from harness.reporting.html.viewer import BoxList, Pane, PhotoAddress, ShownBox, viewer
from harness.reporting.overlays import COLOURS, MATCHED
from harness.scoring import Outcomes

Titled = tuple[tuple[str, Inspection], ...]
"""Two runs, each with its title."""

WORDS, DETECTIONS = "labelled words", "detections"
_PANES = "a", "b"
_THUMBNAIL_SIDE = 560
_NOUNS = {RECALL: "word", PRECISION: "detection"}
_MATCHES = {
    Match.ONE_TO_ONE: "one-to-one",
    Match.ONE_TO_MANY: "one word to several detections",
    Match.MANY_TO_ONE: "several words to one detection",
    Match.MISSED: "none",
    Match.FALSE: "none",
    Match.IGNORED: "don't care",
    Match.MISREAD: "one-to-one, with another text",
}
"""In other words than the causes', so that “missed” has one meaning."""


def box_id(score: str, index: int, pane: str = "") -> str:
    """All panes have the same words, and each has its own detections."""
    return f"w{index + 1}" if score == RECALL else f"{pane}d{index + 1}"


def box_ids(inspection: Inspection, image_id: str, pane: str = "") -> list[str]:
    ids = []
    for score in _NOUNS:
        count = len(inspection.outcomes(score).boxes.get(image_id, ()))
        ids += [box_id(score, index, pane) for index in range(count)]
    return ids


def side_by_side_ids(runs: Titled, image_id: str) -> list[str]:
    return [
        each for pane, (_, run) in zip(_PANES, runs, strict=True) for each in box_ids(run, image_id, pane)
    ]


def plain_ids(boxes: Boxes) -> list[str]:
    return [box_id(PRECISION, index) for index in range(len(boxes))]


def credit_line(inspection: Inspection, image_id: str) -> str:
    scoring = inspection.scoring
    credits = scoring.rules.metrics.row_text(scoring.credits[scoring.words.boxes.positions[image_id]])
    failure = inspection.failures.get(image_id)
    return f"{credits}; the detector failed: {failure}" if failure else credits


def one_image(inspection: Inspection, image_id: str, address_of: PhotoAddress) -> Html:
    pane = Pane(f"{image_id}: {credit_line(inspection, image_id)}", _groups(inspection, image_id))
    return _view(inspection, image_id, [pane], address_of)


def inspect_both(comparison: Comparison, inspector: Inspector) -> Titled:
    sides = ("A", comparison.first), ("B", comparison.second)
    return tuple((f"{side}: {run.label}", inspector.inspect(run, comparison.protocol)) for side, run in sides)


def side_by_side(runs: Titled, image_id: str, address_of: PhotoAddress) -> Html:
    """Two runs as they were scored: matches against labels that have changed are left out."""
    panes, notices = [], []
    for prefix, (title, inspection) in zip(_PANES, runs, strict=True):
        if image_id not in inspection.scoring.words.boxes:
            return markup.notice(f"The labels of {image_id} have gone since these runs were scored.")
        if image_id in inspection.relabelled:
            found = inspection.scoring.detections.boxes[image_id]
            panes.append(Pane(title, [plain_group(found, prefix)]))
            notices = [
                f"The labels of {image_id} have changed since these runs were scored, so its matches are not "
                "drawn. Score both runs again to compare them on the new labels."
            ]
        else:
            title = f"{title}, {image_id}: {credit_line(inspection, image_id)}"
            panes.append(Pane(title, _groups(inspection, image_id, prefix)))
    return markup.join(markup.notice(*notices), _view(inspection, image_id, panes, address_of))


def plain_group(boxes: Boxes, pane: str = "") -> BoxList:
    """Detections that are set against no labels."""
    shapes = []
    for index, outline in enumerate(boxes.outlines()):
        name, confidence = _name(boxes, PRECISION, index), _confidence(boxes, index)
        place = "{:.0f}, {:.0f}, {:.0f}, {:.0f}".format(*boxes.bounds[index])
        details = [name, f"Left, top, right, bottom: {place}"]
        if confidence:
            details.append(f"Confidence: {confidence}")
        cells = [name, place, confidence]
        shapes.append(
            ShownBox(box_id(PRECISION, index, pane), outline, DETECTIONS, COLOURS[MATCHED], cells, details)
        )
    return BoxList(DETECTIONS, ["Detection", "Left, top, right, bottom", "Conf."], "llr", shapes)


def gallery(inspection: Inspection, links: Mapping[str, str | None]) -> Html:
    """A card for each image, which leads to its address. Without any images, it says how to get them."""
    problem = _without_images(inspection)
    cards = []
    for image_id, href in links.items():
        picture = None if problem else _thumbnail(inspection, image_id)
        title = f"{image_id}: {credit_line(inspection, image_id)}"
        cards.append(markup.card(picture, title, *_loss_lines(inspection, image_id), href=href))
    return markup.join(problem, markup.cards(cards))


def crops(inspection: Inspection, links: Mapping[LostBox, str | None]) -> Html:
    problem = _without_images(inspection)
    cards = []
    for box, href in links.items():
        own = inspection.outcomes(box.score).of_image(box.image)
        lines = [box.image]
        if (partner := int(own.partners[box.index])) >= 0:
            lines[0] += f", IoU {own.overlaps[box.index]:.2f}"
            found = inspection.scoring.detections.boxes[box.image]
            if box.score == RECALL and found.texts:
                lines.append(f"read as “{found.texts[partner]}”")
        picture = None if problem else _crop(inspection, box)
        cards.append(markup.card(picture, _name(own.boxes.boxes, box.score, box.index), *lines, href=href))
    return markup.join(problem, markup.cards(cards, "crops"))


def colour_key(inspection: Inspection) -> Html:
    scoring = inspection.scoring
    costly = {cause for side in scoring.losses.values() for cause, share in side.items() if share}
    shown = {status: colour for status, colour in COLOURS.items() if status in costly or status not in CAUSES}
    note = "Detections are solid and labelled words dashed. R and P are credit earned / credit possible."
    return markup.join(markup.key(shown), markup.note(note))


def _view(inspection: Inspection, image_id: str, panes: Sequence[Pane], address_of: PhotoAddress) -> Html:
    try:
        return viewer(_photo(inspection, image_id), image_id, panes, address_of)
    except InputError as error:
        # The boxes can still be read on an empty ground.
        corners = [
            shape.outline.max(axis=0) for pane in panes for group in pane.groups for shape in group.shapes
        ]
        width, height = (1.05 * np.max([[100, 100], *corners], axis=0)).clip(max=4000).astype(int).tolist()
        ground = Image.new("RGB", (width, height), "#444")
        return markup.join(markup.notice(str(error)), viewer(ground, image_id, panes, address_of))


def _groups(inspection: Inspection, image_id: str, pane: str = "") -> list[BoxList]:
    words, found = (
        inspection.scoring.words.of_image(image_id),
        inspection.scoring.detections.of_image(image_id),
    )
    columns = ["Result", "IoU", "Conf."]
    return [
        BoxList(WORDS, ["Word", *columns], "llrr", _shapes(RECALL, words, found, pane), dashed=True),
        BoxList(DETECTIONS, ["Detection", *columns], "llrr", _shapes(PRECISION, found, words, pane)),
    ]


def _shapes(score: str, own: Outcomes, other: Outcomes, pane: str) -> list[ShownBox]:
    """The lost boxes first, and the ignored ones last."""
    other_score = PRECISION if score == RECALL else RECALL
    shapes = []
    for index, (outline, status) in enumerate(
        zip(own.boxes.boxes.outlines(), overlays.statuses(own), strict=True)
    ):
        name, partner = _name(own.boxes.boxes, score, index), int(own.partners[index])
        details = [f"{name}: {status}"]
        if status in CAUSES:
            details.append(CAUSES[status].explanation)
        credit = f"credit {round(own.credits[index], 2):g} of {own.weights[index]:g}"
        details.append(f"Match: {_MATCHES[Match(own.kinds[index])]}; {credit}")
        overlap, partner_id, confidence = "", None, _confidence(own.boxes.boxes, index)
        if partner >= 0:
            overlap, partner_id = f"{own.overlaps[index]:.2f}", box_id(other_score, partner, pane)
            details.append(f"Overlap (IoU): {overlap} with {_name(other.boxes.boxes, other_score, partner)}")
            confidence = confidence or _confidence(other.boxes.boxes, partner)
        if confidence:
            details.append(f"Confidence: {confidence}")
        cells = [name, status, overlap, confidence]
        shapes.append(
            ShownBox(box_id(score, index, pane), outline, status, COLOURS[status], cells, details, partner_id)
        )
    return sorted(shapes, key=lambda shape: (shape.layer not in CAUSES, shape.layer == overlays.IGNORED))


def _name(boxes: Boxes, score: str, index: int) -> str:
    text = boxes.texts[index] if boxes.texts else ""
    return f"“{text}”" if text else f"{_NOUNS[score]} {index + 1}"


def _confidence(boxes: Boxes, index: int) -> str:
    return "" if boxes.confidences is None else f"{boxes.confidences[index]:.3g}"


def _loss_lines(inspection: Inspection, image_id: str) -> list[str]:
    lines = []
    for score, noun in _NOUNS.items():
        counts = Counter(overlays.statuses(inspection.outcomes(score).of_image(image_id)))
        if lost := [f"{counts[cause]} {cause}" for cause in CAUSES if counts[cause]]:
            lines.append(f"{noun.capitalize()}s: {', '.join(lost)}")
    return lines


def _without_images(inspection: Inspection) -> Html | None:
    try:
        return None if inspection.samples else markup.notice("None of the images is here.")
    except InputError as error:
        return markup.notice(str(error))


@lru_cache(maxsize=2)
def _photo(inspection: Inspection, image_id: str) -> Image.Image:
    return Image.fromarray(inspection.photo(image_id))


@lru_cache(maxsize=60)
def _thumbnail(inspection: Inspection, image_id: str) -> Html:
    try:
        image = inspection.photo(image_id)
    except InputError as error:
        return markup.notice(str(error))
    drawn = overlays.draw_matches(image, inspection.scoring, image_id, _THUMBNAIL_SIDE, legend=False)
    return markup.picture(drawn, image_id)


@lru_cache(maxsize=400)
def _crop(inspection: Inspection, box: LostBox) -> Html:
    """The box, with the boxes of the other side that bear on it."""
    try:
        photo = _photo(inspection, box.image)
    except InputError as error:
        return markup.notice(str(error))
    is_word = box.score == RECALL
    own = inspection.outcomes(box.score).of_image(box.image)
    other = inspection.outcomes(PRECISION if is_word else RECALL).of_image(box.image)
    related = [
        outline
        for index, outline in enumerate(overlays.outlines_of(other, dashed=not is_word))
        if other.partners[index] == box.index or index == own.partners[box.index]
    ]
    outline = overlays.outlines_of(own, dashed=is_word)[box.index]
    return markup.picture(overlays.draw_crop(photo, [outline, *related]), box.image)
