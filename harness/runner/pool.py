"""Spreading jobs over this machine's cores or a Dask cluster."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

from harness.errors import InputError
from harness.plugins.registry import needing_extras
from harness.records import Environment
from harness.records.environment import current_environment, usable_cores
from harness.runner.jobs import Job, Outcome
from harness.runner.sandbox import Terms, dismiss, work

TIMEOUT = 300.0
SECONDS_TO_CONNECT = 20

Tag = TypeVar("Tag")


@dataclass(frozen=True)
class Pool:
    executor: Executor
    terms: Terms
    size: Callable[[], int]
    """Asked once a second, since a cluster may grow."""
    environment: Environment

    def outcomes(self, jobs: Iterable[tuple[Tag, Job]]) -> Iterator[tuple[Tag, list[Outcome]]]:
        """As they finish. Few jobs are read ahead, so memory doesn't grow with the data set."""
        waiting = iter(jobs)
        running: dict[Future[list[Outcome]], Tag] = {}
        last = asked = time.perf_counter()
        size = self.size()
        while True:
            if last > asked + 1:
                size, asked = self.size(), last
            for tag, job in islice(waiting, max(0, 2 * size - len(running))):
                running[self.executor.submit(work, self.terms, job)] = tag
            if not running:
                return
            done = wait(running, return_when=FIRST_COMPLETED).done
            now = time.perf_counter()
            for future in done:
                yield running.pop(future), _charged(future.result(), (now - last) / len(done))
            last = now


def _charged(outcomes: list[Outcome], wall: float) -> list[Outcome]:
    """Shares out a job's wall time. Each detector also bears the stages it reused, as it would alone."""
    spent = sum(outcome.seconds - outcome.seconds_saved for outcome in outcomes)
    return [replace(outcome, wall=wall * outcome.seconds / spent) for outcome in outcomes]


@dataclass(frozen=True)
class Resources:
    workers: int | None = None
    scheduler: str | None = None
    timeout: float = TIMEOUT

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise InputError(f"--workers must be at least 1, not {self.workers}")
        if not 0 < self.timeout <= 1e6:
            raise InputError(f"--timeout must be above 0 and at most 1000000 seconds, not {self.timeout:g}")
        if self.workers and self.scheduler:
            raise InputError("give --workers or --scheduler, not both: a cluster has its own workers")

    def open(self, jobs: int) -> AbstractContextManager[Pool]:
        if self.scheduler:
            return _cluster(self.scheduler, self.timeout)
        return _local(max(1, min(self.workers or usable_cores(), jobs)), self.timeout)


@contextmanager
def _local(workers: int, timeout: float) -> Iterator[Pool]:
    threads = max(1, usable_cores() // workers)
    with suppress(KeyError, ValueError):
        threads = min(threads, max(1, int(os.environ["OMP_NUM_THREADS"])))
    terms = Terms(threads, timeout)
    executor = ThreadPoolExecutor(workers)
    try:
        yield Pool(executor, terms, lambda: workers, current_environment())
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        dismiss(terms)


@contextmanager
def _cluster(address: str, timeout: float) -> Iterator[Pool]:
    with needing_extras("--scheduler"):
        import dask
        from distributed import Client, KilledWorker

    try:
        # Otherwise Dask keeps its last 1,000 messages, and ours hold images.
        with dask.config.set({"distributed.admin.low-level-log-length": 0}):
            client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    terms = Terms(1, timeout)  # Dask counts a task as one core.
    with client:
        try:
            client.wait_for_workers(1, timeout=SECONDS_TO_CONNECT)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        try:
            # The record's times and detections come from the workers, so it describes one of them.
            environment = client.submit(current_environment, pure=False).result()
            executor = client.get_executor(pure=False)
            yield Pool(executor, terms, lambda: sum(client.nthreads().values()) or 1, environment)
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError | KilledWorker):
                raise
            raise InputError(
                f"lost the cluster at {address} ({type(error).__name__}); the same command resumes the run"
            ) from None
        finally:
            with suppress(Exception):
                client.run(dismiss, terms, on_error="ignore")
