"""Gathers boxes one at a time, for the readers that walk through a document."""

from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from sys import intern
from typing import Any

import numpy as np

from harness.boxes import BoxesByImage, offsets
from harness.errors import InputError
from harness.formats.label_file import LabelFile
from harness.formats.names import id_of_label_file, ids_of_images, refuse_repeats
from harness.formats.options import Size
from harness.formats.parsed import NO_AREA, RawBoxes, Request, warning
from harness.formats.shapes import boxes_of
from harness.formats.values import number


class Collector:
    """Holds numbers in flat arrays, so that millions of boxes fit in memory.

    A reader indexes its document plainly: `collect` turns whatever that raises into an error with its place.
    """

    def __init__(self, request: Request) -> None:
        self.request = request
        self.paths: list[str] = []
        self.owners = array("q")
        """The position in `paths` of each box's image."""
        self._file = ""
        self._unit, self._count, self._counting = "", 0, True
        self._named_by_file: dict[int, str] = {}
        self._sizes: dict[int, Size] = {}
        self._tags: dict[int, list[str]] = {}
        self._values, self._widths = array("d"), array("q")
        self._units: list[str] = []
        self._counts = array("q")
        self._texts: list[str] = []
        self._confidences = array("d")
        self._has_confidence, self._ignore = bytearray(), bytearray()
        self._attributes: dict[str, list[str]] = {}
        self._left_out: list[str] = []

    @property
    def place(self) -> str:
        return f"{self._unit} {self._count}" if self._unit else self._file

    def open(self, file: LabelFile) -> None:
        self._file, self._unit, self._counting = str(file), "", True

    def at(self, unit: str, count: int) -> None:
        """Where in the file we are: `at("line", 3)`. Without it, each image's boxes are counted."""
        self._unit, self._count, self._counting = intern(f"{self._file}, {unit}"), count, False

    def image(self, name: str | LabelFile, width: Any = None, height: Any = None) -> None:
        """The boxes that follow are this image's. A file stands for the image that it is named after."""
        if isinstance(name, LabelFile):
            self._named_by_file[len(self.paths)] = id_of_label_file(name.name)
        self.paths.append(name.name if isinstance(name, LabelFile) else name)
        if self._counting:
            self._unit = self._file + (", box" if isinstance(name, LabelFile) else f", image {name}, box")
            self._count = 1
        self.size(width, height)

    def size(self, width: Any, height: Any) -> None:
        """Converters write 0 or -1 for a size that they don't know."""
        if width and height:
            size = number(width, "the width"), number(height, "the height")
            if all(1 < side < np.inf for side in size):
                self._sizes[len(self.paths) - 1] = size

    def tag(self, tags: Iterable[object]) -> None:
        for tag in tags:
            self._tags.setdefault(len(self.paths) - 1, []).append(str(tag))

    def add(
        self,
        outline: Sequence[float],
        text: str = "",
        confidence: float | None = None,
        ignore: bool = False,
        attributes: Mapping[str, str] | None = None,
    ) -> None:
        """The outline is left, top, right and bottom, or three or more x, y pairs."""
        for name, value in (attributes or {}).items():
            column = self._attributes.setdefault(name, [])
            column.extend([""] * (len(self._texts) - len(column)))
            column.append(intern(value))
        self._values.extend(outline)
        self._widths.append(len(outline))
        self._texts.append(text)
        self._confidences.append(confidence or 0)
        self._has_confidence.append(confidence is not None)
        self._ignore.append(ignore)
        self.owners.append(len(self.paths) - 1)
        self._units.append(self._unit)
        self._counts.append(self._count)
        self._count += self._counting

    def add_polygon(self, points: Sequence[float], **word: Any) -> bool:
        """As `add`. A don't-care word of one or two points covers nothing, and is left out: gives False."""
        if len(points) >= 6:
            self.add(points, **word)
        elif word.get("ignore"):
            self._left_out.append(self.place)
            self._count += self._counting
        else:
            raise ValueError(f"an outline is three or more x, y pairs, not {list(points)}")
        return len(points) >= 6

    def place_of(self, index: int) -> str:
        return f"{self._units[index]} {self._counts[index]}"

    def raw_boxes(self, where: str) -> RawBoxes:
        ids = ids_of_images(self.paths)
        for position, image_id in self._named_by_file.items():
            ids[position] = image_id
        refuse_repeats(ids, self.paths, where, "files" if self._named_by_file else "entries")
        for column in self._attributes.values():
            column.extend([""] * (len(self._texts) - len(column)))
        boxes = replace(
            boxes_of(np.asarray(self._values), np.asarray(self._widths)),
            texts=self._texts,
            confidences=self._all_confidences(),
            ignore=np.asarray(self._ignore, dtype=bool),
            attributes=self._attributes,
        )
        owners = np.asarray(self.owners)
        order = np.argsort(owners, kind="stable")
        if (np.diff(owners) < 0).any():
            boxes = boxes.take(order)
        return RawBoxes(
            BoxesByImage(ids, boxes, offsets(np.bincount(owners, minlength=len(ids)))),
            lambda index: self.place_of(order[index]),
            warning(range(len(self._left_out)), self._left_out.__getitem__, NO_AREA),
            paths=[] if self._named_by_file else self.paths,
            sizes={ids[position]: size for position, size in self._sizes.items()},
            tags={ids[position]: tags for position, tags in self._tags.items()},
        )

    def _all_confidences(self) -> Any:
        if self.request.role == "truth" or not any(self._has_confidence):
            return None
        if not all(self._has_confidence):  # They decide the matches under `iou`.
            place = self.place_of(self._has_confidence.index(False))
            raise InputError(f"{place}: has no score, unlike other detections; give one to all or to none")
        return np.asarray(self._confidences)


def collect(
    files: Sequence[LabelFile], request: Request, read_file: Callable[[LabelFile, Collector], None]
) -> RawBoxes:
    found = Collector(request)
    for file in files:
        found.open(file)
        try:
            read_file(file, found)
        except KeyError as error:
            raise InputError(f"{found.place}: `{error.args[0]}` is missing") from None
        except (ValueError, OverflowError) as error:
            raise InputError(f"{found.place}: {error}") from None
        except (TypeError, AttributeError, IndexError) as error:
            raise InputError(f"{found.place}: not laid out as this format is ({error})") from None
    return found.raw_boxes(str(files[0].source))


def only_page(pages: Sequence[Any]) -> Any:
    """Of a result that has no image names, and so must be about one image."""
    if len(pages) != 1:
        raise ValueError(f"holds {len(pages)} pages or images; save one file per image, named after it")
    return pages[0]
