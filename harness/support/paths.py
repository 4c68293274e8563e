"""Where the harness keeps and finds its files."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parents[1]


def bundled(folder: str) -> Path:
    """`datasets` or `results`, which a wheel carries inside the package and a checkout beside it."""
    in_wheel = _PACKAGE / "bundled"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parent) / folder


def cache_folder() -> Path:
    return Path(os.environ.get("HARNESS_CACHE") or user_cache_path("scene-text-harness")).expanduser()


def data_folder() -> Path:
    """May be read-only: what we derive from the data goes in the cache folder."""
    return Path(os.environ.get("HARNESS_DATA") or cache_folder() / "data").expanduser()


def offline() -> bool:
    """Whether the user forbids fetching what those folders lack."""
    return os.environ.get("HARNESS_OFFLINE", "0") not in ("", "0")
