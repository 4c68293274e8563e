"""What can be set, and the named variants."""

from typing import Annotated, Literal

from pydantic import Field

from detectors.components.settings import PipelineSettings
from harness.api import Variant

Window = Annotated[int, Field(ge=7, le=1024)]


class MultilevelSettings(PipelineSettings):
    max_zoom: float = Field(1.0, ge=1, le=4, description="Enlarge a small photo by up to this factor first.")
    binarisations: int = Field(3, ge=1, le=3, description="1: contrast; 2: and local thresholds; 3: and hue.")
    windows: tuple[Window, ...] = Field(
        (21, 56, 168), min_length=1, max_length=4, description="The local thresholds' windows, in pixels."
    )
    min_contrast: int = Field(6, ge=0, le=255, description="Grey levels that part a pixel from its ground.")
    min_height: int = Field(6, ge=1, description="Lower components are specks.")

    screen: bool = Field(True, description="Reject most components cheaply before the CNN.")
    screen_floor: float = Field(-2.0, description="The log-odds that a component needs to pass the screen.")
    screen_cap: int = Field(800, ge=1, description="The most components that pass the screen.")
    classifier: Literal["paper", "strip"] = Field(
        "strip",
        description="paper: the CNN on a component's own box; strip: one that sees its neighbours too.",
    )
    surround: bool = Field(True, description="The paper's CNN also sees what lies round a component's box.")

    linkage: float = Field(
        0.3, ge=0, le=2, description="Single linkage stops at this distance, in heights; 0 turns it off."
    )
    extension: float = Field(0.6, ge=0, le=4, description="How far boxes are extended sideways, in heights.")
    min_overlap: float = Field(
        0.1, ge=0, description="Extended boxes that share this much, in square heights, get an edge."
    )
    min_nodes: int = Field(1, ge=1, description="Smaller parts of the graph are dropped.")
    min_evidence: float = Field(0, ge=0, description="The sum of squared scores that a part needs.")
    min_best_score: float = Field(0, ge=0, le=1, description="The score that a part's best component needs.")
    level_lines: bool = Field(
        True, description="Join only components that stand on one line, and rank the lines."
    )

    split_lines: bool = Field(True, description="Without the line reader, cut lines at their wide gaps.")
    word_gap: float = Field(
        0.1, ge=0, description="How much wider than its line's usual gaps a word gap is, in heights."
    )
    min_word_evidence: float = Field(
        0, ge=0, description="Without the line reader, the sum of squared scores that a word needs."
    )
    margin: float = Field(
        0.02, ge=0, le=1, description="Without the line reader, grow each word by this share of its height."
    )


ALL_MASKS = {"longest_side": 1024, "max_zoom": 1.6, "binarisations": 3, "windows": (21, 56, 168)}
"""Without the line reader, a word that no component covers is lost."""
PAPER = {
    **ALL_MASKS,
    "min_contrast": 12,
    "min_height": 8,
    "screen": False,
    "classifier": "paper",
    "text_threshold": 0.7,
    "linkage": 0.2,
    "extension": 0.6,
    "min_overlap": 0.5,
    "min_evidence": 5.5,
    "min_best_score": 0.92,
    "level_lines": False,
    "word_gap": 0.13,
    "min_word_evidence": 3.0,
    "margin": 0.05,
    "read_lines": False,
}
NO_READER = {
    **ALL_MASKS,
    "min_contrast": 6,
    "min_height": 6,
    "screen": True,
    "screen_floor": -3.0,
    "screen_cap": 800,
    "read_lines": False,
    "text_threshold": 0.8,
    "extension": 0.3,
    "min_evidence": 3.0,
    "min_best_score": 0.98,
    "min_word_evidence": 2.0,
    "margin": 0.06,
}

VARIANTS = {
    "paper": Variant("The paper's stages and figures, with no line reader and no pretrained network", PAPER),
    "one_binarisation": Variant(
        "As paper, with the contrast binarisation only", {"binarisations": 1}, "paper"
    ),
    "two_binarisations": Variant("As paper, without the binarisation of hue", {"binarisations": 2}, "paper"),
    "no_linkage": Variant("As paper, without single-linkage clustering", {"linkage": 0.0}, "paper"),
    "no_word_gaps": Variant("As paper, but lines are not cut into words", {"split_lines": False}, "paper"),
    "no_reader": Variant(
        "Our screen, strip CNN and line grouping, with word gaps in place of the line reader", NO_READER
    ),
}
