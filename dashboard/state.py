"""What the pages share: the records, the data sets and the latest uploads."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from harness.analysis.inspection import Inspector
from harness.analysis.leaderboard.library import Library, library_of
from harness.analysis.leaderboard.ranking import Board, build_board
from harness.analysis.leaderboard.runs import Run
from harness.analysis.uploads import Upload
from harness.errors import InputError
from harness.records import RESULTS

_UPLOADS_KEPT = 8
_uploads: dict[str, Upload] = {}


def results_folder() -> Path:
    return _folders()[0]


def own_datasets() -> tuple[Path, ...]:
    return _folders()[1:]


def library() -> Library:
    return library_of(results_folder())


def inspector() -> Inspector:
    return _inspector(own_datasets())


def newest(runs: Sequence[Run]) -> list[Run]:
    """The user's newest run, if there is one."""
    return [run for run in runs if not run.reference][:1]


def board(runs: Sequence[Run], dataset: str, protocol: str, highlight: str = "", **filters: Any) -> Board:
    """It always lists the user's newest run on it, and the run whose id is `highlight`."""
    scored = [run for run in runs if run.dataset == dataset and protocol in run.rows]
    if not scored:
        raise InputError(f"no run on {dataset} is scored under {protocol}")
    pinned = {*newest(scored), *(run for run in scored if run.id == highlight)}
    return build_board(runs, dataset, protocol, published=library().published(), pinned=pinned, **filters)


def keep(upload: Upload) -> str:
    """In memory, so that a reload or a change of page finds it again by the id that is returned."""
    _uploads.pop(upload.id, None)
    _uploads[upload.id] = upload
    for old in list(_uploads)[:-_UPLOADS_KEPT]:
        _uploads.pop(old, None)
    return upload.id


def kept(upload_id: str) -> Upload | None:
    return _uploads.get(upload_id)


def _folders() -> tuple[Path, ...]:
    return tuple(map(Path, os.environ.get("HARNESS_DASHBOARD_FOLDERS", str(RESULTS)).split(os.pathsep)))


@cache
def _inspector(folders: tuple[Path, ...]) -> Inspector:
    return Inspector(folders)
