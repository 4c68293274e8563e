"""Tells whether files have changed, without reading them."""

from collections.abc import Hashable, Sequence
from contextlib import suppress

from harness.formats.files import Source


def stamp_of(sources: Sequence[Source]) -> Hashable:
    stamps = []
    for source in sources:
        if source.path.is_dir():
            paths = [source.path / name for name in source.names()]
        else:
            # A lone label file's folder changes when it gets a second one.
            paths = [source.path, source.path.parent]
        for path in paths:
            with suppress(OSError):  # A broken link, or a file that was just deleted.
                status = path.stat()
                stamps.append((str(path), status.st_size, status.st_mtime_ns))
    return hash(tuple(stamps))
