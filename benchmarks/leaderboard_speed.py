"""Times the whole `leaderboard` command on one board of many records, in CPU seconds.

The records are the size of ICDAR 2013's: 233 images, four protocols, and detections with confidences.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import typer
from processes import measure

from harness import evaluate
from harness.records import RunRecord

IMAGES = 233
DISTINCT = 100
"""Runs that are scored. Each is then saved under many names, which the command does not profit from."""


def simulated_runs() -> list[RunRecord]:
    random = np.random.default_rng(0)
    truth = {}
    for number in range(IMAGES):
        tops = 100 * np.arange(random.geometric(0.2))
        sizes = random.integers([40, 10], [300, 90], (len(tops), 2))
        truth[f"img_{number}"] = np.column_stack([0 * tops, tops, sizes[:, 0], tops + sizes[:, 1]])
    runs = []
    for recall in random.uniform(0.5, 0.9, DISTINCT):
        found = {}
        for image, words in truth.items():
            boxes = words[random.random(len(words)) < recall]
            boxes = boxes + random.integers(0, 5, boxes.shape)
            found[image] = {"boxes": boxes, "scores": random.random(len(boxes)).round(4)}
        runs.append(evaluate(truth, found).record("run"))
    return runs


def write_records(folder: Path, count: int) -> None:
    runs = simulated_runs()
    for number in range(count):
        run = runs[number % len(runs)]
        detector = run.detector.model_copy(update={"name": f"run_{number}"})
        named = run.model_copy(update={"detector": detector, "seconds": np.full(IMAGES, 0.123456)})
        (folder / f"run_{number}.json").write_text(named.model_dump_json(), "utf-8")


def main(records: int = 5000) -> None:
    with tempfile.TemporaryDirectory() as name:
        write_records(Path(name), records)
        command = [sys.executable, "-m", "harness", "leaderboard", "--no-reference", "--results-dir", name]
        for options in [], ["--top", "50"], ["--json"]:
            seconds = measure([*command, *options]).cpu
            print(f"{seconds:5.1f} CPU seconds for {records:,} records: leaderboard {' '.join(options)}")


if __name__ == "__main__":
    typer.run(main)
