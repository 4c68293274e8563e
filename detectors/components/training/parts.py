"""What `train` builds for the stages that both methods share."""

from collections.abc import Sequence
from pathlib import Path

from detectors.common.lines.reader import reader_weights
from detectors.common.weights import Network, find_weights, load_network
from detectors.components.training.text_map import train_text_map
from detectors.components.training.verifier import train_verifier
from detectors.components.words import text_map_weights, verifier_weights
from harness.api import Training


def train_shared_part(part: str, request: Training, seed: int) -> Sequence[Path]:
    """`part` is a key of `PipelineSettings.shared_parts`."""

    def newest(name: Path) -> Network:
        return load_network(request.out / name if (request.out / name).exists() else find_weights(name))

    if part == "reader":
        from detectors.common.lines.training import train_reader  # Only the reader needs its libraries.

        return train_reader(request, seed)
    if part == "text_map":
        return [train_text_map(seed, request.out / text_map_weights(seed))]
    reader, text_map = newest(reader_weights(seed)), newest(text_map_weights(seed))
    return [train_verifier(reader, text_map, seed, request.out / verifier_weights(seed))]
