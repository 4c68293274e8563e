"""Takes jobs through worker processes, so that a detector that fails, hangs or crashes costs one image."""

from __future__ import annotations

import os
import threading
import time
import uuid
from collections import deque
from dataclasses import dataclass, field, replace

from harness.runner.jobs import ImageResult, Job, JobResults, Loaded, Step
from harness.runner.process import LostWorkerError, WorkerProcess

_SECONDS_TO_LOAD = 600
_SECONDS_UNTIL_ABANDONED = 60
_MOST_WARM_UPS = 3


@dataclass(frozen=True)
class WorkerConfig:
    """What all the workers of one run have in common."""

    threads: int
    timeout: float
    warm_up: bool = True
    folder: str = field(default_factory=os.getcwd)
    run: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass
class _Loading:
    """How far the worker is with loading one detector."""

    seconds: float
    warm_ups_left: int


class Sandbox:
    """A worker process that is replaced whenever it is lost."""

    def __init__(self, config: WorkerConfig) -> None:
        self.config = config
        self.idle_since: float | None = None
        self._closed = False
        self._worker: WorkerProcess | None = None
        self._worker_has_job = False
        self._loading: dict[str, _Loading] = {}

    def run(self, job: Job) -> JobResults:
        self._worker_has_job = False
        results: dict[str, list[ImageResult]] = {detector.key: [] for detector in job.detectors}
        batch_failures: dict[str, str] = {}
        steps = deque(job.steps())
        while steps and not self._closed:
            step = steps.popleft()
            found = self._attempt(job, step)
            failure = next((result.failure for result in found if result.failure), None)
            if failure and len(step.positions) > 1:
                batch_failures[step.detector.key] = failure
                steps.extend(Step(step.detector, [position]) for position in step.positions)
            else:
                results[step.detector.key] += found
        for key, failure in batch_failures.items():
            warning = f"a batch failed ({failure}), so its images were detected one by one"
            results[key] = [replace(each, warnings=[*each.warnings, warning]) for each in results[key]]
        return list(results.values())

    def close(self) -> None:
        self._closed = True
        if self._worker:
            self._worker.stop()

    def _attempt(self, job: Job, step: Step) -> list[ImageResult]:
        started = None
        try:
            worker = self._worker_with(job)
            loading = self._loaded(worker, step)
            timeout = self.config.timeout * len(step.positions)
            started = time.perf_counter()
            warm_up: list[ImageResult] = []
            if loading.warm_ups_left:
                loading.warm_ups_left -= 1
                warm_up = worker.ask(replace(step, warm_up=True), timeout)
                started = time.perf_counter()
            results: list[ImageResult] = worker.ask(step, timeout)
        except LostWorkerError as error:
            seconds = time.perf_counter() - started if started else 0.0
            return [ImageResult(failure=str(error), seconds=seconds)] * len(step.positions)
        if warm_up:
            loading.seconds += max(0.0, _seconds(warm_up) - _seconds(results))
            # A later stage, such as a recogniser, may only load once there is something to look at.
            if any(result.boxes or result.confusion is not None for result in warm_up):
                loading.warm_ups_left = 0
        return [replace(result, load_seconds=loading.seconds) for result in results]

    def _worker_with(self, job: Job) -> WorkerProcess:
        if not (self._worker and self._worker.alive):
            if self._worker:
                self._worker.stop()
            self._worker = WorkerProcess(self.config.threads, self.config.folder)
            self._worker_has_job = False
            self._loading = {}
            if self._closed:  # By another thread, just now.
                self._worker.stop()
        if not self._worker_has_job:
            self._worker.ask(job, _SECONDS_TO_LOAD)
            self._worker_has_job = True
            kept = {detector.key for detector in job.detectors}
            self._loading = {key: loading for key, loading in self._loading.items() if key in kept}
        return self._worker

    def _loaded(self, worker: WorkerProcess, step: Step) -> _Loading:
        key = step.detector.key
        if key not in self._loading:
            loaded: Loaded = worker.ask(step.detector, max(_SECONDS_TO_LOAD, self.config.timeout))
            warm_ups = _MOST_WARM_UPS if loaded.needs_warm_up and self.config.warm_up else 0
            self._loading[key] = _Loading(loaded.seconds, warm_ups)
        return self._loading[key]


def _seconds(results: list[ImageResult]) -> float:
    return sum(result.seconds for result in results)


_sandboxes: list[Sandbox] = []
_stopped_runs: set[str] = set()
_lock = threading.Lock()


def run_job(config: WorkerConfig, job: Job) -> JobResults:
    """Does the job in an idle worker of this run, or a new one. Local threads and Dask both call this."""
    with _lock:
        if config.run in _stopped_runs:
            return []
        idle = [each for each in _sandboxes if each.config == config and each.idle_since is not None]
        sandbox = idle[0] if idle else Sandbox(config)
        sandbox.idle_since = None
        if not idle:
            _close_abandoned()
            _sandboxes.append(sandbox)
    try:
        return sandbox.run(job)
    finally:
        sandbox.idle_since = time.monotonic()


def stop_workers(config: WorkerConfig) -> None:
    """Ends this run's workers, busy or not. Its jobs that were still queued start no new ones."""
    with _lock:
        _stopped_runs.add(config.run)
        _close([each for each in _sandboxes if each.config == config])


def _close_abandoned() -> None:
    """On a cluster, a run that was killed could not stop its workers."""
    long_ago = time.monotonic() - _SECONDS_UNTIL_ABANDONED
    _close([each for each in _sandboxes if each.idle_since is not None and each.idle_since < long_ago])


def _close(sandboxes: list[Sandbox]) -> None:
    for sandbox in sandboxes:
        _sandboxes.remove(sandbox)
        sandbox.close()
