"""Label Studio's JSON export: tasks, whose regions are in percent of the image."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np

from harness.boxes import Floats
from harness.formats import values
from harness.formats.categories import is_chosen, means_dont_care
from harness.formats.collector import Collector, collect
from harness.formats.label_file import LabelFile
from harness.formats.names import IMAGE_SUFFIXES
from harness.formats.options import Role
from harness.formats.parsed import RawBoxes, Request
from harness.formats.shapes import ellipse, turned


def recognises(file: LabelFile) -> bool:
    return file.has_keys("from_name") or file.has_keys("original_width") or file.has_keys("data", "result")


def read(files: Sequence[LabelFile], request: Request) -> RawBoxes:
    return collect(files, request, _read_file)


def _read_file(file: LabelFile, found: Collector) -> None:
    document = file.json()
    for task in document if isinstance(document, list) else [document]:
        if "data" not in task:
            raise ValueError("expected tasks with `data`; export from Label Studio as JSON, not JSON-MIN")
        name = _image_name(task["data"])
        if (results := _results(task, name, found.request.role)) is None:
            continue
        found.image(name)
        regions: dict[object, dict[str, Any]] = {}
        for position, result in enumerate(results):  # A region's shape, label and text are results of one id.
            if "value" in result:
                regions.setdefault(result.get("id", position), {}).update(_fields(result))
        for region in regions.values():
            _add(region, found)


def _image_name(data: dict[str, Any]) -> str:
    for value in data.values():
        if isinstance(value, str):
            parts = urlsplit(value)
            path = parse_qs(parts.query).get("d", [unquote(parts.path)])[0]  # `d` is for local storage.
            if path.lower().endswith(IMAGE_SUFFIXES):
                return path
    if isinstance(address := data.get("image") or data.get("ocr"), str):  # As in the templates.
        return unquote(urlsplit(address).path)
    raise ValueError(f"a task names no image file: {data!r:.100}")


def _results(task: dict[str, Any], name: str, role: Role) -> Any:
    """None for a task that nobody has labelled."""
    if role == "detections" and any(isinstance(each, dict) for each in task.get("predictions") or ()):
        kind, versions = "predictions", task["predictions"]
    else:
        given = task.get("annotations") or task.get("completions") or []
        kind, versions = "annotations", [each for each in given if not each.get("was_cancelled")]
    versions = [each for each in versions if each.get("ground_truth")] or versions
    if len(versions) > 1:
        raise ValueError(f"{name} has {len(versions)} {kind}; keep one, or mark one as the ground truth")
    return versions[0]["result"] if versions else None


def _fields(result: dict[str, Any]) -> dict[str, Any]:
    kept = "original_width", "original_height", "score"
    fields: dict[str, Any] = {key: result[key] for key in kept if key in result}
    for key, value in result["value"].items():
        if key.endswith("labels"):
            fields |= {"category": value[0]} if value else {}
        elif key == "choices":
            fields[f"choices:{result.get('from_name', 'choice')}"] = value
        else:
            fields[key] = " ".join(value) if key == "text" and isinstance(value, list) else value
    return fields


def _add(region: dict[str, Any], found: Collector) -> None:
    choices = {key.partition(":")[2]: value for key, value in region.items() if key.startswith("choices:")}
    chosen = [choice for each in choices.values() for choice in each]
    if not region.keys() & {"x", "points", "rle"}:
        found.tag(chosen)
        return
    if not region.keys() & {"width", "points", "radiusX"}:
        if is_chosen(found.request.categories, region.get("category", "")):
            raise ValueError(
                "a key point or a brush stroke can't be read as text; draw a rectangle or a polygon"
            )
        return
    size = values.numbers(region, "original_width", "original_height")
    found.size(*size)
    attributes = {name: ", ".join(each) for name, each in choices.items()}
    word = values.word({**region, "attributes": attributes}, region.get("category"))
    word["ignore"] |= any(map(means_dont_care, chosen))
    found.add(_outline(region, np.divide(size, 100)), **word)


def _outline(region: dict[str, Any], pixels_per_percent: Floats) -> Sequence[float]:
    if "points" in region:
        return list((np.reshape(values.polygon(region["points"]), (-1, 2)) * pixels_per_percent).ravel())
    anchor = values.numbers(region, "x", "y") * pixels_per_percent
    degrees = values.number(region.get("rotation") or 0, "rotation")
    if "radiusX" in region:
        return ellipse(
            list(anchor), list(values.numbers(region, "radiusX", "radiusY") * pixels_per_percent), degrees
        )
    size = values.numbers(region, "width", "height") * pixels_per_percent
    if not degrees:
        return [*anchor, *(anchor + size)]
    corners = anchor + size * [[0, 0], [1, 0], [1, 1], [0, 1]]
    return list(turned(corners[None], anchor, np.radians(degrees)).ravel())  # About its first corner.
