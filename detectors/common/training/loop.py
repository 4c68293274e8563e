"""A seeded training loop for data that fits on the device: a GPU when there is one."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

log = logging.getLogger(__name__)

NetworkT = TypeVar("NetworkT", bound=nn.Module)

REPORTS = 10


@dataclass(frozen=True)
class Solver:
    steps: int
    batch: int
    rate: float
    weight_decay: float = 0.0
    kind: Literal["adamw", "sgd"] = "adamw"
    """AdamW follows a one-cycle schedule; SGD keeps its rate, with momentum 0.9."""


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fit(
    build: Callable[[], NetworkT],
    columns: Sequence[NDArray | Tensor],
    loss: Callable[..., Tensor],
    solver: Solver,
    seed: int,
    chances: NDArray | None = None,
) -> NetworkT:
    """Trains `build()` on `loss(network, *batch)`, and returns it on the CPU, ready for inference.

    A batch is the same random rows of every column, drawn in proportion to `chances` if given. Columns keep
    their types, so crops can stay bytes until `loss` converts and augments them.
    """
    torch.manual_seed(seed)
    device = best_device()
    network = build().to(device).train()
    resident = [torch.as_tensor(column, device=device) for column in columns]
    shares = None if chances is None else chances.astype(np.float64) / chances.sum(dtype=np.float64)
    draws = np.random.default_rng(seed).choice(len(columns[0]), (solver.steps, solver.batch), p=shares)
    batches = ([column[rows] for column in resident] for rows in torch.as_tensor(draws, device=device))
    optimise(network, batches, loss, solver)
    return network.cpu().eval()


def optimise(
    network: nn.Module, batches: Iterable[Sequence[Tensor]], loss: Callable[..., Tensor], solver: Solver
) -> None:
    """Takes the solver's steps, one per batch, on the device that holds the network."""
    device = next(network.parameters()).device
    optimiser, schedule = _optimiser(network, solver, fused=device.type == "cuda")
    interval, running = max(1, solver.steps // REPORTS), torch.zeros((), device=device)
    for step, batch in enumerate(islice(batches, solver.steps), start=1):
        value = loss(network, *(column.to(device, non_blocking=True) for column in batch))
        optimiser.zero_grad()
        value.backward()
        optimiser.step()
        schedule.step()
        running += value.detach()
        if step % interval == 0:
            log.info("step %d of %d: loss %.4f", step, solver.steps, running.item() / interval)
            running.zero_()


@torch.no_grad()
def outputs(network: nn.Module, *columns: NDArray | Tensor, batch: int = 2048) -> NDArray[np.float32]:
    """The network's output for every row, computed on the best device."""
    device = best_device()
    network.to(device).eval()
    parts = [
        network(*(torch.as_tensor(column[start : start + batch], device=device) for column in columns)).cpu()
        for start in range(0, len(columns[0]), batch)
    ]
    network.cpu()
    return torch.cat(parts).numpy()


def _optimiser(
    network: nn.Module, solver: Solver, fused: bool
) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler]:
    learnt = [parameter for parameter in network.parameters() if parameter.requires_grad]
    if solver.kind == "sgd":
        sgd = torch.optim.SGD(learnt, solver.rate, momentum=0.9, weight_decay=solver.weight_decay)
        return sgd, torch.optim.lr_scheduler.ConstantLR(sgd, factor=1.0)
    adamw = torch.optim.AdamW(learnt, solver.rate, weight_decay=solver.weight_decay, fused=fused)
    return adamw, torch.optim.lr_scheduler.OneCycleLR(adamw, solver.rate, solver.steps + 1, pct_start=0.15)
