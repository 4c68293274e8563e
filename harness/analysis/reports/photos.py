"""What a detector finds in a photo that has no labels: its words, and the stages that led to them."""

from __future__ import annotations

import numpy as np
from PIL import Image, ImageDraw

from harness import api
from harness.analysis.reports.pictures import plain_group
from harness.analysis.uploads import DetectedPhoto
from harness.boxes import Boxes
from harness.reporting.html import markup
from harness.reporting.html.markup import Html
from harness.reporting.html.viewer import Pane, PhotoAddress, viewer

_SIDE = 1024
_MOST_DRAWN = 20_000
_SCORE_STEPS = 0.7, 0.9
_SCORES = {"score under 0.7": "#D55E00", "score 0.7 to 0.9": "#F0E442", "score over 0.9": "#56B4E9"}


def words(photo: DetectedPhoto, name: str, address_of: PhotoAddress) -> Html:
    count = len(photo.words)
    found = markup.lead(f"{count:,} {'word' if count == 1 else 'words'} found in {name}")
    read = markup.tag("p", " · ".join(filter(None, photo.words.texts or ())), css="words")
    view = viewer(Image.fromarray(photo.image), name, [Pane("", [plain_group(photo.words)])], address_of)
    return markup.join(found, read, view)


def stages(photo: DetectedPhoto) -> Html:
    if not photo.stages:
        return Html()
    cards = [_stage(photo.image, stage) for stage in photo.stages]
    return markup.join(markup.heading("The stages that led to them"), markup.cards(cards, "stages"))


def _stage(image: api.Image, stage: api.Stage) -> Html:
    title = stage.name.capitalize()
    colours = {label: "#{:02x}{:02x}{:02x}".format(*colour) for label, colour in stage.legend.items()}
    canvas = Image.fromarray(image if stage.picture is None else stage.picture)
    canvas.thumbnail((_SIDE, _SIDE))
    if stage.boxes is not None:
        title += f" ({len(stage.boxes):,})"
        canvas = _with_outlines(canvas, stage.boxes, canvas.width / image.shape[1])
        if stage.boxes.confidences is not None and len(stage.boxes):
            colours |= _SCORES
    return markup.card(markup.picture(canvas, title), title, stage.description, markup.key(colours))


def _with_outlines(canvas: Image.Image, boxes: Boxes, scale: float) -> Image.Image:
    """Thin, and on a dimmed photo, so that thousands of them stay readable."""
    dimmed = canvas.point(lambda level: level // 2)
    draw, colours = ImageDraw.Draw(dimmed), list(_SCORES.values())
    scores = np.ones(len(boxes)) if boxes.confidences is None else boxes.confidences
    bands = np.searchsorted(_SCORE_STEPS, scores)
    for outline, band in zip(boxes.outlines()[:_MOST_DRAWN], bands, strict=False):
        ring = np.vstack([outline, outline[:1]]) * scale
        draw.line(ring.ravel().tolist(), colours[band], 2)
    return dimmed
