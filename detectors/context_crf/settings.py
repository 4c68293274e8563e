"""The settings of `context_crf`, and its named variants."""

from typing import Literal

from pydantic import Field

from detectors.components.pipeline import PipelineSettings
from detectors.context_crf.crf import Nodes
from harness.api import Variant


class ContextCrfSettings(PipelineSettings):
    scheme: int = Field(2, ge=1, le=4, description="1: no context; 2: in CNN and SVM; 3: in SVM; 4: fake.")
    crf: bool = Field(True, description="Refine the context with the fully connected CRF.")
    crf_nodes: Nodes = Field("cells", description="The CRF's nodes; `pixels` needs the `densecrf` extra.")
    streamer: bool = Field(True, description="Count text streamers among the scene classes.")
    max_gain: float = Field(3.0, ge=1, le=16, description="Raise faint contrast by up to this factor first.")
    colour: bool = Field(True, description="Find MSERs on a and b as well as on grey.")
    colour_reduction: int = Field(3, ge=1, le=8, description="Reduce a and b by this factor first.")
    mser_sets: Literal["four", "one"] = Field("one", description="The paper's four MSER settings, or one.")
    integrate: bool = Field(False, description="Merge the MSERs into flat maps, by Algorithm 1.")
    screen: int = Field(1500, ge=0, description="Without `integrate`, only so many reach the CNN; 0 for all.")
    network: Literal["kmeans", "deep"] = Field("deep", description="The paper's two-layer CNN, or ours.")
    recover: bool = Field(True, description="Take back rejected letters that lie in a gap of a line.")
    edge_pairs: bool = Field(False, description="Drop isolated components that lack parallel edges.")
    max_lines: int = Field(100, ge=1, description="Pass at most this many lines to the line reader.")
    text_threshold: float = Field(0.3, ge=0, le=1, description="Components scored above this are text.")

    @property
    def view_key(self) -> tuple[int, float]:
        """All that the pixels of a photo's view depend on."""
        return self.longest_side, self.max_gain

    @property
    def refinement(self) -> Nodes | None:
        """The CRF's nodes, or None without a CRF."""
        return self.crf_nodes if self.crf else None

    @property
    def screened(self) -> bool:
        return self.screen > 0 and not self.integrate


PAPER = {
    "crf_nodes": "pixels",
    "longest_side": 1024,
    "max_gain": 1.0,
    "text_threshold": 0.5,
    "colour_reduction": 2,
    "mser_sets": "four",
    "integrate": True,
    "screen": 0,
    "network": "kmeans",
    "edge_pairs": True,
    "read_lines": False,
}

DEFAULT_SETTINGS, PAPER_SETTINGS = (
    ContextCrfSettings.model_validate({}),
    ContextCrfSettings.model_validate(PAPER),
)

VARIANTS = {
    "paper": Variant("The method as published", PAPER),
    "scheme1": Variant("CNN and SVM trained without context", {"scheme": 1}, "paper"),
    "scheme2": Variant(
        "CNN and SVM trained together with context: the same as paper", {"scheme": 2}, "paper"
    ),
    "scheme3": Variant("Only the SVM is trained with context", {"scheme": 3}, "paper"),
    "scheme4": Variant("As scheme 3, with a context of 1/14 everywhere", {"scheme": 4}, "paper"),
    "grey": Variant("MSERs on grey only", {"colour": False}, "paper"),
    "no_crf": Variant("The boosted context, not refined", {"crf": False}, "paper"),
    "no_streamer": Variant("Context without the text-streamer class", {"streamer": False}, "paper"),
    "no_integration": Variant("The distinct MSERs, without Algorithm 1", {"integrate": False}, "paper"),
    "no_recovery": Variant("Grouping takes back no missed letters", {"recover": False}, "paper"),
}
