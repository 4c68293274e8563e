"""Runs a command, and measures its time and peak memory."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Measurement(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """Of its largest process."""
    output: str


def measure(command: Sequence[object], folder: Path | None = None) -> Measurement:
    """Through a small process in between: Linux counts a parent's peak memory as its child's too."""
    arguments = list(map(str, command))
    done = subprocess.run(
        [sys.executable, "-I", "-S", __file__, *arguments], cwd=folder, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"failed: {' '.join(arguments)}\n{done.stdout}{done.stderr}")
    output, _, figures = done.stdout.rpartition("\n")
    wall, cpu, megabytes = json.loads(figures)
    return Measurement(wall, cpu, megabytes, output)


if __name__ == "__main__":
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(end="\n" + json.dumps([time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak]))
    sys.exit(bool(status))
