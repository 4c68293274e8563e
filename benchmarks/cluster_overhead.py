"""What the runner itself costs, here and through Dask, and whether its memory grows with the data set.

python benchmarks/cluster_overhead.py
"""

from __future__ import annotations

import os
import sys
import tempfile
from pathlib import Path

import psutil
from distributed import LocalCluster
from processes import measure

from harness.data import load_dataset
from harness.reporting.tables import aligned

SIZES = (230, 2300)
WORKERS = 2


def make_project(folder: Path) -> None:
    """A detector that does nothing, and many copies of the demo images."""
    (folder / "idle.py").write_text("def detect(image):\n    return [[0, 0, 9, 9]] * 5\n")
    (folder / "photos").mkdir()
    contents = [sample.read_bytes() for sample in load_dataset("demo").samples]
    for number in range(max(SIZES)):
        (folder / f"photos/img_{number}.jpg").write_bytes(contents[number % len(contents)])
        (folder / f"photos/gt_img_{number}.txt").write_text("0,0,9,9,word\n")


def cpu_seconds() -> float:
    """Of this process and all below it, running or ended: the command, the scheduler and the workers."""
    own = psutil.Process()
    times = [process.cpu_times() for process in (own, *own.children(recursive=True))]
    return sum(each.user + each.system + each.children_user + each.children_system for each in times)


def row(name: str, *where: object) -> list[str]:
    command = [sys.executable, "-m", "harness", "run", "--detector", "idle:detect", "--dataset", "photos"]
    seconds, peaks = [], []
    for size in SIZES:
        before = cpu_seconds()
        peaks.append(measure([*command, "--limit", size, *where]).megabytes)
        seconds.append(cpu_seconds() - before)
    each = (seconds[1] - seconds[0]) / (SIZES[1] - SIZES[0])  # The difference leaves out the start.
    return [name, f"{1000 * each:.1f}", *(f"{peak:.0f}" for peak in peaks)]


def main() -> None:
    rows = [[f"{WORKERS} workers", "CPU ms per image", *(f"peak MB at {size:,}" for size in SIZES)]]
    with tempfile.TemporaryDirectory() as scratch:
        make_project(Path(scratch))
        os.chdir(scratch)
        rows.append(row("local", "--workers", WORKERS))
        with LocalCluster(
            n_workers=WORKERS, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as hub:
            rows.append(row("Dask", "--scheduler", hub.scheduler_address))
    print(aligned(rows))


if __name__ == "__main__":
    main()
