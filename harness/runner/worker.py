"""The process in which detectors run. It reads pickled requests from the runner and answers each in turn."""

from __future__ import annotations

import os
import pickle
import queue
import random
import socket
import sys
import sysconfig
import threading
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from harness.api import Case, Detector, Image, Preloading, Task
from harness.errors import InputError
from harness.formats.arrays import as_boxes, read_arrays
from harness.plugins.registry import load_task, needing_extras, resolve_detector
from harness.runner.identity import digests
from harness.runner.jobs import DetectorSpec, EncodedImage, ImageResult, Job, Loaded, Step
from harness.runner.rows import text_lines
from harness.sharing import SharedStages, shared, sharing
from harness.support.images import decode_image

Message = Job | DetectorSpec | Step


def serve() -> None:
    requests, replies = _private_pipes()
    waiting: queue.SimpleQueue[Message] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    worker = _Worker()
    while True:
        reply: object
        try:
            reply = worker.answer(waiting.get())
        except InputError as error:
            reply = InputError(str(error))  # A subclass of the user's may not be known to the runner.
        pickle.dump(reply, replies)
        replies.flush()


def _private_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """The pipes move aside, so that a detector that prints or reads its input can't corrupt them."""
    requests, replies = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if os.name == "posix":
        # A forked child that kept the pipe open would hide this process's crash from the runner.
        os.register_at_fork(after_in_child=lambda: os.dup2(nothing, replies, inheritable=False))
    return os.fdopen(requests, "rb"), os.fdopen(replies, "wb")


def _listen(requests: IO[bytes], waiting: queue.SimpleQueue[Message]) -> None:
    """The pipe closes however the runner dies; then this process ends too, even in the middle of an image."""
    try:
        with suppress(EOFError):
            while True:
                waiting.put(pickle.load(requests))
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


class _UnreadableImageError(Exception):
    """Not an `InputError`, which would stop the run."""


class _Worker:
    def __init__(self) -> None:
        self._inputs: Sequence[EncodedImage | Case] = ()
        self._built: dict[str, tuple[Detector[Any], Task | None]] = {}
        self._stages: dict[int, SharedStages] = {}

    def answer(self, request: Message) -> Loaded | list[ImageResult] | None:
        if isinstance(request, DetectorSpec):
            return self._load(request)
        if isinstance(request, Step):
            return self._timed(request)
        self._inputs = request.inputs
        self._stages = {}
        kept = {detector.key for detector in request.detectors}  # A sweep may go through many models.
        self._built = {key: built for key, built in self._built.items() if key in kept}
        return None

    def _load(self, spec: DetectorSpec) -> Loaded:
        started = time.perf_counter()
        try:
            with needing_extras(spec.name):
                detector = spec.build()
                if isinstance(detector, Preloading):
                    detector.load_models()
        except InputError as error:
            raise InputError(f"on the worker {socket.gethostname()}: {error}") from None
        except (Exception, SystemExit) as error:
            raise InputError(f"cannot load {spec.name}: {_cause(error)}") from None
        seconds = time.perf_counter() - started
        if digests(resolve_detector(spec.name), detector) != spec.digests:
            raise InputError(
                f"a worker's source or weights for {spec.name} differ from those the run began with"
            )
        self._built[spec.key] = detector, load_task(*spec.task) if spec.task else None
        return Loaded(seconds, needs_warm_up=not isinstance(detector, Preloading))

    def _timed(self, step: Step) -> list[ImageResult]:
        count = len(step.positions)
        stages = self._stages_for(step)
        started, saved_before = stages.clock(), stages.seconds_saved
        if count == 1:
            with sharing(stages):
                results = self._attempt(step)
        else:
            results = self._attempt(step)  # A stage's key doesn't say which image of a batch it is for.
        cost = stages.clock().since(started)
        times: dict[str, Any] = {
            "seconds": cost.seconds / count,
            "cpu_seconds": cost.cpu_seconds / count,
            "seconds_saved": stages.seconds_saved - saved_before,
        }
        return [replace(result, **times) for result in results]

    def _stages_for(self, step: Step) -> SharedStages:
        if step.warm_up or len(step.positions) > 1:
            return SharedStages()
        (position,) = step.positions
        if position not in self._stages:
            self._stages = {position: SharedStages()}
        return self._stages[position]

    def _attempt(self, step: Step) -> list[ImageResult]:
        detector, task = self._built[step.detector.key]
        inputs: list[Any] = [self._inputs[position] for position in step.positions]
        # Otherwise a detector that draws random numbers would depend on which images its worker had seen.
        random.seed(0)
        np.random.seed(0)
        try:
            with needing_extras(step.detector.name):
                return [_classify(task, detector, *inputs)] if task else _detect(detector, inputs)
        except InputError:
            raise  # Such as missing weights: every image would fail, so the run stops.
        except _UnreadableImageError as error:
            failure = str(error)
        except (Exception, SystemExit) as error:
            failure = _cause(error)
        return [ImageResult(failure=failure)] * len(inputs)


def _classify(task: Task, detector: Detector[Any], case: Case) -> ImageResult:
    counts = np.asarray(task.confusion(detector, case), np.int64)
    return ImageResult(confusion=counts.reshape(len(task.classes), len(task.classes)))


def _detect(detector: Detector[Any], files: Sequence[EncodedImage]) -> list[ImageResult]:
    found = list(detector.detect_batch([_decoded(file) for file in files]))
    if len(found) != len(files):
        raise ValueError(f"{len(found)} results for a batch of {len(files)} images")
    return [_checked(boxes, file.name) for boxes, file in zip(found, files, strict=True)]


def _decoded(file: EncodedImage) -> Image:
    try:
        image = shared(EncodedImage, lambda: decode_image(file.content, file.name, upright=file.upright))
    except InputError as error:
        raise _UnreadableImageError(error) from None
    return image.copy()  # The next detector must not see what this one does to it.


def _checked(found: object, name: str) -> ImageResult:
    """With the checks and repairs that a results file gets, so that a run and its export score alike."""
    if found is None:
        return ImageResult(failure="the detector returned None; for an image without text, return []")
    try:
        parsed = read_arrays({name: found}, "detections")
    except InputError as error:
        return ImageResult(failure=str(error))
    boxes = parsed.boxes.boxes
    for column in boxes.texts or (), *boxes.attributes.values():
        try:
            "".join(column).encode()
        except (TypeError, UnicodeError):
            return ImageResult(
                failure=f"texts and attributes must be valid Unicode strings, not {column!a:.60}"
            )
    unrepaired = text_lines(as_boxes(found)) if parsed.warnings else None
    return ImageResult(boxes=boxes, warnings=parsed.warnings, unrepaired=unrepaired)


def _cause(error: BaseException) -> str:
    """One line, with the last place in the detector's own code."""
    message = " ".join(f"{type(error).__name__}: {error}".split())[:500]
    libraries = str(Path(__file__).parents[1]) + os.sep, *map(sysconfig.get_path, ("stdlib", "purelib"))
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not frame.filename.startswith(libraries):
            return f"{message} ({Path(frame.filename).name}:{frame.lineno})"
    return message
