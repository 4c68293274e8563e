"""The reader's network: the first three stages of ResNet-18, with a small decoder."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from harness.support.paths import offline

PRETRAINED = "timm/resnet18.a1_in1k"
LEAST_CONTRAST = 12.0


def _unit(inputs: int, outputs: int, kernel: tuple[int, int] = (1, 1), spread: int = 1) -> nn.Sequential:
    padding = (kernel[0] // 2, kernel[1] // 2 * spread)
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=padding, dilation=(1, spread), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    """Its parts bear the names that the pretrained weights use."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        shortcut = [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)]
        self.downsample = nn.Sequential(*(shortcut if stride > 1 else []))

    def forward(self, features: Tensor) -> Tensor:
        change = self.bn2(self.conv2(self.bn1(self.conv1(features)).relu()))
        return (change + self.downsample(features)).relu()


class _Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(_Residual(inputs, outputs), _Residual(outputs, outputs))
            for inputs, outputs in [(64, 64), (64, 128), (128, 256)]
        )

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        fine = self.layer1(functional.max_pool2d(self.bn1(self.conv1(pixels)).relu(), 3, 2, 1))
        middle = self.layer2(fine)
        return fine, middle, self.layer3(middle)


class ReaderNetwork(nn.Module):
    """From strips (rows, height, width, RGB) to six values a cell.

    They are the logit that it lies in a word's core, the logit that it lies on text, and its distances to the
    word's left, top, right and bottom.
    """

    def __init__(self) -> None:
        super().__init__()
        self.backbone = _Backbone()
        self.narrow = _unit(256, 128)
        # Whether a gap parts words depends on the other gaps in the line, so look far along it.
        self.along = nn.ModuleList(_unit(128, 128, (1, 3), spread) for spread in (1, 2, 4))
        self.from_coarse, self.from_middle, self.from_fine = _unit(128, 96), _unit(128, 96), _unit(64, 64)
        self.mix_middle, self.mix_fine = _unit(96, 64, (3, 3)), _unit(64, 48, (3, 3))
        # A matrix product is left unquantised, which keeps the edges exact.
        self.head = nn.Linear(48, 6, bias=False)

    def load_pretrained(self) -> None:
        weights = load_file(hf_hub_download(PRETRAINED, "model.safetensors", local_files_only=offline()))
        self.backbone.load_state_dict({name: weights[name] for name in self.backbone.state_dict()})

    def forward(self, strips: Tensor) -> Tensor:
        pixels = strips.float()
        pixels = pixels - pixels.mean((1, 2), keepdim=True)
        contrast = (pixels * pixels).mean((1, 2, 3), keepdim=True).sqrt().clamp(min=LEAST_CONTRAST)
        fine, middle, coarse = self.backbone((pixels / contrast).clamp(-5, 5).permute(0, 3, 1, 2))
        features = self.narrow(coarse)
        for unit in self.along:
            features = features + unit(features)
        features = self.mix_middle(_doubled(self.from_coarse(features)) + self.from_middle(middle))
        features = self.mix_fine(_doubled(features) + self.from_fine(fine))
        with torch.autocast(strips.device.type, enabled=False):
            return self.head(features.permute(0, 2, 3, 1).float())


def _doubled(features: Tensor) -> Tensor:
    with torch.autocast(features.device.type, enabled=False):
        return functional.interpolate(features, scale_factor=2.0)
