"""The process in which detectors run. It reads pickled jobs from its parent and answers each in turn."""

from __future__ import annotations

import os
import pickle
import queue
import random
import signal
import socket
import sys
import sysconfig
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from harness.api import Case, Detector, Image, Task
from harness.errors import InputError
from harness.formats.arrays import read_arrays
from harness.plugins.registry import load_task, needing_extras, resolve_detector
from harness.runner.identity import digests
from harness.runner.jobs import Job, Outcome, Photo, Recipe
from harness.sharing import shared, sharing
from harness.support.images import decode_image

READY = "ready"


def serve() -> None:
    # The pipes move aside, so that a detector that prints or reads its input can't corrupt them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, jobs), daemon=True).start()
    worker = _Worker(replies)
    while True:
        try:
            worker.answer(jobs.get())
        except InputError as error:
            worker.send(InputError(str(error)))


def _listen(requests: IO[bytes], jobs: queue.SimpleQueue[Job]) -> None:
    """The pipe closes however the parent dies; then this process and its children end too, even if hung."""
    try:
        with suppress(EOFError):
            while True:
                jobs.put(pickle.load(requests))
    finally:
        if os.name == "posix":
            os.killpg(0, signal.SIGKILL)
        os._exit(1)


class _Worker:
    def __init__(self, replies: IO[bytes]) -> None:
        self.replies = replies
        self.built: dict[str, tuple[Detector[Any], Task | None]] = {}

    def send(self, reply: object) -> None:
        pickle.dump(reply, self.replies)
        self.replies.flush()

    def answer(self, job: Job) -> None:
        # Only this job's detectors are kept: a sweep may go through many models.
        self.built = {repr(each): self.built.get(repr(each)) or _build(each) for each in job.recipes}
        self.send(READY)
        with sharing() as stages:
            for recipe in job.recipes:
                started, saved_before = time.perf_counter(), stages.seconds_saved
                outcome = _attempt(recipe, *self.built[repr(recipe)], job.subject)
                saved = stages.seconds_saved - saved_before
                seconds = time.perf_counter() - started + saved
                self.send(replace(outcome, seconds=seconds, seconds_saved=saved))


def _build(recipe: Recipe) -> tuple[Detector[Any], Task | None]:
    try:
        detector = recipe.build()
    except InputError as error:
        raise InputError(f"on the worker {socket.gethostname()}: {error}") from None
    if digests(resolve_detector(recipe.spec), detector) != recipe.digests:
        raise InputError(
            f"a worker's source or weights for {recipe.spec} differ from those the run began with"
        )
    return detector, load_task(*recipe.task) if recipe.task else None


def _attempt(recipe: Recipe, detector: Detector[Any], task: Task | None, subject: Photo | Case) -> Outcome:
    # Otherwise a detector that draws random numbers would depend on which images its worker had seen.
    random.seed(0)
    np.random.seed(0)
    try:
        with needing_extras(recipe.spec):
            if isinstance(subject, Photo):
                image = shared(Photo, lambda: _decode(subject))
                if isinstance(image, InputError):
                    return Outcome(failure=str(image))
                return _checked(detector.detect(image.copy()), subject)
            assert task is not None
            shape = len(task.classes), len(task.classes)
            return Outcome(confusion=np.asarray(task.confusion(detector, subject), np.int64).reshape(shape))
    except InputError:
        raise  # Such as missing weights: every image would fail, so the run stops.
    except (Exception, SystemExit) as error:
        return Outcome(failure=_cause(error))


def _cause(error: BaseException) -> str:
    """One line, with the last place in the detector's own code."""
    frames = traceback.extract_tb(error.__traceback__)
    libraries = str(Path(__file__).parents[1]) + os.sep, *map(sysconfig.get_path, ("stdlib", "purelib"))
    places = [
        f" ({Path(each.filename).name}:{each.lineno})"
        for each in frames
        if not each.filename.startswith(libraries)
    ]
    return " ".join(f"{type(error).__name__}: {error}".split())[:500] + "".join(places[-1:])


def _decode(photo: Photo) -> Image | InputError:
    try:
        return decode_image(photo.content, photo.name, upright=photo.upright)
    except InputError as error:
        return error


def _checked(found: object, photo: Photo) -> Outcome:
    """With the checks and repairs that a results file gets, so that a run and its export score alike."""
    try:
        reading = read_arrays({photo.name: found}, "detections")
    except InputError as error:
        return Outcome(failure=str(error))
    return Outcome(boxes=replace(reading.boxes.boxes, texts=None), warnings=reading.warnings)
