"""Lets the variants in a sweep compute a stage that they have in common once per image."""

import os
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float

    def since(self, earlier: "Cost") -> "Cost":
        return Cost(self.seconds - earlier.seconds, self.cpu_seconds - earlier.cpu_seconds)


@dataclass
class SharedStages:
    """The stages that have been computed on one image."""

    results: dict[Hashable, tuple[Any, Cost]] = field(default_factory=dict)
    seconds_saved: float = 0.0
    cpu_seconds_saved: float = 0.0

    def clock(self) -> Cost:
        """Also advances with each reuse, so that a variant is charged what it would cost alone."""
        times = os.times()
        cpu_seconds = time.process_time() + times.children_user + times.children_system
        return Cost(time.perf_counter() + self.seconds_saved, cpu_seconds + self.cpu_seconds_saved)


_current: ContextVar[SharedStages | None] = ContextVar("shared_stages", default=None)


@contextmanager
def sharing(stages: SharedStages | None = None) -> Iterator[SharedStages]:
    """Wrap this around the detectors that look at one image. Give `stages` to go on with the same image."""
    stages = stages or SharedStages()
    token = _current.set(stages)
    try:
        yield stages
    finally:
        _current.reset(token)


def shared(key: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, or its earlier result on this image. `key` names the stage and all that it depends on.

    >>> with sharing():
    ...     shared(("edges", 3), lambda: "first"), shared(("edges", 3), lambda: "second")
    ('first', 'first')
    """
    stages = _current.get()
    if stages is None:
        return compute()
    if key in stages.results:
        result, cost = stages.results[key]
        stages.seconds_saved += cost.seconds
        stages.cpu_seconds_saved += cost.cpu_seconds
        return result
    started = stages.clock()
    result = compute()
    stages.results[key] = result, stages.clock().since(started)
    return result
