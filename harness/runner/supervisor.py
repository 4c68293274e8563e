"""The parent of a worker process. When the worker ends, it kills every process that the detector started."""

import ctypes
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

import psutil

_PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    if os.name == "posix":
        if sys.platform == "linux":
            # Orphans then become our children, even if they have left for a session of their own.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        runner = os.getppid()
        if worker := os.fork():
            _supervise(worker, runner)
        os.setpgid(0, 0)

    from harness.runner.worker import serve  # After the fork: NumPy starts threads.

    serve()


def kill_descendants(pid: int) -> int:
    """Returns how many there were."""
    try:
        descendants = psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return 0
    killed = 0
    for process in descendants:
        with suppress(psutil.Error):
            process.kill()
            killed += 1
    return killed


def _supervise(worker: int, runner: int) -> NoReturn:
    # The runner learns from these pipes that the worker has gone, so we must not hold them open.
    os.close(0)
    os.close(1)
    threading.Thread(target=_outlive_no_runner, args=(runner,), daemon=True).start()
    ended = None
    while ended != worker:
        ended, status = os.wait()
    with suppress(OSError):
        os.killpg(worker, signal.SIGKILL)
    while kill_descendants(os.getpid()):
        with suppress(ChildProcessError):
            os.wait()
    _end_with(os.waitstatus_to_exitcode(status))


def _outlive_no_runner(runner: int) -> None:
    """The worker notices this sooner by itself, unless native code hangs while it holds Python's lock."""
    while os.getppid() == runner:
        time.sleep(1)
    kill_descendants(os.getpid())


def _end_with(status: int) -> NoReturn:
    """As the worker ended, so that the runner can name the cause."""
    if status < 0:
        with suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)
