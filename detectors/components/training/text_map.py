"""Trains the text map's network, on patches of every scale and angle. It needs no GPU."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from detectors.common.pyramid import Pyramid
from detectors.common.training.export import export
from detectors.common.training.loop import Solver, best_device, optimise
from detectors.components.text_map import CELL, USUAL_HEIGHT
from detectors.components.training.photos import OutlinedImage, outlined_images
from harness.boxes import Floats

SOLVER = Solver(steps=20_000, batch=16, rate=6e-3, weight_decay=0.03)
IMAGES = {
    "totaltext": 1101,
    "icdar15": 940,
    "msra_td500": 300,
    "scenes": 600,
    "characters": 400,
    "pages": 150,
    "patterns": 400,
}
SHARES = {
    "totaltext": 0.34,
    "icdar15": 0.25,
    "msra_td500": 0.12,
    "scenes": 0.14,
    "characters": 0.08,
    "pages": 0.03,
    "patterns": 0.04,
}
PATCH = 160
SHARE_ON_TEXT = 0.65
MOST_SEGMENTS = 64
SMALLEST, LARGEST, FAR_TOO_LARGE = 5.5, 32, 56
"""Text heights in the patch. Text outside the first two is ignored, and above the last it is background."""


class Source:
    """A grey photo, and its words as straight segments of their centre lines."""

    def __init__(self, photo: OutlinedImage) -> None:
        self.pyramid = Pyramid(np.asarray(cv2.cvtColor(photo.image, cv2.COLOR_RGB2GRAY), np.uint8))
        self.size = np.array(photo.image.shape[1::-1])
        parts = map(segments_of, photo.words.outlines(), photo.words.ignore)
        self.segments = np.vstack([np.empty((0, 6)), *parts])
        self.legible = self.segments[(self.segments[:, 5] > 0) & (self.segments[:, 4] > SMALLEST)]

    def cut(self, random: np.random.Generator) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
        """A patch, and the segments in it."""
        if len(self.legible) and random.random() < SHARE_ON_TEXT:
            segment = self.legible[random.integers(len(self.legible))]
            step = max(0.6, segment[4] / np.exp(random.uniform(np.log(7), np.log(27))))
            centre = (segment[:2] + segment[2:4]) / 2 + random.uniform(-0.35, 0.35, 2) * PATCH * step
        else:
            step = np.exp(random.uniform(-0.1, np.log(self.size.min() / PATCH) + 0.3))
            centre = random.uniform(0.1, 0.9, 2) * self.size
        angle = random.uniform(-1, 1) * random.choice([0, 0.1, 0.7, np.pi], p=[0.35, 0.15, 0.25, 0.25])
        rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        origin = centre - step * rotation @ (PATCH / 2, PATCH / 2)
        patch = self.pyramid.cut(np.column_stack([step * rotation, origin])[None], PATCH, PATCH)[0]

        ends = (self.segments[:, :4].reshape(-1, 2, 2) - origin) @ rotation / step
        heights = self.segments[:, 4:5] / step
        in_patch = ((ends.min(1) < PATCH + heights) & (ends.max(1) > -heights)).all(1)
        moved = np.column_stack([ends.reshape(-1, 4), heights, self.segments[:, 5]])
        shown = moved[in_patch & (heights[:, 0] < FAR_TOO_LARGE)]
        if len(shown) > MOST_SEGMENTS:
            return self.cut(random)
        return patch, shown.astype(np.float32)


def segments_of(outline: Floats, ignore: bool) -> Floats:
    """Rows of the start's x and y, the end's x and y, the height, and 1 if it is to be learnt."""
    if ignore or len(outline) % 2:
        outline = cv2.boxPoints(cv2.minAreaRect(outline.astype(np.float32))).astype(np.float64)
        ignore = True
    if len(outline) == 4:
        top_side, right_side = np.linalg.norm(np.diff(outline[:3], axis=0), axis=1)
        if right_side > (1 if ignore else 2.5) * top_side:  # A vertical line, labelled as an upright box.
            outline = np.roll(outline, -1, axis=0)
    top, bottom = outline[: len(outline) // 2], outline[::-1][: len(outline) // 2]
    middle, across = (top + bottom) / 2, bottom - top
    along = np.diff(middle, axis=0)
    along /= np.linalg.norm(along, axis=1, keepdims=True) + 1e-9
    mean_across = (across[:-1] + across[1:]) / 2
    heights = np.abs(along[:, 0] * mean_across[:, 1] - along[:, 1] * mean_across[:, 0])
    return np.column_stack([middle[:-1], middle[1:], heights.clip(1), np.full(len(heights), not ignore)])


def _unit(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class TextMapNetwork(nn.Module):
    """From grey images (rows, height, width) to the six values per cell that `text_map` describes."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_unit(1, 16, 4, 2), _unit(16, 24, 3, 2), _unit(24, 32, 3, 2), _unit(32, 32))
        self.coarse = nn.Sequential(_unit(32, 64, 3, 2), _unit(64, 64), _unit(64, 64), _unit(64, 32, 1))
        self.head = nn.Sequential(_unit(32, 32), nn.Conv2d(32, 6, 1))

    def forward(self, images: Tensor) -> Tensor:
        fine = self.fine((images[:, None].float() - 128) / 64)
        return self.head(fine + functional.interpolate(self.coarse(fine), scale_factor=2.0))


def _relit(patches: Tensor) -> Tensor:
    def draw() -> Tensor:
        return torch.rand(len(patches), 1, 1, device=patches.device)

    pixels = patches.float()
    pixels = torch.where(draw() < 0.3, 255 - pixels, pixels)
    pixels = torch.lerp(255 * draw(), pixels, 1.15 - 0.95 * draw() ** 2)
    return (pixels + torch.randn_like(pixels[:1]) * 6 * draw() ** 3).clamp(0, 255)


def map_loss(network: nn.Module, patches: Tensor, segments: Tensor) -> Tensor:
    answers = network(_relit(patches)).flatten(2).transpose(1, 2)
    ticks = torch.arange(CELL / 2, PATCH, CELL, device=patches.device)
    cells = torch.cartesian_prod(ticks, ticks).flip(1)

    # Each cell belongs to the segment that is nearest in that segment's heights.
    start, span = segments[:, None, :, :2], (segments[..., 2:4] - segments[..., :2])[:, None]
    length = span.norm(dim=3).clamp(min=1e-3)
    cosine, sine = (span / length[..., None]).unbind(3)
    x, y = (cells[None, :, None] - start).unbind(3)
    along, across = x * cosine + y * sine, y * cosine - x * sine
    beyond = torch.maximum(-along, along - length).clamp(min=0)
    height, legible = segments[:, None, :, 4], segments[:, None, :, 5] > 0
    near = (height > 0) & (across.abs() < 0.6 * height + CELL / 2) & (beyond < 0.5 * height + CELL / 2)
    nearest = torch.where(near, (across.abs() + beyond) / height, torch.inf).argmin(2, keepdim=True)

    def of_nearest(values: Tensor) -> Tensor:
        return values.expand_as(along).gather(2, nearest)[..., 0]

    across, beyond, height, legible, cosine, sine = map(
        of_nearest, (across, beyond, height, legible, cosine, sine)
    )
    text = legible & (height > SMALLEST) & (height < LARGEST) & (beyond < 1)
    text &= across.abs() < (0.35 * height).clamp(min=CELL / 2)
    known = text | ~near.any(2)

    # Focal loss: nearly all of the background is easy.
    cost = functional.binary_cross_entropy_with_logits(answers[..., 0], text.float(), reduction="none")
    text_loss = (cost * (1 - torch.exp(-cost)) * known).sum()
    shift = across / CELL
    targets = [
        (height / USUAL_HEIGHT).log(),
        cosine**2 - sine**2,
        2 * cosine * sine,
        shift * sine,
        -shift * cosine,
    ]
    misfit = functional.smooth_l1_loss(
        answers[text][:, 1:], torch.stack(targets, 2)[text], reduction="sum", beta=0.1
    )
    return (text_loss + 0.6 * misfit) / (text.sum() + len(patches))


def _batches(sources: Mapping[str, Sequence[Source]], size: int, seed: int) -> Iterator[list[Tensor]]:
    random = np.random.default_rng(seed)
    while True:
        pools = [sources[name] for name in random.choice(list(SHARES), size, p=list(SHARES.values()))]
        patches, labels = zip(
            *(pool[int(random.integers(len(pool)))].cut(random) for pool in pools), strict=True
        )
        segments = np.zeros((size, max(1, *map(len, labels)), 6), np.float32)
        for row, shown in zip(segments, labels, strict=True):
            row[: len(shown)] = shown
        yield [torch.as_tensor(np.array(patches)), torch.as_tensor(segments)]


def train_text_map(seed: int, path: Path) -> Path:
    sources = {
        name: [Source(photo) for photo in islice(outlined_images(name, seed), count)]
        for name, count in IMAGES.items()
    }
    torch.manual_seed(seed)
    network = TextMapNetwork().to(best_device(), memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimise(network, _batches(sources, SOLVER.batch, seed), map_loss, SOLVER)
    return export(network, {"images": np.zeros((2, PATCH, PATCH), np.uint8)}, path, free_axes=(1, 2))
