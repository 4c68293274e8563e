"""`harness.run`: the `run` command, for Python."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.records import RESULTS
from harness.runner.execute import execute
from harness.runner.plan import Request
from harness.runner.pool import TIMEOUT, Resources
from harness.runner.result import RunResult
from harness.runner.subjects import Selection


def run(
    detector: str,
    dataset: str | Path,
    *,
    split: str | None = None,
    settings: Mapping[str, Any] | None = None,
    protocols: Iterable[str] = (),
    thresholds: Mapping[str, float] | None = None,
    limit: int | None = None,
    ids: Iterable[str] | None = None,
    name: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float = TIMEOUT,
    results_dir: str | Path | None = RESULTS,
    fresh: bool = False,
    quiet: bool = False,
) -> RunResult:
    """Detects, scores and records. `ids` chooses images; with no `results_dir`, nothing is written."""
    if not isinstance(detector, str):
        raise InputError(
            "workers import the detector, so name it, as in 'my_module:detect'; "
            "to score a model that is in memory, give its boxes to harness.evaluate"
        )
    selection = Selection(dataset, split, limit, None if ids is None else _names(ids))
    request = Request(detector, settings or {}, selection, _names(protocols), thresholds or {}, name)
    results = None if results_dir is None else Path(results_dir)
    (result,) = execute(
        [request], Resources(workers, scheduler, timeout), results, resume=not fresh, quiet=quiet
    )
    return result


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
