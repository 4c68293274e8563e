"""Times `evaluate` as a whole process, beside the competition's scripts and CLEval, and compares scores.

    python benchmarks/evaluator.py --scripts FOLDER --peer-python PYTHON [--quick]

docs/evaluate.md says how to set the peers up. Without them, only `evaluate` is timed.
"""

import argparse
import json
import os
import random
import re
import statistics
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from math import cos, sin
from pathlib import Path

from processes import Measurement, measure

SCRIPTS = {"icdar13": "icdar2013.py", "deteval": "deteval.py", "iou": "iou.py", "e2e": "e2e.py"}
TOTALTEXT_SCRIPT = "totaltext.py"
CLEVAL = "from cleval.main import main; main()"
SHAPELY_ALONE = (
    "from harness.geometry import intersections; "
    "intersections._by_edges = lambda a, b, in_a, in_b: (in_a < 0, []); "
    "import runpy; runpy.run_module('harness', run_name='__main__')"
)
TOLERANCE = 1e-9
POLYGONS = "14-point polygons"
TEXTS = ["EXIT", "Sale!", "street", "OPEN", "Coffee", "24", "(north)", "Pharmacy"]
_ARC = [(step / 3, step**2 / 12) for step in range(-3, 4)]
OUTLINES: dict[str, Sequence[tuple[float, float]]] = {
    "rectangles": [(-1, -1), (1, 1)],
    "quadrilaterals": [(-1, -1), (1, -1), (1, 1), (-1, 1)],
    POLYGONS: [(x, bend - 1) for x, bend in _ARC] + [(x, bend + 1) for x, bend in _ARC[::-1]],
}
"""In half widths and half heights from the centre."""

Box = tuple[float, float, float, float, float]
"""Centre x and y, width, height, angle."""


@dataclass(frozen=True)
class Workload:
    images: int
    shape: str = "rectangles"
    words: int = 0
    """Per image; 0 for a few, as in photos."""
    detections: int = 0
    read: bool = False
    """The detections have texts."""

    def __str__(self) -> str:
        crowd = f", {self.words:,} words and {self.detections:,} detections" if self.words else ""
        images = "1 image" if self.images == 1 else f"{self.images:,} images"
        return f"{images}{crowd}, {self.shape}{' with text' if self.read else ''}"


@dataclass(frozen=True)
class Case:
    workload: Workload
    protocol: str
    has_peer: bool = True
    quick: bool = True


CASES = [
    Case(Workload(233), "icdar13"),
    Case(Workload(233), "deteval", quick=False),
    Case(Workload(233), "iou", quick=False),
    Case(Workload(10_000), "icdar13", quick=False),
    Case(Workload(10_000), "deteval"),
    Case(Workload(10_000), "iou"),
    Case(Workload(10_000, "quadrilaterals"), "iou"),
    Case(Workload(10_000, "quadrilaterals"), "cleval"),
    Case(Workload(10_000, "quadrilaterals"), "tedeval", has_peer=False),
    Case(Workload(10_000, "quadrilaterals", read=True), "e2e"),
    Case(Workload(10_000, POLYGONS), "iou", has_peer=False),
    Case(Workload(10_000, POLYGONS), "totaltext"),
    Case(Workload(2, words=100, detections=1000), "icdar13"),
    Case(Workload(2, words=100, detections=1000), "deteval", quick=False),
    Case(Workload(10, words=100, detections=1000), "iou"),
    Case(Workload(1, words=20_000, detections=20_000), "deteval", has_peer=False),
    Case(Workload(100_000), "icdar13", has_peer=False),
    Case(Workload(100_000, "quadrilaterals"), "iou", has_peer=False, quick=False),
]


def write(workload: Workload, folder: Path) -> None:
    rng = random.Random(0)
    with (
        zipfile.ZipFile(folder / "gt.zip", "w", zipfile.ZIP_DEFLATED) as truth,
        zipfile.ZipFile(folder / "det.zip", "w", zipfile.ZIP_DEFLATED) as results,
    ):
        for image in range(1, workload.images + 1):
            words, detections = scene(workload, rng)
            texts = ["###" if rng.random() < 0.1 else rng.choice(TEXTS) for _ in words]
            labels = (
                f"{line(word, workload.shape)},{text}\n" for word, text in zip(words, texts, strict=True)
            )
            truth.writestr(f"gt_img_{image}.txt", "".join(labels))
            found = [line(box, workload.shape) for box in detections]
            if workload.read:
                found = [f"{row},{texts[place % len(texts)].upper()}" for place, row in enumerate(found)]
            results.writestr(f"res_img_{image}.txt", "".join(f"{row}\n" for row in found))


def convert_for_totaltext(folder: Path) -> None:
    """Its script reads labels from MATLAB files, and detections as y,x pairs."""
    import numpy as np
    from scipy.io import savemat

    from harness.formats import read_boxes

    for name in "gt_mat", "det_yx":
        (folder / name).mkdir(exist_ok=True)
    for image, words in read_boxes(folder / "gt.zip", "truth").boxes.items():
        table = np.empty((len(words), 6), dtype=object)
        for row, (points, ignore) in enumerate(zip(words.outlines(), words.ignore, strict=True)):
            x, y = points.T.astype(np.int16)
            table[row] = "x:", x, "y:", y, "word", "#" if ignore else "c"
        savemat(folder / "gt_mat" / f"poly_gt_{image}.mat", {"polygt": table})
    for image, found in read_boxes(folder / "det.zip", "detections").boxes.items():
        rows = [",".join(f"{y:.0f},{x:.0f}" for x, y in points) for points in found.outlines()]
        (folder / "det_yx" / f"{image}.txt").write_text("".join(f"{row}\n" for row in rows))


def scene(workload: Workload, rng: random.Random) -> tuple[list[Box], list[Box]]:
    """Words in rows, and detections that fit, split, overreach, miss them or find nothing."""
    count = workload.words or rng.randint(1, 9)
    columns, tilt = int(count**0.5) + 1, 0.2 * (workload.shape != "rectangles")
    centres = [(300.0 + 160 * (i % columns), 200.0 + 60 * (i // columns)) for i in range(count)]
    words = [(x, y, rng.uniform(60, 155), rng.uniform(14, 50), rng.uniform(-tilt, tilt)) for x, y in centres]
    detections: list[Box] = []
    for x, y, width, height, angle in words * (workload.detections // count * 2 or 1):
        x, y, chance = x + rng.gauss(0, 3), y + rng.gauss(0, 2), rng.random()
        if chance < 0.65:
            detections.append((x, y, width * rng.uniform(0.9, 1.15), height * rng.uniform(0.9, 1.2), angle))
        elif chance < 0.75:
            detections += [(x + side * width / 4, y, width / 2, height, angle) for side in (-1, 1)]
        elif chance < 0.82:
            detections.append((x + 80, y, width + 160, height * 1.2, angle))
        elif chance < 0.92:
            detections.append((x + rng.uniform(-80, 80), y + rng.uniform(-60, 60), width, height, angle))
    return words, detections[: workload.detections or None]


def line(box: Box, shape: str) -> str:
    x, y, width, height, angle = box
    offsets = [(across * width / 2, down * height / 2) for across, down in OUTLINES[shape]]
    c, s = cos(angle), sin(angle)
    return ",".join(f"{round(x + dx * c - dy * s)},{round(y + dx * s + dy * c)}" for dx, dy in offsets)


def fastest(command: Sequence[object], folder: Path, clock: str) -> tuple[float, Measurement]:
    """Of up to five runs, or as many as start within five seconds."""
    runs = [measure(command, folder)]
    while len(runs) < 5 and sum(run.wall for run in runs) < 5:
        runs.append(measure(command, folder))
    return min((getattr(run, clock), run) for run in runs)


def peer_command(case: Case, arguments: argparse.Namespace, folder: Path) -> list[object] | None:
    python = arguments.peer_python.absolute() if arguments.peer_python else sys.executable
    if case.has_peer and case.protocol == "totaltext" and arguments.scripts:
        convert_for_totaltext(folder)
        return [python, arguments.scripts.absolute() / TOTALTEXT_SCRIPT]
    if case.has_peer and case.protocol == "cleval" and arguments.peer_python:
        return [arguments.peer_python.absolute(), "-c", CLEVAL, "-g", "gt.zip", "-s", "det.zip", "-o", "out"]
    if case.has_peer and case.protocol in SCRIPTS and arguments.scripts:
        settings = json.dumps({"LTRB": case.workload.shape == "rectangles"})
        script = arguments.scripts.absolute() / SCRIPTS[case.protocol]
        options = [f"-p={settings}"] if case.protocol == "iou" else []
        return [python, script, "-g=gt.zip", "-s=det.zip", *options]
    return None


def hmean(measurement: Measurement) -> float:
    """Total-Text's script prints P and R; every other program prints its headline F before any other."""
    if both := re.search(r"Precision:_([\d.]+)_+/Recall:_([\d.]+)", measurement.output):
        return statistics.harmonic_mean([float(both[1]), float(both[2])])
    found = re.search(r"""hmean["']: ([\d.e-]+)""", measurement.output)
    return float(found[1]) if found else sys.exit(f"no score in:\n{measurement.output}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scripts", type=Path, help=f"the folder with {', '.join(SCRIPTS.values())}")
    parser.add_argument("--peer-python", type=Path, help="a Python with cleval and Polygon3")
    parser.add_argument("--shapely", action="store_true", help="the peer is evaluate, with shapely alone")
    parser.add_argument("--quick", action="store_true", help="fewer rows: about five minutes")
    parser.add_argument("--only", default="", metavar="REGEX", help="rows whose 'INPUT PROTOCOL' matches")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Installed programs are not compiled at each start.

    print(f"| Input | Protocol | `evaluate`, {arguments.clock} s | MB | Peer, s | Times faster | Same F |")
    print("|---|---|--:|--:|--:|--:|---|")
    disagreed = False
    with tempfile.TemporaryDirectory() as scratch:
        for case in CASES:
            if (arguments.quick and not case.quick) or not re.search(
                arguments.only, f"{case.workload} {case.protocol}"
            ):
                continue
            if not (folder := Path(scratch, str(case.workload))).exists():
                folder.mkdir()
                write(case.workload, folder)
            sides = ["--gt", "gt.zip", "--detections", "det.zip", "--protocol", case.protocol, "--json"]
            evaluate = [sys.executable, "-m", "harness", "evaluate", *sides]
            seconds, ours = fastest(evaluate, folder, arguments.clock)
            own, beside = f"{seconds:.2f} | {ours.megabytes:.0f}", "| | |"
            with_shapely: list[object] = [sys.executable, "-c", SHAPELY_ALONE, "evaluate", *sides]
            if command := with_shapely if arguments.shapely else peer_command(case, arguments, folder):
                peer_seconds, peer = fastest(command, folder, arguments.clock)
                same = abs(hmean(peer) - hmean(ours)) <= TOLERANCE
                disagreed |= not same
                verdict = "yes" if same else f"no: {hmean(ours)} and {hmean(peer)}"
                beside = f"{peer_seconds:.2f} | {peer_seconds / seconds:.1f} | {verdict} |"
            print(f"| {case.workload} | `{case.protocol}` | {own} | {beside}", flush=True)
    sys.exit(disagreed)


if __name__ == "__main__":
    main()
