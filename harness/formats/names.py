"""Which image a file is about."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from os.path import commonprefix

from harness.errors import InputError

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".ppm", ".pgm")

_SUFFIX = "|".join(map(re.escape, IMAGE_SUFFIXES))
_IMAGE_SUFFIX = re.compile(rf"(?:{_SUFFIX})$", re.I)
_ABSOLUTE = re.compile(r"(?:[a-zA-Z]:)?/")
_DECORATION = re.compile(
    r"^(?:(?:poly_gt|gt|res|results?|det|pred)[_-])*(?:(?:img|image)[_ -]?)?(?:0+(?=\d))?"
)
# Label Studio's prefix, Roboflow's suffix, and the suffixes of OCR engines' output files.
_ADDED_BY_TOOLS = re.compile(
    r"^[0-9a-f]{8}(?:-|__)|_[a-z]{3,4}\.rf\.[0-9a-z]+$|[_.-](?:res|results?|ocr|pred)$", re.I
)


def base_name(name: str) -> str:
    return name.rpartition("/")[2]


def id_of_label_file(name: str) -> str:
    """`img_1` for `labels/gt_img_1.txt`, `res_img_1.txt` or `img_1.jpg.txt`."""
    stem = base_name(name)
    stem = stem.rpartition(".")[0] or stem
    if "." in stem:
        stem = _IMAGE_SUFFIX.sub("", stem)
    if stem[:8].lower().startswith(("gt_", "res_", "poly_gt_")):
        stem = stem.removeprefix("poly_").partition("_")[2]
    return stem.removesuffix("_gt") or name


def ids_of_images(paths: Iterable[str]) -> list[str]:
    """File names without their suffix. Where those repeat, folders are kept, and then the suffix too."""
    whole = [path.strip().replace("\\", "/").removeprefix("./") for path in paths]
    if whole and all(_ABSOLUTE.match(path) for path in whole):  # They would go into records.
        shared = commonprefix(whole).rfind("/") + 1  # noqa: RUF071  (cut back to a folder)
        whole = [path[shared:] for path in whole]
    stems = [_IMAGE_SUFFIX.sub("", path) for path in whole]
    ids = list(map(base_name, stems))
    for longer in (stems, whole):
        uses = Counter(ids)
        ids = [short if uses[short] == 1 else long for short, long in zip(ids, longer, strict=True)]
    return ids


def image_number(name: str) -> str | None:
    """The digits of `img_12`, `img12` or `12`."""
    found = re.fullmatch(r"(?:(?:img|image)[_-]?)?([0-9]{1,30})", name, re.I)
    return found[1] if found else None


def natural_order(name: str) -> str:
    """A sort key that puts `img_2` before `img_10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def pair_names(found: Sequence[str], expected: Iterable[str]) -> dict[str, str]:
    """The expected name for each found one that has exactly one, by ever looser comparisons."""
    known = set(expected)
    pairs = {name: name for name in found if name in known}
    comparisons: list[tuple[Callable[[str], str], Callable[[str], str]]] = [
        (_folded, _folded),
        (_undecorated, _undecorated),
        (_as_uploaded, _as_uploaded),
        (_undecorated, _last_number),
    ]
    for found_key, expected_key in comparisons:
        if not (left := [name for name in found if name not in pairs]):
            break
        candidates: dict[str, list[str]] = {}
        for name in known:
            candidates.setdefault(expected_key(name), []).append(name)
        for name in left:
            if len(options := candidates.get(found_key(name), [])) == 1:
                pairs[name] = options[0]
    return pairs


def match_names(
    found: Sequence[str], expected: Sequence[str], where: str, aliases: Mapping[str, str] | None = None
) -> list[str]:
    """The ground truth's name for each result; an error unless each has an image of its own."""
    pairs = pair_names(found, expected) if aliases is None else aliases
    if strangers := [name for name in found if name not in pairs]:
        raise InputError(
            f"{where}: {len(strangers)} of {len(found)} results match no image of the ground truth: "
            f"found {some(strangers)}; expected {some(expected if aliases is None else list(aliases))}"
        )
    matched = [pairs[name] for name in found]
    refuse_repeats(matched, found, where, "results")
    return matched


def pair_images(ids: Sequence[str], files: Sequence[str], paths: Sequence[str], where: str) -> dict[str, str]:
    """The image file for each label id that has one. `paths` are the labels' own names for the images."""
    by_name: dict[str, list[str]] = {}
    for file in files:
        by_name.setdefault(_IMAGE_SUFFIX.sub("", base_name(file)), []).append(file)
    names = [_IMAGE_SUFFIX.sub("", base_name(image_id)) for image_id in ids]
    exact = by_name.keys() & names
    # An image that has its own labels is no stand-in for an absent one.
    pairs = pair_names([name for name in names if name not in exact], by_name.keys() - exact)
    chosen = {}
    for image_id, name, path in zip(ids, names, paths or ids, strict=True):
        options = by_name.get(pairs.get(name, name), [])
        if len(options) > 1 or "/" in image_id:
            ending = "/" + path.replace("\\", "/").removeprefix("./")
            fitting = [file for file in options if ending.endswith(f"/{file}") or f"/{file}".endswith(ending)]
            options = fitting if fitting or "/" in image_id else options
        if len(options) > 1:
            raise InputError(
                f"{where}: two images for the labels of {image_id}: {options[0]} and {options[1]}"
            )
        if options:
            chosen[image_id] = options[0]
    refuse_repeats(list(chosen.values()), list(chosen), where, "sets of labels")
    return chosen


def refuse_repeats(ids: Sequence[str], names: Sequence[str], where: str, what: str) -> None:
    if len(set(ids)) == len(ids):
        return
    first: dict[str, str] = {}
    for image_id, name in zip(ids, names, strict=True):
        if image_id in first:
            raise InputError(f"{where}: two {what} for the image {image_id}: {first[image_id]} and {name}")
        first[image_id] = name


def some(names: Sequence[str], shown: int = 3) -> str:
    return ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if len(names) > shown else "")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().replace("/", "_")


def _undecorated(name: str) -> str:
    return _DECORATION.sub("", _folded(base_name(name)))


def _as_uploaded(name: str) -> str:
    """Without what tools add to a name, and with the punctuation that they rewrite made alike."""
    plain = _undecorated(_ADDED_BY_TOOLS.sub("", base_name(name)))
    return re.sub(r"[\W_]+", "-", plain).strip("-")


def _last_number(name: str) -> str:
    return name[len(name.rstrip("0123456789")) :].lstrip("0") or name
