"""Takes a set's images through several detectors, and goes on where an interrupted run stopped."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from harness.boxes import Boxes
from harness.errors import InputError
from harness.records import Environment
from harness.reporting.tables import printable
from harness.runner.evaluation_sets import EvaluationSet
from harness.runner.jobs import ImageResult, Job
from harness.runner.journal import Journal
from harness.runner.plan import Plan
from harness.runner.pool import Pool, Resources

_PIXEL_TOLERANCE = 0.01
_CONFIDENCE_TOLERANCE = 1e-5
"""A GPU may add the same numbers in another order."""

BatchIds = tuple[str, ...]


@dataclass(eq=False)
class DetectorPass:
    """One detector's way through the images. Its plans differ only in how they are scored and named."""

    plans: Sequence[Plan]
    journal: Journal | None
    results: dict[str, ImageResult] = field(default_factory=dict)
    detected: int = 0
    """Images that this command has added."""

    def __post_init__(self) -> None:
        self.detector, self.label = self.plans[0].detector, self.plans[0].info.label
        self._digests = self.plans[0].images.content_digests
        if self.journal:
            self.results = self.journal.read(self._digests)

    def add(self, image_id: str, result: ImageResult) -> None:
        self.results[image_id] = result
        self.detected += 1
        if self.journal:
            self.journal.add(image_id, self._digests[image_id], result)

    def restart(self) -> None:
        self.results = {}
        if self.journal:
            self.journal.discard()

    def has(self, batch: BatchIds) -> bool:
        return all(image_id in self.results for image_id in batch)

    def batches_to_check(self, batches: Sequence[BatchIds]) -> set[BatchIds]:
        """The first and last finished ones, and that with the most boxes, where a change would show best."""
        finished = [batch for batch in batches if any(image_id in self.results for image_id in batch)]
        if not finished:
            return set()
        return {finished[0], finished[-1], max(finished, key=self._count_boxes)}

    def _count_boxes(self, batch: BatchIds) -> int:
        return sum(len(self.results[key].boxes or ()) for key in batch if key in self.results)


def detect_all(
    images: EvaluationSet, passes: Sequence[DetectorPass], resources: Resources, console: Console
) -> Environment:
    """Takes each image once through all the passes that lack it. Returns where that was done."""
    # Always the same batches, since an image's result may depend on what it was padded to fit.
    size = max(each.detector.spec.batch_size for each in passes)
    batches = [tuple(images.ids[start : start + size]) for start in range(0, len(images.ids), size)]
    with resources.open(len(batches), on_gpu=any(each.detector.on_gpu for each in passes)) as pool:
        _check_earlier_work(pool, images, passes, batches, console)
        if done := sum(len(each.results) for each in passes):
            console.print(f"resuming: {done} of {len(passes) * len(images.ids)} images are done already")
        lacking = {batch: [each for each in passes if not each.has(batch)] for batch in batches}
        who = passes[0].label if len(passes) == 1 else f"{len(passes)} runs"
        total = sum(len(batch) * len(waiting) for batch, waiting in lacking.items())
        with _progress(console, f"{who} on {images.identity[0]}", total) as advance:
            for each, image_id, result in _results(pool, images, lacking):
                each.add(image_id, result)
                advance()
        return pool.environment()


def _check_earlier_work(
    pool: Pool,
    images: EvaluationSet,
    passes: Sequence[DetectorPass],
    batches: Sequence[BatchIds],
    console: Console,
) -> None:
    """A detector may read files that we are not told of, so some finished images are detected again."""
    wanted: dict[BatchIds, list[DetectorPass]] = {}
    for each in passes:
        for batch in each.batches_to_check(batches):
            wanted.setdefault(batch, []).append(each)
    for each, image_id, result in _results(pool, images, wanted):
        if image_id not in each.results or _agree(each.results[image_id], result):
            continue
        assert each.journal
        if result.failure is not None:
            raise InputError(
                f"cannot resume {each.label}: {image_id} was finished, and now fails ({result.failure}); "
                f"mend that, or delete {each.journal.pattern} to start again"
            )
        note = f"{each.label} now gives another result on {image_id}, so its earlier work is done again"
        console.print(printable(note))
        each.restart()


def _agree(earlier: ImageResult, now: ImageResult) -> bool:
    if earlier.confusion is not None and now.confusion is not None:
        return np.array_equal(earlier.confusion, now.confusion)
    return earlier.boxes is not None and now.boxes is not None and _same_boxes(earlier.boxes, now.boxes)


def _same_boxes(earlier: Boxes, now: Boxes) -> bool:
    if not (earlier and now):
        return len(earlier) == len(now)
    if not np.array_equal(earlier.starts, now.starts) or list(earlier.texts or ()) != list(now.texts or ()):
        return False
    if not np.allclose(earlier.vertices, now.vertices, rtol=0, atol=_PIXEL_TOLERANCE):
        return False
    if earlier.confidences is None or now.confidences is None:
        return earlier.confidences is now.confidences
    return np.allclose(earlier.confidences, now.confidences, atol=_CONFIDENCE_TOLERANCE)


def _results(
    pool: Pool, images: EvaluationSet, wanted: Mapping[BatchIds, Sequence[DetectorPass]]
) -> Iterator[tuple[DetectorPass, str, ImageResult]]:
    """As they finish."""
    unreadable: list[tuple[DetectorPass, str, ImageResult]] = []

    def jobs() -> Iterator[tuple[tuple[BatchIds, BatchIds], Job]]:
        for batch, passes in wanted.items():
            inputs = {}
            for image_id in batch if passes else ():
                try:
                    inputs[image_id] = images.input(image_id)
                except InputError as error:
                    unreadable.extend((each, image_id, ImageResult(failure=str(error))) for each in passes)
            if inputs:
                detectors = [each.detector.spec for each in passes]
                yield (batch, tuple(inputs)), Job(list(inputs.values()), detectors)

    for (batch, readable), results in pool.results(jobs()):
        for each, own in zip(wanted[batch], results, strict=True):
            for image_id, result in zip(readable, own, strict=True):
                yield each, image_id, result
    yield from unreadable


@contextmanager
def _progress(console: Console, title: str, total: int) -> Iterator[Callable[[], None]]:
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    with Progress(*columns, console=console, redirect_stdout=False, refresh_per_second=4) as progress:
        yield partial(progress.advance, progress.add_task(printable(title), total=total))
