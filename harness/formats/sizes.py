"""Finds the sizes of images, and turns relative coordinates into pixels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from harness.boxes import BoxesByImage, Floats
from harness.errors import InputError
from harness.formats.files import Source
from harness.formats.names import IMAGE_SUFFIXES, ids_of_images, pair_images, pair_names, some
from harness.formats.options import ImageSizes, Size
from harness.support import limits


@dataclass(frozen=True)
class Scale:
    far_corner: Size | None = None
    """The coordinates of every image's bottom right corner."""
    factor: float = 1
    """Without a far corner: how much every image was enlarged."""

    @classmethod
    def parse(cls, declared: str | float) -> "Scale":
        text = str(declared).lower().replace(" ", "").replace("×", "x")
        if text == "pixels":
            return cls()
        try:
            sides = [float(side) for side in text.removesuffix("x").split("x")]
        except ValueError:
            sides = []
        if len(sides) not in (1, 2) or not all(0 < side <= limits.MAX_COORDINATE for side in sides):
            raise InputError(
                f"scale {declared}: give the coordinates of the image's far corner (1, 1000 or 640x480), "
                "the factor by which the images were resized (0.5x), or pixels"
            )
        return cls(factor=sides[0]) if text.endswith("x") else cls((sides[0], sides[-1]))


def in_pixels(
    images: BoxesByImage, scale: Scale, sources: Sequence[ImageSizes | None], where: str
) -> BoxesByImage:
    """The first of the sources that knows an image's size is believed."""
    if scale.far_corner is None:
        return images if scale.factor == 1 else stretched(images, np.full((len(images), 2), 1 / scale.factor))
    needed = [name for name, count in zip(images.ids, np.diff(images.starts), strict=True) if count]
    sizes = image_sizes(needed, sources)
    if unknown := [name for name in needed if name not in sizes]:
        width, height = scale.far_corner
        extent = f"0 to {width:g}" if width == height else f"0 to {width:g} x {height:g}"
        raise InputError(
            f"{where}: the coordinates run from {extent} across each image, and the size of {some(unknown)} "
            "is not known; give the images with --images FOLDER (in Python, images=)"
        )
    table = np.array([sizes.get(name, (0, 0)) for name in images.ids], dtype=np.float64).reshape(-1, 2)
    return stretched(images, table / scale.far_corner)


def stretched(images: BoxesByImage, factors: Floats) -> BoxesByImage:
    """With a row of factors for x and y per image."""
    boxes = images.boxes
    per_vertex = np.repeat(factors[images.images], np.diff(boxes.starts), axis=0)
    return replace(images, boxes=replace(boxes, vertices=boxes.vertices * per_vertex))


def image_sizes(ids: Sequence[str], sources: Sequence[ImageSizes | None]) -> dict[str, Size]:
    """Of those among these images that any source knows."""
    sizes: dict[str, Size] = {}
    for source in sources:
        if source is not None and (unknown := [name for name in ids if name not in sizes]):
            sizes |= _sizes_from(source, unknown)
    return sizes


def images_beside(source: Source, names: Sequence[str]) -> Path | None:
    """The labels' own folder or zip if it holds images; else `images/val` for YOLO's `labels/val`."""
    if any(name.lower().endswith(IMAGE_SUFFIXES) for name in names):
        return source.path
    parts = (source.path / source.inner).absolute().parts
    if "labels" not in parts:
        return None
    level = len(parts) - 1 - parts[::-1].index("labels")
    folder = Path(*parts[:level], "images", *parts[level + 1 :])
    return folder if folder.is_dir() else None


def _sizes_from(source: ImageSizes, ids: Sequence[str]) -> dict[str, Size]:
    if isinstance(source, str | PathLike):
        return _sizes_of_files(Source(Path(source).expanduser()), ids)
    if isinstance(source, Mapping):
        by_id = dict(zip(ids_of_images(map(str, source)), source.values(), strict=True))
        return {name: by_id[key] for name, key in pair_names(ids, by_id).items()}
    return {name: size for name in ids if (size := source(name))}


def _sizes_of_files(source: Source, ids: Sequence[str]) -> dict[str, Size]:
    """As the photos are shown, since the tools that write relative coordinates turn them upright."""
    from harness.support.images import read_header  # Pixel coordinates need no Pillow.

    files = [name for name in source.names() if name.lower().endswith(IMAGE_SUFFIXES)]
    sizes: dict[str, Size] = {}
    for name, file in pair_images(ids, files, (), str(source)).items():
        content = source.read([file], limits.MAX_IMAGE_BYTES)[0] if source.zipped else source.describe(file)
        sizes[name] = read_header(content).upright_size
    return sizes
