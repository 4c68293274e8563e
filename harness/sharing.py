"""Lets the variants in a sweep compute a stage that they have in common once an image."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass
class SharedStages:
    results: dict[Hashable, tuple[Any, float]] = field(default_factory=dict)
    seconds_saved: float = 0.0
    """Grows with each reuse, so that a variant can be charged what it would cost alone."""


_current: ContextVar[SharedStages | None] = ContextVar("shared_stages", default=None)


@contextmanager
def sharing() -> Iterator[SharedStages]:
    """Open this round the detectors that look at one image."""
    stages = SharedStages()
    token = _current.set(stages)
    try:
        yield stages
    finally:
        _current.reset(token)


def shared(key: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, or its earlier result on this image. `key` names the stage and all that it depends on."""
    stages = _current.get()
    if stages is None:
        return compute()
    if key in stages.results:
        result, seconds = stages.results[key]
        stages.seconds_saved += seconds
        return result
    started, saved_before = time.perf_counter(), stages.seconds_saved
    result = compute()
    stages.results[key] = result, time.perf_counter() - started + stages.seconds_saved - saved_before
    return result
