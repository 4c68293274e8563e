"""Random changes to a batch of patches that leave text text."""

import torch
from torch import Tensor
from torch.nn import functional


def augmented(patches: Tensor, is_text: Tensor) -> Tensor:
    count = len(patches)

    def uniform(*shape: int) -> Tensor:
        return torch.rand(count, *shape, device=patches.device)

    planes = patches.permute(0, 3, 1, 2)[:, torch.randperm(3)].float()
    signs = torch.where(
        (uniform(2, 1) < 0.4) & ~is_text[:, None, None], -1, 1
    )  # Only background is mirrored.
    warps = signs * torch.eye(2, 3, device=patches.device)
    warps += (uniform(2, 3) - uniform(2, 3)) * warps.new_tensor([[0.15, 0.2, 0.1], [0.12, 0.15, 0.1]])
    grid = functional.affine_grid(warps, list(planes.shape), align_corners=False)
    planes = functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)

    distant = planes[: count // 5]  # Batches are drawn at random, so their first rows are too.
    small = functional.adaptive_avg_pool2d(distant, int(torch.randint(11, 22, ())))
    distant.copy_(functional.interpolate(small, planes.shape[2:], mode="bilinear"))
    contrast = (0.3 + uniform(1, 1, 1)) * torch.where(uniform(1, 1, 1) < 0.3, -1, 1)
    return (planes * contrast).permute(0, 2, 3, 1).contiguous()
