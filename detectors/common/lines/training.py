"""Trains the line reader: at length without the validated sets, then briefly with them."""

import copy
import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import torch
from safetensors.torch import load_file, save_file
from torch.utils.data import DataLoader

from detectors.common.lines.loss import strip_loss
from detectors.common.lines.network import ReaderNetwork
from detectors.common.lines.reader import reader_weights
from detectors.common.lines.samples import Source, Strips
from detectors.common.synthetic.backgrounds import load_backdrops
from detectors.common.training.export import export
from detectors.common.training.loop import Solver, best_device, optimise
from detectors.common.training.photos import FOLDS, real_photos
from harness.api import Training
from harness.records.environment import usable_cores

log = logging.getLogger(__name__)

# The folds share the long first phase, so it must see none of their photos.
PRETRAINING = Solver(steps=23_000, batch=640, rate=2e-3, weight_decay=0.05)
PRETRAINING_SHARES = {"synthetic": 0.7, "msra_td500": 0.3}
FINE_TUNING = Solver(steps=650, batch=640, rate=5e-4, weight_decay=0.05)
FINE_TUNING_SHARES = {"synthetic": 0.38, "msra_td500": 0.2, "icdar13": 0.3, "svt": 0.12}
CALIBRATION_STRIPS = 192


def train_reader(request: Training, seed: int) -> Sequence[Path]:
    """The first phase leaves a checkpoint in the output folder, and is skipped if that is there."""
    cv2.setNumThreads(0)  # OpenCV's threads do not survive a fork.
    torch.manual_seed(seed)
    torch.backends.cudnn.benchmark = True
    with ThreadPoolExecutor() as pool:
        real = {source: list(pool.map(Source, real_photos(source))) for source in ("icdar13", "svt")}
        msra = {"msra_td500": list(pool.map(Source, load_backdrops()))}

    pretrained = ReaderNetwork()
    checkpoint = (request.out / reader_weights(seed)).with_suffix(".checkpoint.safetensors")
    if checkpoint.exists():
        log.info("continuing from %s", checkpoint)
        pretrained.load_state_dict(load_file(checkpoint))
    else:
        if best_device().type == "cpu":
            log.warning("without a GPU the reader takes days; --part trains the others alone")
        pretrained.load_pretrained()
        _train(pretrained, Strips(msra, PRETRAINING_SHARES, PRETRAINING.batch, (seed, 0)), PRETRAINING)
        checkpoint.parent.mkdir(parents=True, exist_ok=True)
        save_file({name: values.contiguous() for name, values in pretrained.state_dict().items()}, checkpoint)

    written = []
    for fold in [None, *range(FOLDS if request.folds else 0)]:
        log.info("fine-tuning the reader%s", "" if fold is None else f" without fold {fold}")
        strips = Strips({**msra, **_without(real, fold)}, FINE_TUNING_SHARES, FINE_TUNING.batch, (seed, 1))
        network = copy.deepcopy(pretrained)
        _train(network, strips, FINE_TUNING)
        _average_with(network, pretrained)
        examples = {"strips": next(iter(strips))[0][:CALIBRATION_STRIPS]}
        written.append(
            export(network, examples, request.out / reader_weights(seed, fold), True, free_axes=(1, 2))
        )
    return written


def _average_with(network: ReaderNetwork, pretrained: ReaderNetwork) -> None:
    """The few real words are soon learnt by heart, and going halfway back undoes that."""
    start = pretrained.state_dict()
    network.load_state_dict({name: (start[name] + end) / 2 for name, end in network.state_dict().items()})


def _without(real: Mapping[str, Sequence[Source]], fold: int | None) -> dict[str, list[Source]]:
    return {name: [source for source in sources if source.fold != fold] for name, sources in real.items()}


def _train(network: ReaderNetwork, strips: Strips, solver: Solver) -> None:
    device = best_device()
    workers = max(1, usable_cores() - 2)
    loader = DataLoader(strips, batch_size=None, num_workers=workers, pin_memory=device.type == "cuda")
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimise(network, loader, strip_loss, solver)
    network.cpu().eval()
