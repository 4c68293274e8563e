"""The connected components of all the binarisations (section III-A)."""

from __future__ import annotations

from functools import partial

from detectors.common.view import View, resize
from detectors.components.table import Components
from detectors.multilevel_cc.binarisation import Masks, by_contrast, by_local_threshold, hue_complement
from detectors.multilevel_cc.settings import MultilevelSettings
from harness.sharing import shared

HUE_WINDOW = 120
WIDEST_FULL_SIZE_WINDOW = 100
"""A wider window finds large letters, which half the pixels show as well."""


def find_components(view: View, settings: MultilevelSettings) -> Components:
    maps = [("contrast", 0)]
    if settings.binarisations >= 2:
        maps += [("grey", window) for window in settings.windows]
    if settings.binarisations >= 3:
        maps += [("hue", HUE_WINDOW)]
    limits = settings.longest_side, settings.max_zoom, settings.min_contrast, settings.min_height
    return Components.concatenate(
        [
            shared((__name__, level, *name, *limits), partial(_of_level, view, settings, level, *name))
            for level, name in enumerate(maps)
        ]
    )


def _of_level(view: View, settings: MultilevelSettings, level: int, channel: str, window: int) -> Components:
    # JPEG keeps colour at half size too.
    shrink = 2 if channel == "hue" or window > WIDEST_FULL_SIZE_WINDOW else 1
    masks: Masks
    if channel == "contrast":
        masks = by_contrast(view.image)
    else:
        values = (
            resize(view.grey, 1 / shrink)
            if channel == "grey"
            else hue_complement(resize(view.image, 1 / shrink))
        )
        masks = by_local_threshold(values, window // shrink, settings.min_contrast)
    height = settings.min_height
    return Components.concatenate(
        [
            Components.from_mask(view, mask, 2 * level + side, min_area=2 * height, min_height=height)
            for side, mask in enumerate(masks)
        ]
    )
