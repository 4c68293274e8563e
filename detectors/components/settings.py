"""The settings that both methods have."""

from typing import Literal

from pydantic import Field

from detectors.components.outlines import Outlines
from harness.api import Device, Settings


class PipelineSettings(Settings):
    seed: int = Field(0, ge=0, description="Use the weights trained with this seed.")
    fold: int | None = Field(None, ge=0, le=4, description="Use the weights trained without this fold.")
    device: Device = "cpu"
    longest_side: int = Field(480, ge=32, le=4096, description="Components are found at this size or less.")
    text_threshold: float = Field(0.5, ge=0, le=1, description="Components scored above this are text.")

    read_lines: bool = Field(True, description="Let the line reader check the lines and cut out words.")
    lines_from: Literal["both", "components", "text_map"] = Field(
        "both", description="What proposes lines to the line reader."
    )
    group_threshold: float = Field(0.4, ge=0, le=1, description="Groups of components above this are read.")
    map_threshold: float = Field(0.7, ge=0, le=1, description="The text map's lines above this are read.")
    support: float = Field(1.0, ge=0, description="The log-odds that a word gains if a component backs it.")
    word_threshold: float = Field(0.6, ge=0, le=1, description="Read words scored above this are kept.")
    min_word_height: int = Field(8, ge=1, description="Lower read words are too small to read, and dropped.")
    word_margin: float = Field(1, ge=0, description="Widen read words by so many pixels on each side.")
    join_words: bool = Field(False, description="Return the lines that the read words form.")
    outlines: Outlines = Field("polygons", description="The shape of read words that are not level.")

    @property
    def shared_parts(self) -> dict[str, bool]:
        """The weights that both methods share, in training order, and whether these settings use them."""
        return dict.fromkeys(["reader", "text_map", "verifier"], self.read_lines)
