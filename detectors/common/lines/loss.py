"""What the reader's network should say of each cell of a strip, and the cost of saying otherwise."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from detectors.common.lines.samples import UNSURE, WORD
from detectors.common.lines.strips import CELL, EDGE_UNIT

SMALLEST, LARGEST, FAR_TOO_LARGE = 9, 46, 72
"""Heights in the strip. Between the last two a word is neither asked for nor forbidden."""
GAP_WEIGHT, EDGE_WEIGHT, TEXT_WEIGHT = 2.5, 2.0, 0.3
SHORT_WEIGHT = 1.3
"""A box that cuts letters off is worse than a loose one, so an edge in doubt moves outwards."""


def recoloured(strips: Tensor) -> Tensor:
    """Other paint, other light and another sensor."""
    pixels, rows = strips.float() / 255, len(strips)

    def draw(*shape: int) -> Tensor:
        return torch.rand(rows, *shape, *[1] * (3 - len(shape)), device=strips.device)

    pixels = torch.where(draw() < 0.3, pixels.flip(3), pixels)
    pixels = torch.where(draw() < 0.2, pixels.roll(1, 3), pixels)
    pixels = torch.where(draw() < 0.2, 1 - pixels, pixels) ** (0.9 * draw() - 0.45).exp()
    pixels = torch.lerp(pixels.mean(3, keepdim=True), pixels, (1.6 * draw() - 0.15).clamp(min=0))
    pixels = pixels * (0.85 + 0.3 * draw(1, 1, 3)) * (1.3 - draw() ** 2)
    return 255 * (pixels + torch.randn_like(pixels) * 0.03 * draw() ** 3).clamp(0, 1)


def strip_loss(network: nn.Module, strips: Tensor, labels: Tensor, complete: Tensor) -> Tensor:
    with torch.autocast(strips.device.type, torch.bfloat16, enabled=strips.is_cuda):
        answers = network(recoloured(strips))
    strip_height, strip_width = strips.shape[1:3]
    left, top, right, bottom, kind = labels[..., None].unbind(2)
    height, width = (bottom - top).clamp(min=1), (right - left).clamp(min=1)
    y, x = (torch.arange(CELL / 2, side, CELL, device=strips.device) for side in (strip_height, strip_width))
    off_row, off_column = (y - (top + bottom) / 2).abs(), (x - (left + right) / 2).abs()

    def painted(values: Tensor, rows: float, columns: float) -> Tensor:
        """Sums each box's value over the cells within it, once it has grown by these shares of its height."""
        in_rows = off_row <= ((0.5 + rows) * height).clamp(min=CELL / 2)
        in_columns = off_column <= (width / 2 + columns * height).clamp(min=CELL / 2)
        return torch.einsum("bkh,bkw,bkv->bhwv", in_rows.float(), in_columns.float(), values.float()).squeeze(
            3
        )

    shown = (bottom.clamp(max=strip_height) - top.clamp(min=0) > 0.55 * height) & (
        right.clamp(max=strip_width) - left.clamp(min=0) > 0.8 * torch.minimum(width, height)
    )
    asked = (kind > 0) & (kind < UNSURE) & shown & (height >= SMALLEST) & (height <= LARGEST)
    word, unsure = asked & (kind == WORD), (kind > 0) & ~asked & (height < FAR_TOO_LARGE)
    known = (complete[:, None, None] | (painted(word, 0.1, 0.1) > 0)) & (painted(unsure, 0.05, 0.1) == 0)

    core = painted(word, -0.25, -0.25) == 1
    outside = known & (painted(word, -0.15, -0.1) == 0) & (painted(asked & ~word, 0.1, 0.2) == 0)
    beside = painted(word, -0.2, 0.3) > 0
    # A short word counts as much in the score as a long one.
    core_weight = core * painted(word * (3.5 * height / width).sqrt().clamp(0.7, 2), -0.25, -0.25)
    weight = core_weight + outside * torch.where(beside, GAP_WEIGHT, 1.0)
    core_loss = binary_cross_entropy_with_logits(answers[..., 0], core.float(), weight, reduction="sum")

    text = painted(asked, -0.1, -0.1) > 0
    weight = (text | (known & (painted(asked, 0.1, 0.1) == 0))).float()
    text_loss = binary_cross_entropy_with_logits(answers[..., 1], text.float(), weight, reduction="sum")

    box = painted(word * labels[..., :4], -0.25, -0.25)
    distances = torch.stack(
        [x - box[..., 0], y[:, None] - box[..., 1], box[..., 2] - x, box[..., 3] - y[:, None]], 3
    )
    size = (box[..., 3:] - box[..., 1:2]).clamp(min=SMALLEST)
    in_strip = torch.stack([box[..., 0] > 0, core, box[..., 2] < strip_width, core], 3)
    weight = core_weight[..., None] * in_strip * (distances < 2 * size) / size
    excess = answers[..., 2:] * EDGE_UNIT - distances
    edge_loss = (torch.maximum(excess * (2 - SHORT_WEIGHT), -excess * SHORT_WEIGHT) * weight).sum()
    return (core_loss + TEXT_WEIGHT * text_loss + EDGE_WEIGHT * edge_loss) / (core.sum() + len(strips))
