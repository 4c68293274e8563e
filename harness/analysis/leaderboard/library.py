"""The runs and published figures that boards draw on: the user's own, and the project's."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from threading import Lock

from harness import records
from harness.analysis.leaderboard.published import FILE_NAME, Published, bundled_figures, read_published
from harness.analysis.leaderboard.runs import Run, is_reference_folder
from harness.errors import InputError
from harness.support.paths import bundled

_FileState = tuple[Path, int, int]


class Library:
    """Each record is read again only when its file changes."""

    def __init__(self, folders: Sequence[Path], reference: bool = True) -> None:
        self._own_folders = folders
        self._folders = [*folders, records.reference_folder()] if reference else folders
        self._known: dict[_FileState, Run | str] = {}
        self._loading = Lock()

    def load(self) -> tuple[list[Run], list[str]]:
        """The runs, newest first, and a message for each damaged file."""
        found: dict[_FileState, Run | str] = {}
        is_reference = cache(is_reference_folder)
        with self._loading, _no_garbage_collection():
            for path in records.record_paths(self._folders):
                with suppress(FileNotFoundError):  # Removed since the listing.
                    status = path.stat()
                    state = path, status.st_mtime_ns, status.st_size
                    found[state] = self._known.get(state) or _read(path, is_reference(path.parent))
            self._known = found
        runs = [each for each in found.values() if isinstance(each, Run)]
        damaged = [each for each in found.values() if isinstance(each, str)]
        runs.sort(key=lambda run: run.record.created, reverse=True)
        return _on_their_boards(runs), damaged

    def published(self) -> list[Published]:
        """The project's figures, and then the user's."""
        figures = list(bundled_figures())
        for path in (folder / FILE_NAME for folder in self._own_folders):
            if path.is_file() and not path.samefile(bundled("results") / FILE_NAME):
                figures += read_published(path)
        return figures


@cache
def library_of(results: Path) -> Library:
    """One for the whole process."""
    return Library([results])


def reference_runs() -> list[Run]:
    runs, damaged = Library([]).load()
    if damaged:
        raise InputError(damaged[0])
    return runs


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Records hold no cycles, and looking for some among thousands takes a quarter of the loading time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _read(path: Path, reference: bool) -> Run | str:
    try:
        return Run.of(records.load(path, lazy=True), path, reference)
    except InputError as error:
        return str(error)


def _on_their_boards(runs: list[Run]) -> list[Run]:
    """A run scored on bare label files joins the reference board whose labels those are."""
    boards = {run.dataset: run.images for run in runs if run.reference and run.record.scores}

    def placed(run: Run) -> Run:
        if run.record.dataset.split is None:
            own = set(run.images)
            for dataset, images in boards.items():
                if own.issuperset(images):
                    return replace(run, dataset=dataset)
        return run

    return [placed(run) for run in runs]
