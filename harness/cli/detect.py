import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from harness.boxes import BoxesByImage
from harness.cli import options, run_options
from harness.cli.assignments import overrides
from harness.errors import InputError
from harness.formats.names import IMAGE_SUFFIXES, natural_order
from harness.reporting.overlays import OVERLAY_SUFFIX, draw_boxes, overlay_paths, save
from harness.reporting.tables import printable
from harness.runner.jobs import DetectorSpec, EncodedImage, ImageResult, Job
from harness.runner.plan import plan_detector
from harness.runner.pool import TIMEOUT, Pool, Resources
from harness.runner.rows import number_rows, text_lines
from harness.scoring import confident
from harness.support.images import read_image
from harness.support.limits import MAX_IMAGE_BYTES, check_size

OVERLAYS = Path("overlays")


def command(
    photos: Annotated[list[Path], Argument(metavar="PHOTO...", help="Image files, or folders of them.")],
    detector: options.DetectorName = "multilevel_cc",
    assignments: options.Assignments = None,
    min_confidence: options.MinConfidence = None,
    overlays: Annotated[Path, Option(metavar="DIR", file_okay=False, help="Where to draw.")] = OVERLAYS,
    device: run_options.Device = None,
    batch_size: run_options.BatchSize = 1,
    workers: run_options.Workers = None,
    timeout: run_options.Timeout = TIMEOUT,
    as_json: options.AsJson = False,
) -> None:
    """Find the text in photos, turned upright as their EXIF data says. Prints the boxes and draws them."""
    paths = list(dict.fromkeys(path for given in photos for path in _images_at(given)))
    planned = plan_detector(DetectorSpec(detector, overrides(assignments), batch_size=batch_size), device)
    drawings = dict(zip(paths, overlay_paths(overlays, (path.stem for path in paths)), strict=True))
    overlays.mkdir(parents=True, exist_ok=True)

    reports: dict[Path, dict[str, Any]] = {}
    lines: dict[Path, list[str]] = {}
    # Only --json shows times, so only then is a warm-up worth its own.
    with Resources(workers, None, timeout).open(len(paths), on_gpu=planned.on_gpu, warm_up=as_json) as pool:
        for path, result in _results(pool, paths, planned.spec):
            if result.boxes is None:
                print(printable(f"{path} failed: {result.failure}"), file=sys.stderr)
                reports[path] = {"image": str(path), "failure": result.failure}
                continue
            for warning in result.warnings:
                print(printable(f"warning: {warning}"), file=sys.stderr)
            boxes = confident(BoxesByImage.of({path.name: result.boxes}), min_confidence).boxes
            save(draw_boxes(read_image(path, upright=True), boxes), drawings[path])
            lines[path] = text_lines(boxes)
            reports[path] = {
                "image": str(path),
                "boxes": number_rows(boxes),
                "texts": None if boxes.texts is None else list(boxes.texts),
                "seconds": result.seconds,
                "overlay": str(drawings[path]),
            }

    failed = len(paths) - len(lines)
    if as_json:
        print(json.dumps({"images": [reports[path] for path in paths], "failed": failed}))
    else:
        for path in filter(lines.__contains__, paths):
            print(printable(f"{path}: {len(lines[path])} found, drawn in {drawings[path]}"))
            for line in lines[path]:
                print(f"  {printable(line)}")
    raise Exit(1 if failed else 0)


def _results(pool: Pool, paths: Sequence[Path], spec: DetectorSpec) -> Iterator[tuple[Path, ImageResult]]:
    unreadable = []

    def jobs() -> Iterator[tuple[tuple[Path, ...], Job]]:
        for start in range(0, len(paths), spec.batch_size):
            inputs = {}
            for path in paths[start : start + spec.batch_size]:
                try:
                    check_size(path.name, path.stat().st_size, MAX_IMAGE_BYTES)
                    inputs[path] = EncodedImage(path.name, path.read_bytes(), upright=True)
                except (InputError, OSError) as error:
                    unreadable.append((path, ImageResult(failure=str(error))))
            if inputs:
                yield tuple(inputs), Job(list(inputs.values()), [spec])

    for readable, (results,) in pool.results(jobs()):
        yield from zip(readable, results, strict=True)
    yield from unreadable


def _images_at(given: Path) -> list[Path]:
    if not given.exists():
        raise InputError(f"{given}: no such file or folder")
    if not given.is_dir():
        return [given]
    names = [path.name for path in given.glob("[!.]*") if path.suffix.lower() in IMAGE_SUFFIXES]
    if not (names := [name for name in names if not name.endswith(OVERLAY_SUFFIX)]):
        raise InputError(f"{given} holds no image ({', '.join(IMAGE_SUFFIXES)})")
    return [given / name for name in sorted(names, key=natural_order)]
