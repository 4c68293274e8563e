"""Finds the label or result files in a source, and hands them to the reader of their format."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.errors import InputError
from harness.formats.files import Source
from harness.formats.finish import finished, request_for
from harness.formats.label_file import LabelFile
from harness.formats.names import IMAGE_SUFFIXES, base_name, match_names, some
from harness.formats.options import DEFAULT_OPTIONS, ReadOptions, Role
from harness.formats.parsed import ParsedBoxes, RawBoxes, Request
from harness.formats.sizes import images_beside
from harness.formats.table import SUFFIX_GROUPS, TEXT, Format, format_of, named_format
from harness.formats.xml_tree import is_xml

_SUFFIXES = tuple(suffix for group in SUFFIX_GROUPS for suffix in group)
_PREFIXES = {"truth": ("gt_", "poly_gt_"), "detections": ("res_",)}
_OTHER_SIDE: dict[Role, Role] = {"truth": "detections", "detections": "truth"}
# Files that sit beside labels; the last two are PPOCRLabel's.
_NOT_LABELS = {"readme", "licence", "license", "notes", "classes", "requirements", "filestate", "rec_gt"}
_IMAGE_LISTS = {"train.txt", "val.txt", "valid.txt", "test.txt"}
_BOX = re.compile(rb"\W{0,9}(?:[-.0-9]+[,; \t]+){3}[-.0-9]")


def read_boxes(path: str | Path | Source, role: Role, options: ReadOptions = DEFAULT_OPTIONS) -> ParsedBoxes:
    """Read a folder, a zip or one file."""
    parsed = _read(path, role, options, None)
    if role == "truth" and not len(parsed.boxes):
        raise InputError(f"{path}: the ground truth lists no image")
    return parsed


def read_detections(
    path: str | Path, truth: ParsedBoxes, options: ReadOptions = DEFAULT_OPTIONS
) -> ParsedBoxes:
    """Detections under the ground truth's image names, with a note if some images have no results."""
    parsed = _read(path, "detections", options, truth)
    if missing := [name for name in truth.boxes if name not in parsed.boxes]:
        warning = (
            f"results are missing for {len(missing)} of {len(truth.boxes)} images ({some(missing)}); "
            "their words count as missed"
        )
        return replace(parsed, warnings=[*parsed.warnings, warning])
    return parsed


def may_hold_boxes(name: str) -> bool:
    name = name.lower()
    return name.endswith(_SUFFIXES) and base_name(name).partition(".")[0] not in _NOT_LABELS


def _read(
    path: str | Path | Source, role: Role, options: ReadOptions, truth: ParsedBoxes | None
) -> ParsedBoxes:
    source = path if isinstance(path, Source) else Source(Path(path).expanduser())
    request = request_for(role, options, truth)
    format = named_format(options.format)
    everything = source.names()
    names = _label_files(source, everything, role, format)
    misnamed = all(base_name(name).startswith(_PREFIXES[_OTHER_SIDE[role]]) for name in names)
    if misnamed and truth and truth.misnamed:
        raise InputError(
            f"{source} holds gt_* files and the ground truth res_* files: the two sides are swapped"
        )
    files = [LabelFile(source, *each) for each in zip(names, source.read(names), strict=True)]
    _refuse_other_than_text(files[0])
    format = format or format_of(files, request)
    _check_fit(format, files, request)
    raw = format.read(files, request)
    not_utf8 = [str(file) for file in files if not file.is_utf8() and not is_xml(file)]
    del files  # Much of the memory in use.
    if truth:
        raw = _under_names_of(truth, raw, str(source))
    scale = format.scale if options.scale is None else options.scale
    images = images_beside(source, everything) if options.images is None else options.images
    parsed = finished(raw, request, replace(options, scale=scale, images=images), str(source))
    layout = f"{format.title}, {parsed.layout}" if format.title else parsed.layout
    return replace(parsed, layout=layout, misnamed=misnamed, upright=format.upright, not_utf8=not_utf8)


def _label_files(source: Source, everything: list[str], role: Role, format: Format | None) -> list[str]:
    if not source.zipped and not (source.path / source.inner).is_dir():
        return everything
    names = [name for name in everything if _holds_boxes(source, name)]
    groups = [format.suffixes] if format else SUFFIX_GROUPS
    for suffixes in groups:
        if chosen := [name for name in names if name.lower().endswith(suffixes)]:
            break
    else:
        holds = f"it holds {some(everything)}" if everything else "it is empty"
        wanted = ", ".join(suffix for suffixes in groups for suffix in suffixes)
        raise InputError(f"{source}: no {'label' if role == 'truth' else 'result'} file ({wanted}); {holds}")
    # Ground truth and results may share a folder.
    if any(base_name(name).startswith(_PREFIXES[role]) for name in chosen):
        return [name for name in chosen if not base_name(name).startswith(_PREFIXES[_OTHER_SIDE[role]])]
    return chosen


def _holds_boxes(source: Source, name: str) -> bool:
    """`license.txt` may be the labels of `license.jpg`, and `train.txt` only YOLO's list of images."""
    if base_name(name).lower() in _IMAGE_LISTS:
        first_line = LabelFile(source, name, source.read([name])[0]).first_line()
        return bool(_BOX.match(first_line)) or not first_line.lower().endswith(
            tuple(map(str.encode, IMAGE_SUFFIXES))
        )
    return may_hold_boxes(name) or (name.lower().endswith(TEXT) and bool(_BOX.match(source.read([name])[0])))


def _refuse_other_than_text(file: LabelFile) -> None:
    if file.data.startswith((b"PK\x03\x04", b"\x1f\x8b", b"Rar!", b"7z\xbc\xaf")):
        raise InputError(f"{file}: an archive is read only if it is a zip named *.zip")
    if b"\0" in file.data[:100] and not is_xml(file):
        raise InputError(f"{file}, line 1: not UTF-8 text (UTF-16?); save the file as UTF-8")


def _check_fit(format: Format, files: Sequence[LabelFile], request: Request) -> None:
    source = files[0].source
    if format.one_file and len(files) > 1:
        raise InputError(
            f"{source}: holds several JSON files ({some([file.name for file in files])}); name one of them"
        )
    if request.columns and not request.columns.only_points and not format.takes_columns:
        raise InputError(
            f"{source}: the {format.name} format fixes what each number means, "
            f"so the columns {request.columns} don't apply; only y,x... does"
        )


def _under_names_of(truth: ParsedBoxes, raw: RawBoxes, where: str) -> RawBoxes:
    found, expected = raw.boxes.ids, truth.boxes.ids
    warnings = list(raw.warnings)
    if raw.numbered and any(number in truth.numbers for number in found):
        ids = match_names(found, expected, where, truth.numbers)
    else:
        by_path = dict(zip(truth.paths, expected, strict=False))
        names = list(map(by_path.get, raw.paths, found)) or found
        ids = match_names(names, expected, where)
        if raw.numbered and ids != names:
            warnings.append(f"{where} names no images: image_id {names[0]} is taken for {ids[0]}, and so on")
    renamed = dict(zip(found, ids, strict=True))
    return replace(
        raw,
        boxes=replace(raw.boxes, ids=ids),
        warnings=warnings,
        sizes={renamed[name]: size for name, size in raw.sizes.items()},
        tags={renamed[name]: tags for name, tags in raw.tags.items()},
    )
