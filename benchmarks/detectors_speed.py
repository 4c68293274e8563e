"""Times detectors against rapidocr, each at its best worker count, and on the hardest kinds of image.

python benchmarks/detectors_speed.py [DETECTOR...] [--dataset icdar13] [--limit N]
"""

from __future__ import annotations

import argparse
import os
import statistics
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from processes import harness_json

from harness.data import load_dataset
from harness.records import current_environment
from harness.reporting.tables import aligned

YARDSTICK = "rapidocr"
USUAL_IMAGES = 20


def speed(detectors: list[str], data: list[str], rounds: int, scratch: Path) -> str:
    """Each round goes through all the detectors, so that a busy spell on the machine hits them alike."""
    cores = current_environment().cores
    counts = sorted({1, max(1, cores // 2), cores})
    seconds: dict[str, dict[int, list[float]]] = {name: {count: [] for count in counts} for name in detectors}
    memory = dict.fromkeys(detectors, 0.0)
    for _ in range(rounds):
        for count in counts:
            for name in detectors:
                report, peak = harness_json(
                    "run", "--detector", name, *data, "--workers", count, "--results-dir", scratch
                )
                seconds[name][count].append(report["seconds_per_image"])
                memory[name] = max(memory[name], peak)
    least = {name: [min(times) for times in own.values()] for name, own in seconds.items()}
    rows = [["s an image", *(f"workers: {count}" for count in counts), f"best / {YARDSTICK}", "peak MB"]]
    for name, times in least.items():
        ratio = min(times) / min(least[YARDSTICK])
        rows.append([name, *(f"{time:.3f}" for time in times), f"{ratio:.2f}", f"{memory[name]:.0f}"])
    return aligned(rows)


def hard_images(photo: Image.Image) -> dict[str, Image.Image]:
    random = np.random.default_rng(0)
    grain = random.normal(0, 4, (3000, 4000, 1)).astype(np.float32)
    large = (np.asarray(photo.resize((4000, 3000))) + grain).clip(0, 255).astype(np.uint8)
    page = Image.new("RGB", (1700, 2200), "white")
    font, letters = ImageFont.load_default(26), list("etaoinshrdlucmfwypgb")
    for top in range(80, 2100, 36):
        line = " ".join("".join(random.choice(letters, random.integers(2, 10))) for _ in range(18))
        ImageDraw.Draw(page).text((80, top), line, "black", font)
    noise = random.integers(256, size=(960, 1280, 3), dtype=np.uint8)
    return {"12 megapixels": Image.fromarray(large), "dense text": page, "noise": Image.fromarray(noise)}


def extremes(detectors: list[str], dataset: str, split: str | None, scratch: Path) -> str:
    samples = load_dataset(dataset, split).samples
    usual = samples[:: max(1, len(samples) // USUAL_IMAGES)][:USUAL_IMAGES]
    hard = hard_images(Image.fromarray(usual[0].load_image()))
    folder = scratch / "photos"
    folder.mkdir()
    # The first image also pays for loading the models, so it comes twice.
    for number, sample in enumerate([usual[0], *usual]):
        (folder / f"{number}.jpg").write_bytes(sample.read_bytes())
    for number, image in enumerate(hard.values(), len(usual) + 1):
        image.save(folder / f"{number}.jpg", quality=92)
    rows = [["detect, s", "usual (mean)", *hard, "peak MB"]]
    for name in detectors:
        report, peak = harness_json(
            "detect", folder, "--detector", name, "--workers", 1, "--overlays", scratch / "overlays"
        )
        times = [image["seconds"] for image in report["images"][1:]]
        mean = statistics.mean(times[: len(usual)])
        ratios = (f"{time:.2f} ({time / mean:.1f}x)" for time in times[len(usual) :])
        rows.append([name, f"{mean:.3f}", *ratios, f"{peak:.0f}"])
    return aligned(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detectors", nargs="*", default=["context_crf", "multilevel_cc"])
    parser.add_argument("--dataset", default="icdar13")
    parser.add_argument("--split")
    parser.add_argument("--limit")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--only", choices=["speed", "extremes"])
    options = parser.parse_args()
    os.environ.pop("OMP_NUM_THREADS", None)  # It would cap each worker's share of the cores.
    detectors = list(dict.fromkeys([YARDSTICK, *options.detectors]))
    data = [f"--{key}={value}" for key in ("dataset", "split", "limit") if (value := vars(options)[key])]
    machine = current_environment()
    print(f"{machine.processor}, {machine.cores} cores, {' '.join(data)}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        if options.only != "extremes":
            print(speed(detectors, data, options.rounds, Path(scratch)), end="\n\n", flush=True)
        if options.only != "speed":
            print(extremes(detectors, options.dataset, options.split, Path(scratch)))


if __name__ == "__main__":
    main()
