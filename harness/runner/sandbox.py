"""Worker processes, seen from outside: a detector that hangs or crashes one costs a single image."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.runner.jobs import Job, Outcome

_START = (
    "import sys; sys.path[:0] = sys.argv[1:]; del sys.argv[1:]; import harness.runner.worker as w; w.serve()"
)
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
_SECONDS_TO_START = 600
_SECONDS_UNTIL_ABANDONED = 60


@dataclass(frozen=True)
class Terms:
    """What all the workers of one run have in common."""

    threads: int
    timeout: float
    folder: str = field(default_factory=os.getcwd)
    run: str = field(default_factory=lambda: uuid.uuid4().hex)


class _LostWorkerError(Exception):
    pass


class Sandbox:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.idle_since: float | None = None
        self._closed = False
        self._process: subprocess.Popen[bytes] | None = None

    def run(self, job: Job) -> list[Outcome]:
        outcomes: list[Outcome] = []
        while len(outcomes) < len(job.recipes) and not self._closed:
            remaining = job.recipes[len(outcomes) :]
            started = time.perf_counter()
            try:
                if self._process is None or self._process.poll() is not None:
                    self._start()
                self._reply(_SECONDS_TO_START, replace(job, recipes=remaining))
                for _ in remaining:
                    started = time.perf_counter()
                    outcomes.append(self._reply(self.terms.timeout))
            except _LostWorkerError as error:
                outcomes.append(Outcome(failure=str(error), seconds=time.perf_counter() - started))
        return outcomes

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _start(self) -> None:
        self._stop()
        # A new interpreter's libraries size their thread pools from these as they load.
        threads = dict.fromkeys(_THREAD_VARIABLES, str(self.terms.threads))
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self.terms.folder if Path(self.terms.folder).is_dir() else None,
            env={"PYTHONHASHSEED": "0", **os.environ, **threads},
            start_new_session=True,
        )
        if self._closed:
            self._stop()

    def _reply(self, timeout: float, request: Job | None = None) -> Any:
        process = self._process
        assert process and process.stdin and process.stdout
        started = time.monotonic()
        watchdog = threading.Timer(timeout, _kill, [process])
        watchdog.start()
        try:
            if request:
                pickle.dump(request, process.stdin)
                process.stdin.flush()
            reply = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self._stop()
            late = time.monotonic() - started >= timeout
            raise _LostWorkerError(f"timed out after {timeout:g} s" if late else _ending(process)) from None
        finally:
            watchdog.cancel()
        if isinstance(reply, InputError):
            raise reply
        return reply

    def _stop(self) -> None:
        if process := self._process:
            _kill(process)
            # Leaving the block closes the pipes and waits.
            with suppress(OSError), process:
                pass


def _kill(process: subprocess.Popen[bytes]) -> None:
    """With whatever programs it started."""
    if os.name == "posix" and process.returncode is None:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()


def _ending(process: subprocess.Popen[bytes]) -> str:
    status = process.wait()
    return f"its process crashed ({signal.strsignal(-status) if status < 0 else f'exit status {status}'})"


_sandboxes: list[Sandbox] = []
_dismissed: set[str] = set()
_lock = threading.Lock()


def work(terms: Terms, job: Job) -> list[Outcome]:
    """Does the job in an idle worker of this run, or a new one. Local threads and Dask both call this."""
    with _lock:
        if terms.run in _dismissed:
            return []
        idle = [each for each in _sandboxes if each.terms == terms and each.idle_since is not None]
        sandbox = idle[0] if idle else Sandbox(terms)
        sandbox.idle_since = None
        if not idle:
            _close_abandoned()
            _sandboxes.append(sandbox)
    try:
        return sandbox.run(job)
    finally:
        sandbox.idle_since = time.monotonic()


def dismiss(terms: Terms) -> None:
    """Ends this run's workers, busy or not. Its jobs that were still queued start no new ones."""
    with _lock:
        _dismissed.add(terms.run)
        _close([each for each in _sandboxes if each.terms == terms])


def _close_abandoned() -> None:
    """On a cluster, a run that was killed could not dismiss its workers."""
    long_ago = time.monotonic() - _SECONDS_UNTIL_ABANDONED
    _close([each for each in _sandboxes if each.idle_since is not None and each.idle_since < long_ago])


def _close(sandboxes: list[Sandbox]) -> None:
    for sandbox in sandboxes:
        _sandboxes.remove(sandbox)
        sandbox.close()
