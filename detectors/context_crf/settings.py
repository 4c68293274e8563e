"""The settings of `context_crf`, and its named variants."""

from typing import Literal

from pydantic import Field

from detectors.components.settings import PipelineSettings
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
    screen: int = Field(300, ge=0, description="Without `integrate`, only so many reach the CNN; 0 for all.")
    network: Literal["kmeans", "deep"] = Field("deep", description="The paper's two-layer CNN, or ours.")
    recover: bool = Field(True, description="Take back rejected letters that lie in a line or at its ends.")
    edge_pairs: bool = Field(False, description="Drop isolated components that lack parallel edges.")
    min_evidence: float = Field(1.9, ge=0, description="Drop lines whose letters' SVM margins sum to less.")
    margin: float = Field(
        0.1, ge=0, le=1, description="Without the reader, room round a word, in its heights."
    )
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

PAPER_SETTINGS = ContextCrfSettings.model_validate(PAPER)
TRAINING_SETTINGS = ContextCrfSettings.model_validate({"longest_side": 1024, "screen": 1500})
"""Those under which the screen and the deep network get their examples."""

VARIANTS = {
    "paper": Variant("The method as published: MSERs, a two-layer CNN with scene context, grouping", PAPER),
    "no_reader": Variant(
        "The default's candidates and deeper CNN, with the paper's grouping and no line reader",
        {"read_lines": False, "text_threshold": 0.5, "longest_side": 1024, "screen": 1500},
    ),
    "scheme1": Variant("Scheme 1: the CNN and SVM get no scene context", {"scheme": 1}, "paper"),
    "scheme2": Variant(
        "Scheme 2, which is the paper's method: CNN and SVM trained with context", {"scheme": 2}, "paper"
    ),
    "scheme3": Variant(
        "Scheme 3: the CNN is trained first, and only the SVM with context", {"scheme": 3}, "paper"
    ),
    "scheme4": Variant(
        "Scheme 4: as scheme 3, with a fake context of 1/14 for every class", {"scheme": 4}, "paper"
    ),
    "grey": Variant("Candidates from grey only, and none from Lab's a and b", {"colour": False}, "paper"),
    "no_crf": Variant("TextonBoost's scene context, not refined by the CRF", {"crf": False}, "paper"),
    "no_streamer": Variant(
        "Scene context without the text-streamer class, which itself finds text", {"streamer": False}, "paper"
    ),
    "no_integration": Variant(
        "Every distinct MSER is classified, in place of Algorithm 1's maps", {"integrate": False}, "paper"
    ),
    "no_recovery": Variant(
        "Grouping takes back no letters that the classifier missed", {"recover": False}, "paper"
    ),
}
