"""`harness.run`: the `run` command, for Python."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from harness.errors import InputError
from harness.records import RESULTS
from harness.runner.evaluation_sets import ScoringOptions
from harness.runner.execute import Runner
from harness.runner.pool import TIMEOUT, Resources
from harness.runner.request import RunRequest
from harness.runner.result import RunResult
from harness.runner.selection import Selection


def run(
    detector: str,
    dataset: str | Path,
    *,
    split: str | None = None,
    settings: Mapping[str, object] | None = None,
    protocols: str | Iterable[str] = (),
    thresholds: Mapping[str, float] | None = None,
    min_confidence: float | None = None,
    slices: str | Iterable[str] = (),
    limit: int | None = None,
    sample: int | None = None,
    ids: str | Iterable[str] | None = None,
    name: str | None = None,
    author: str | None = None,
    device: str | None = None,
    batch_size: int = 1,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: float = TIMEOUT,
    results_dir: str | Path | None = RESULTS,
    fresh: bool = False,
    quiet: bool = False,
) -> RunResult:
    """Runs a detector on a data set in worker processes, scores it and saves a record.

    Args:
        detector: `NAME[:VARIANT]`, `MODULE:CALLABLE`, or `command:PROGRAM ARGUMENT... {image}`.
        dataset: A data set's name, or a folder of images and labels.
        split: By default, the data set's first.
        settings: Changes to the detector's settings.
        protocols: By default, the data set's own and the usual ones for its labels.
        thresholds: Changes to the protocols' thresholds, such as `{"iou": 0.7}`.
        min_confidence: Less confident detections are recorded, but not scored.
        slices: What the summary breaks the scores down by, such as `height`.
        limit: Only the first so many images.
        sample: Only so many images, spread over the split and always the same ones.
        ids: Only these images.
        name: What the record calls the detector.
        author: Who made the run, for the record.
        device: Short for `settings={"device": ...}`.
        batch_size: Images per call, for a detector that takes batches.
        workers: By default one per core, or one in all on a GPU.
        scheduler: The address of a Dask scheduler whose workers take their place.
        timeout: The seconds after which an image counts as failed.
        results_dir: Where the record goes. With None, nothing is read or written, so nothing resumes.
        fresh: Discard the work of an unfinished run, unless that was a fresh one too.
        quiet: Print no progress and no warnings.

    Raises:
        InputError: For what the caller must mend. A failed image is in `record.failures` instead.

    >>> result = run("multilevel_cc", "demo", ids=["img_1", "img_2"], results_dir=None, workers=1, quiet=True)
    >>> result.record.ids, result.record.failures
    (['img_1', 'img_2'], {})
    >>> result.scorings["iou"].hmean > 0.5
    True
    """
    if not isinstance(detector, str):
        raise InputError(
            "workers import the detector, so name it, as in 'my_module:detect'; "
            "to score a model that is in memory, give its boxes to harness.evaluate"
        )
    selection = Selection(dataset, split, limit, None if ids is None else _names(ids), sample)
    scoring = ScoringOptions(_names(protocols), thresholds or {}, min_confidence, _names(slices))
    request = RunRequest(detector, settings or {}, selection, scoring, device, batch_size, name, author)
    request.check()
    folder = None if results_dir is None else Path(results_dir)
    with Runner(Resources(workers, scheduler, timeout), fresh=fresh, quiet=quiet) as runner:
        [(_, result)] = runner.execute([runner.plan(request)], folder)
    return result


def _names(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
