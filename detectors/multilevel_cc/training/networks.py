"""The two CNNs. Both take crops as rows x height x width x 3 grey levels."""

from __future__ import annotations

from torch import Tensor, nn

from detectors.multilevel_cc.classifier import PAPER_SIZE, STRIP_HEIGHT, STRIP_WIDTH


class Standardise(nn.Module):
    """Zero mean and about unit spread in each crop; the floor keeps noise on a plain surface faint."""

    def forward(self, crops: Tensor) -> Tensor:
        values = crops.permute(0, 3, 1, 2).float()
        centred = values - values.mean((2, 3), keepdim=True)
        return centred / (centred.abs().mean((1, 2, 3), keepdim=True) + 6)


def paper_network() -> nn.Sequential:
    """The paper gives the layers, but its filter counts and strides were in a figure that we lack."""
    network = nn.Sequential(
        Standardise(),
        nn.Conv2d(3, 16, 4, stride=4),
        nn.Conv2d(16, 16, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(16, 32, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(32, 48, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(48 * (PAPER_SIZE // 16) ** 2, 160),
        nn.ReLU(),
        nn.Linear(160, 2),
    )
    # The paper's small fixed rate barely moves torch's default, smaller starting weights.
    first, *hidden, _ = (layer.weight for layer in network if isinstance(layer, nn.Conv2d | nn.Linear))
    nn.init.kaiming_normal_(first, nonlinearity="linear")
    for weights in hidden:
        nn.init.kaiming_normal_(weights)
    return network


def strip_network() -> nn.Sequential:
    """Gives the log-odds of text, and the shifts to the word's top and bottom."""

    def unit(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
        return [
            nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(),
        ]

    return nn.Sequential(
        Standardise(),
        *unit(3, 16, 2),
        *unit(16, 32, 2),
        *unit(32, 48, 1),
        *unit(48, 64, 2),
        *unit(64, 64, 1),
        *unit(64, 96, 2),
        nn.Flatten(),
        nn.Dropout(0.1),
        nn.Linear(96 * (STRIP_HEIGHT // 16) * (STRIP_WIDTH // 16), 128),
        nn.ReLU(),
        nn.Linear(128, 3),
    )
