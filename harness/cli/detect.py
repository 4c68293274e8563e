import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from harness.boxes import Boxes
from harness.cli import options
from harness.cli.assignments import overrides
from harness.errors import InputError
from harness.formats.names import IMAGE_SUFFIXES, natural_order
from harness.reporting.overlays import OVERLAY_SUFFIX, draw_boxes, overlay_paths, save
from harness.reporting.tables import printable
from harness.runner.jobs import Job, Outcome, Photo, Recipe
from harness.runner.plan import describe
from harness.runner.pool import TIMEOUT, Resources
from harness.support.images import read_image
from harness.support.limits import MAX_IMAGE_BYTES, check_size


def command(
    photos: Annotated[list[Path], Argument(metavar="PHOTO...", help="Image files, or folders of them.")],
    detector: options.DetectorName = "multilevel_cc",
    assignments: options.Assignments = None,
    overlays: Annotated[Path, Option(metavar="DIR", file_okay=False, help="Where to draw.")] = Path(
        "overlays"
    ),
    workers: options.Workers = None,
    timeout: options.Timeout = TIMEOUT,
    as_json: options.AsJson = False,
) -> None:
    """Find the text in photos, turned upright as their EXIF data says. Prints the boxes and draws them."""
    paths = list(dict.fromkeys(path for given in photos for path in _images_at(given)))
    recipe = describe(Recipe(detector, overrides(assignments)))[0]
    drawings = dict(zip(paths, overlay_paths(overlays, (path.stem for path in paths)), strict=True))
    overlays.mkdir(parents=True, exist_ok=True)
    reports: dict[Path, dict[str, Any]] = {}

    def report(path: Path, outcome: Outcome) -> None:
        if outcome.boxes is None:
            print(printable(f"{path} failed: {outcome.failure}"), file=sys.stderr)
            reports[path] = {"image": str(path), "failure": outcome.failure}
            return
        save(draw_boxes(read_image(path, upright=True), outcome.boxes), drawings[path])
        found = {"boxes": _rows(outcome.boxes), "seconds": outcome.seconds, "overlay": str(drawings[path])}
        reports[path] = {"image": str(path), **found}

    def jobs() -> Iterator[tuple[Path, Job]]:
        for path in paths:
            try:
                check_size(path.name, path.stat().st_size, MAX_IMAGE_BYTES)
                yield path, Job(Photo(path.name, path.read_bytes(), upright=True), [recipe])
            except (InputError, OSError) as error:
                report(path, Outcome(failure=str(error)))

    with Resources(workers, None, timeout).open(len(paths)) as pool:
        for path, (outcome,) in pool.outcomes(jobs()):
            report(path, outcome)
    done = [reports[path] for path in paths if "boxes" in reports[path]]
    if as_json:
        print(json.dumps({"images": [reports[path] for path in paths], "failed": len(paths) - len(done)}))
    for each in [] if as_json else done:
        print(printable(f"{each['image']}: {len(each['boxes'])} found, drawn in {each['overlay']}"))
        for row in each["boxes"]:
            print("  " + ",".join(f"{value:g}" for value in row))
    raise Exit(0 if len(done) == len(paths) else 1)


def _images_at(given: Path) -> list[Path]:
    if not given.exists():
        raise InputError(f"{given}: no such file or folder")
    if not given.is_dir():
        return [given]
    names = [path.name for path in given.glob("[!.]*") if path.suffix.lower() in IMAGE_SUFFIXES]
    if not (names := [name for name in names if not name.endswith(OVERLAY_SUFFIX)]):
        raise InputError(f"{given} holds no image ({', '.join(IMAGE_SUFFIXES)})")
    return [given / name for name in sorted(names, key=natural_order)]


def _rows(boxes: Boxes) -> list[list[float]]:
    """As a results file has them: coordinates, then any confidence."""
    rows = [row.ravel().tolist() for row in (boxes.bounds if boxes.rectangular else boxes.outlines())]
    if boxes.confidences is None:
        return rows
    return [[*row, confidence] for row, confidence in zip(rows, boxes.confidences.tolist(), strict=True)]
