"""Times detectors against RapidOCR at 640 pixels, on one core. It scores nothing.

python benchmarks/detectors_speed.py [DETECTOR...] [--dataset icdar13] [--split NAME] [--limit N]
"""

from __future__ import annotations

import argparse
import os
from time import process_time

import cv2
import numpy as np

from harness.data import load_dataset
from harness.plugins.registry import load_detector
from harness.reporting.tables import aligned

YARDSTICK = "rapidocr at 640"
YARDSTICK_SETTINGS = {"longest_side": 640, "unclip_ratio": 1.0}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detectors", nargs="*", default=["context_crf", "multilevel_cc"])
    parser.add_argument("--dataset", default="icdar13")
    parser.add_argument("--split")
    parser.add_argument("--limit", type=int)
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"  # The networks read this as they load.
    cv2.setNumThreads(1)

    detectors = {YARDSTICK: load_detector("rapidocr", YARDSTICK_SETTINGS)}
    detectors |= {name: load_detector(name) for name in options.detectors}
    samples = load_dataset(options.dataset, options.split).samples[: options.limit]
    for detector in detectors.values():  # Loads the models.
        detector.detect(samples[0].load_image())

    # Each image goes through all the detectors, so that a busy spell on the machine hits them alike.
    seconds: dict[str, list[float]] = {name: [] for name in detectors}
    for sample in samples:
        image = sample.load_image()
        for name, detector in detectors.items():
            started = process_time()
            detector.detect(image)
            seconds[name].append(process_time() - started)

    rows = [[f"CPU s on {len(samples)} images", "mean", "median", "slowest", f"mean / {YARDSTICK}"]]
    for name, times in seconds.items():
        figures = (f"{summary:.3f}" for summary in (np.mean(times), np.median(times), max(times)))
        rows.append([name, *figures, f"{sum(times) / sum(seconds[YARDSTICK]):.2f}"])
    print(aligned(rows))


if __name__ == "__main__":
    main()
