"""Spreading jobs over this machine's cores or a Dask cluster."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

import psutil

from harness.errors import InputError
from harness.plugins.registry import needing_extras
from harness.records import Environment
from harness.records.environment import current_environment, usable_cores
from harness.runner.jobs import Job, JobResults
from harness.runner.sandbox import WorkerConfig, run_job, stop_workers

TIMEOUT = 300.0
SECONDS_TO_CONNECT = 20

Tag = TypeVar("Tag", bound=Hashable)


@dataclass(frozen=True)
class Pool:
    executor: Executor
    config: WorkerConfig
    size: Callable[[], int]
    """Asked once a second, since a cluster may grow."""
    machine: Environment

    def environment(self) -> Environment:
        """Asked for when the work is done."""
        load = self.executor.submit(_load_average).result()
        return self.machine.model_copy(update={"workers": self.size(), "load": load})

    def results(self, jobs: Iterable[tuple[Tag, Job]]) -> Iterator[tuple[Tag, JobResults]]:
        """As they finish. Few jobs are read ahead, so memory doesn't grow with the data set."""
        waiting = iter(jobs)
        running: dict[Future[JobResults], Tag] = {}
        last = asked = time.perf_counter()
        size = self.size()
        while True:
            if last > asked + 1:
                size, asked = self.size(), last
            for tag, job in islice(waiting, max(0, 2 * size - len(running))):
                running[self.executor.submit(run_job, self.config, job)] = tag
            if not running:
                return
            done = wait(running, return_when=FIRST_COMPLETED).done
            now = time.perf_counter()
            finished = {running.pop(future): future.result() for future in done}
            spent = sum(map(_seconds_spent, finished.values()))
            # Any time beyond what the images themselves took went on starting workers and loading.
            share = min(1.0, (now - last) / spent) if spent else 0.0
            for tag, results in finished.items():
                yield tag, [[replace(each, wall=share * each.seconds) for each in own] for own in results]
            last = now


def _load_average() -> float:
    return round(psutil.getloadavg()[0], 2)


def _seconds_spent(results: JobResults) -> float:
    return sum(result.seconds - result.seconds_saved for own in results for result in own)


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

    def open(self, jobs: int, *, on_gpu: bool, warm_up: bool = True) -> AbstractContextManager[Pool]:
        if self.scheduler:
            # Dask counts a task as one core.
            return _cluster(self.scheduler, WorkerConfig(1, self.timeout, warm_up))
        usual = 1 if on_gpu else usable_cores()  # Each worker holds its own copy of the model.
        workers = max(1, min(self.workers or usual, jobs))
        return _local(workers, WorkerConfig(_threads_per_worker(workers), self.timeout, warm_up))


def _threads_per_worker(workers: int) -> int:
    threads = max(1, usable_cores() // workers)
    with suppress(KeyError, ValueError):
        threads = min(threads, max(1, int(os.environ["OMP_NUM_THREADS"])))
    return threads


@contextmanager
def _local(workers: int, config: WorkerConfig) -> Iterator[Pool]:
    executor = ThreadPoolExecutor(workers)
    try:
        yield Pool(executor, config, lambda: workers, current_environment())
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
        stop_workers(config)


def _common_environment(workers: Mapping[str, Environment]) -> Environment:
    """The record's times and detections come from the workers, so it describes one of them."""
    (first_address, first), *others = workers.items()
    for address, other in others:
        for package in sorted((first.versions.keys() & other.versions.keys()) - {"python"}):
            if first.versions[package] != other.versions[package]:
                raise InputError(
                    f"the worker {first_address} has {package} {first.versions[package]}, and {address} "
                    f"has {other.versions[package]}: install the same version on all"
                )
    return first


@contextmanager
def _cluster(address: str, config: WorkerConfig) -> Iterator[Pool]:
    with needing_extras("--scheduler"):
        import dask
        from distributed import Client, KilledWorker

    try:
        # Otherwise Dask keeps its last 1,000 messages, and ours hold images.
        with dask.config.set({"distributed.admin.low-level-log-length": 0}):
            client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=SECONDS_TO_CONNECT)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        try:
            environment = _common_environment(client.run(current_environment))
            executor = client.get_executor(pure=False)
            yield Pool(executor, config, lambda: sum(client.nthreads().values()) or 1, environment)
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError | KilledWorker):
                raise
            raise InputError(
                f"lost the cluster at {address} ({type(error).__name__}); the same command resumes the run"
            ) from None
        finally:
            with suppress(Exception):
                client.run(stop_workers, config, on_error="ignore")
