"""One worker process, seen from outside: a request goes in, and a reply comes out or the worker is lost."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.runner.supervisor import kill_descendants

_START = (
    "import sys; sys.path[:0] = sys.argv[1:]; del sys.argv[1:]; "
    "import harness.runner.supervisor as supervisor; supervisor.main()"
)
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
_SECONDS_TO_END = 10


class LostWorkerError(Exception):
    """The process crashed or ran out of time, and is gone."""


class WorkerProcess:
    def __init__(self, threads: int, folder: str) -> None:
        # A new interpreter's libraries size their thread pools from these as they load.
        limits = dict.fromkeys(_THREAD_VARIABLES, str(threads))
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=folder if Path(folder).is_dir() else None,
            env={"PYTHONHASHSEED": "0", **os.environ, **limits},
            start_new_session=True,
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: object, timeout: float) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        started = time.monotonic()
        watchdog = threading.Timer(timeout, self._kill)
        watchdog.start()
        try:
            pickle.dump(request, requests)
            requests.flush()
            reply = pickle.load(replies)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            late = time.monotonic() - started >= timeout
            self.stop()
            raise LostWorkerError(f"timed out after {timeout:g} s" if late else self._ending()) from None
        finally:
            watchdog.cancel()
        if isinstance(reply, InputError):
            raise reply
        return reply

    def stop(self) -> None:
        self._kill()
        # Leaving the block closes the pipes and waits.
        with suppress(OSError), self._process:
            pass

    def _kill(self) -> None:
        """The supervisor is spared, so that it can collect what the worker leaves, and then ends itself."""
        deadline = time.monotonic() + (_SECONDS_TO_END if os.name == "posix" else 0)
        while self.alive:
            kill_descendants(self._process.pid)
            if time.monotonic() >= deadline:
                self._process.kill()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(0.1)

    def _ending(self) -> str:
        status = self._process.wait()
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return f"its process crashed ({cause})"
