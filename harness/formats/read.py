"""Finds the label or result files in a source, and hands them to the reader for their format."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.boxes import BoxesByImage
from harness.errors import InputError, unknown_name
from harness.formats.coco import read_coco
from harness.formats.entries import Entries, parse_json
from harness.formats.files import Source
from harness.formats.names import base_name, id_of_label_file, match_names, refuse_repeats, some
from harness.formats.options import ReadOptions
from harness.formats.paddle import looks_like_paddle, read_paddle
from harness.formats.parsed import ParsedBoxes, Role
from harness.formats.tagset import read_tagset
from harness.formats.text import read_text

_TEXT = (".txt", ".csv", ".tsv")
_ANY = (*_TEXT, ".xml", ".json")
_SUFFIXES = {
    "rect": _TEXT,
    "xywh": _TEXT,
    "quad": _TEXT,
    "poly": _TEXT,
    "paddle": _TEXT,
    "tagset": (".xml",),
    "coco": (".json",),
    "record": (".json",),
}
FORMATS = tuple(_SUFFIXES)
RECORD_LAYOUT = "run record"
_SYNONYMS = {
    "rectangle": "rect",
    "ltrb": "rect",
    "quadrilateral": "quad",
    "polygon": "poly",
    "xml": "tagset",
    "paddleocr": "paddle",
}
_PREFIXES = {"truth": ("gt_", "poly_gt_"), "detections": ("res_",)}
# Files that sit beside labels; the last two are PPOCRLabel's.
_NOT_LABELS = {"readme", "licence", "license", "notes", "classes", "requirements", "filestate", "rec_gt"}
_BOX = re.compile(rb"\W{0,9}(?:[-.0-9]+[,; \t]+){3}[-.0-9]")


def read_boxes(
    path: str | Path | Source, role: Role, options: ReadOptions | str | None = None
) -> ParsedBoxes:
    """Read a folder, a zip or one file. `format` is one of FORMATS; without it the files decide."""
    source = path if isinstance(path, Source) else Source(Path(path).expanduser())
    format = _known_format(options.format if isinstance(options, ReadOptions) else options)
    names = _label_files(source, role, format)
    reading = _read(source, names, role, format)
    if role == "truth" and not len(reading.boxes):
        raise InputError(f"{source}: the ground truth lists no image")
    other: Role = "detections" if role == "truth" else "truth"
    return replace(reading, misnamed=all(base_name(name).startswith(_PREFIXES[other]) for name in names))


def read_detections(
    path: str | Path, truth: ParsedBoxes, options: ReadOptions | str | None = None
) -> ParsedBoxes:
    """Detections under the ground truth's image names, with a note if some images have no results."""
    reading = read_boxes(path, "detections", options)
    if truth.misnamed and reading.misnamed:
        raise InputError(
            f"{path} holds gt_* files and the ground truth res_* files: the two sides are swapped"
        )
    found, expected = reading.boxes, truth.boxes.ids
    warnings = list(reading.warnings)
    if reading.numbered and any(number in truth.numbers for number in found.ids):
        ids = match_names(found.ids, expected, str(path), truth.numbers)
    else:
        by_path = dict(zip(truth.paths, expected, strict=False))
        names = list(map(by_path.get, reading.paths, found.ids)) or found.ids
        ids = match_names(names, expected, str(path))
        if reading.numbered and ids != names:
            warnings.append(f"{path} names no images: image_id {names[0]} is taken for {ids[0]}, and so on")
    if len(ids) < len(expected):
        present = set(ids)
        missing = [name for name in expected if name not in present]
        warnings.append(
            f"results are missing for {len(missing)} of {len(expected)} images ({some(missing)}); "
            "their words count as missed"
        )
    return ParsedBoxes(BoxesByImage(ids, found.boxes, found.starts), reading.layout, warnings)


def may_hold_boxes(name: str) -> bool:
    name = name.lower()
    return name.endswith(_ANY) and base_name(name).partition(".")[0] not in _NOT_LABELS


def _begins_with_box(source: Source, name: str) -> bool:
    """`license.txt` may be the labels of `license.jpg`."""
    return name.lower().endswith(_TEXT) and bool(_BOX.match(source.read([name])[0]))


def _known_format(format: str | None) -> str | None:
    if format is None or format == "auto":
        return None
    name = format.lower().removesuffix("s")
    if (name := _SYNONYMS.get(name, name)) not in FORMATS:
        raise unknown_name("format", format, FORMATS)
    return name


def _label_files(source: Source, role: Role, format: str | None) -> list[str]:
    everything = source.names()
    if not source.zipped and not (source.path / source.inner).is_dir():
        return everything
    names = [name for name in everything if may_hold_boxes(name) or _begins_with_box(source, name)]
    kinds = [_SUFFIXES[format]] if format else [_TEXT, (".xml",), (".json",)]
    for suffixes in kinds:
        if chosen := [name for name in names if name.lower().endswith(suffixes)]:
            break
    else:
        holds = f"it holds {some(everything)}" if everything else "it is empty"
        wanted = ", ".join(suffix for suffixes in kinds for suffix in suffixes)
        raise InputError(f"{source}: no {'label' if role == 'truth' else 'result'} file ({wanted}); {holds}")
    # Ground truth and results may share a folder.
    if any(base_name(name).startswith(_PREFIXES[role]) for name in chosen):
        others = _PREFIXES["detections" if role == "truth" else "truth"]
        return [name for name in chosen if not base_name(name).startswith(others)]
    return chosen


def _read(source: Source, names: Sequence[str], role: Role, format: str | None) -> ParsedBoxes:
    files, where = source.read(names), str(source)
    if files[0].startswith((b"PK\x03\x04", b"\x1f\x8b", b"Rar!", b"7z\xbc\xaf")):
        raise InputError(f"{source.describe(names[0])}: an archive is read only if it is a zip named *.zip")
    format = format or _format_of(names[0], next(filter(None, files), b""))
    if format in ("tagset", "paddle"):
        entries = Entries()
        read, container = (read_tagset, "tagset XML") if format == "tagset" else (read_paddle, "PaddleOCR")
        for name, data in zip(names, files, strict=True):
            read(data, source.describe(name), entries)
        return entries.reading(where, container, role)
    if format in ("json", "coco", "record"):
        if len(names) > 1:
            raise InputError(
                f"{where}: holds several JSON files ({some(names)}); name one COCO file or run record"
            )
        where = source.describe(names[0])
        document = parse_json(files[0], where)
        if format == "record" or (format == "json" and isinstance(document, dict) and "detector" in document):
            return _read_record(files[0], where, role)
        return read_coco(document, where, role)
    ids = list(map(id_of_label_file, names))
    refuse_repeats(ids, names, where, "files")
    return read_text(ids, files, lambda index: source.describe(names[index]), role, format)


def _format_of(name: str, data: bytes) -> str | None:
    """None for the competition's text files, whose layout takes all their lines to decide."""
    start = data[:200].lstrip(b"\xef\xbb\xbf \t\r\n")
    if name.lower().endswith(".xml") or start.startswith((b"<?xml", b"<tagset")):
        return "tagset"
    if name.lower().endswith(".json") or start.startswith((b"{", b"[{")):
        return "json"
    return "paddle" if looks_like_paddle(data) else None


def _read_record(content: bytes, where: str, role: Role) -> ParsedBoxes:
    from harness import records  # Brings in pydantic, which no other format needs.

    if role == "truth":
        raise InputError(f"{where}: a run record holds detections, not ground truth")
    record = records.parse(content, where)
    if record.found is None:
        raise InputError(f"{where}: this run classified {record.dataset.name}, and holds no detections")
    failed = [f"{where}: the detector failed on {some(list(record.failures))}"] if record.failures else []
    return ParsedBoxes(record.detections(), RECORD_LAYOUT, failed)
