"""The ground truth of an evaluation, and what is known of where it came from."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from harness.errors import InputError
from harness.formats import ImageSizes, ParsedBoxes, ReadOptions, read_boxes
from harness.formats.names import some
from harness.protocols import protocol_named
from harness.scoring import Tags

if TYPE_CHECKING:
    from harness.data import Dataset


@dataclass(frozen=True)
class Truth:
    labels: ParsedBoxes
    name: str
    expected: int
    """The images in a complete copy."""
    dataset: Dataset | None = None
    named_by_files: bool = True
    """The order of its images means nothing, so detections must name theirs."""

    @classmethod
    def of_arrays(cls, labels: ParsedBoxes) -> Truth:
        return cls(labels, "arrays", len(labels.boxes), named_by_files=False)

    @classmethod
    def of_files(cls, path: Path, options: ReadOptions) -> Truth:
        labels = read_boxes(path, "truth", options)
        return cls(labels, path.expanduser().resolve().name, len(labels.boxes))

    @classmethod
    def of_dataset(cls, dataset: Dataset) -> Truth:
        return cls(dataset.labels, dataset.name, dataset.expected, dataset)

    @property
    def label(self) -> str:
        return f"{self.name}:{self.dataset.split}" if self.dataset else self.name

    @property
    def sizes(self) -> ImageSizes | None:
        return self.dataset.image_size if self.dataset else self.labels.sizes or self.labels.images

    @property
    def tags(self) -> Tags:
        return self.dataset.tags if self.dataset else self.labels.tags

    def recognised(self) -> Truth:
        """As the installed data set that holds these very labels, if there is one: they share its board."""
        if self.dataset or not self.named_by_files:
            return self
        from harness.data import recognise

        dataset = recognise({image_id: words.digest() for image_id, words in self.labels.boxes.items()})
        return Truth(self.labels, dataset.name, dataset.expected, dataset) if dataset else self

    def check_encoding(self, protocols: Iterable[str], undecodable_results: Sequence[str] = ()) -> None:
        """A protocol that reads text would otherwise count and compare replacement characters."""
        for protocol in map(protocol_named, protocols):
            files = list(self.labels.not_utf8) if protocol.reads_word_texts else []
            if protocol.reads_detection_texts:
                files += undecodable_results
            if files:
                raise InputError(
                    f"{some(files)}: not UTF-8, and {protocol.name} reads the text; save as UTF-8"
                )
