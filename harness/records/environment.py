"""The software and hardware that a run used."""

import math
import os
import platform
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from harness.records.model import Environment

_PACKAGES = (
    "scene-text-harness",
    "numpy",
    "pillow",
    "shapely",
    "scipy",
    "scikit-learn",
    "pydensecrf2",
    "opencv-python",
    "opencv-python-headless",
    "onnxruntime",
    "onnxruntime-gpu",
    "torch",
    "rapidocr",
)


def usable_cores() -> int:
    """A container's quota counts too: `os` would report every core of its host."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def current_environment() -> Environment:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return Environment(
        versions=versions,
        system=f"{platform.system()} {platform.machine()}",
        processor=_processor(),
        cores=usable_cores(),
    )


def _processor() -> str:
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return found[1]
    return platform.processor()
