"""Figures from papers: the project's own results/published.toml, and the user's."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from harness.data import card_names, load_card
from harness.errors import unknown_name
from harness.protocols import PROTOCOLS
from harness.statistics import CLASSIFICATION, DETECTION
from harness.support.paths import bundled
from harness.support.toml_files import StrictTable, read_tables

FILE_NAME = "published.toml"
_Score = Literal["precision", "recall", "hmean", "accuracy", "balanced_accuracy"]


@dataclass(frozen=True)
class Published:
    """One method's figures on one data set."""

    table: str
    """The key of its table in the file."""
    source: str
    dataset: str
    """As boards name it, with its split."""
    protocols: Sequence[str]
    """Those it may have been scored under, the likeliest first; empty if the source doesn't say."""
    method: str
    printed: Mapping[str, Decimal]
    """Percentages, with the source's own digits."""
    run: str
    """The label of the run that reproduces it, if any."""
    ablation: bool
    overview: bool
    """Whether it has a row in the table of methods by data sets."""
    note: str
    details: Mapping[str, Decimal]

    @property
    def scores(self) -> dict[str, float]:
        return {name: float(percent / 100) for name, percent in self.printed.items()}

    @property
    def remarks(self) -> str:
        """What must be said wherever the figures are shown."""
        remarks = [self.note] if self.note else []
        if not self.protocols:
            remarks.append("protocol not stated")
        elif len(self.protocols) > 1:
            remarks.append(f"protocol unclear: {' or '.join(self.protocols)}")
        return "; ".join(remarks)

    def belongs_under(self, protocol: str) -> bool:
        """Figures with no stated protocol go under each that only detects, at its default thresholds."""
        if self.protocols:
            return protocol in self.protocols
        return protocol in PROTOCOLS and not PROTOCOLS[protocol].reads_detection_texts

    def order(self) -> float:
        """A sort key that puts the best first."""
        return -max(self.scores.get(metrics.headline.name, 0) for metrics in (DETECTION, CLASSIFICATION))

    def cells(self, names: Iterable[str]) -> list[str]:
        return [str(self.printed.get(name, "")) for name in names]


class _Row(StrictTable):
    method: str = Field(min_length=1)
    scores: list[Annotated[Decimal, Field(ge=0, le=100)]]
    run: str = ""
    overview: bool | None = None
    note: str = ""
    details: dict[str, Decimal] = Field(default_factory=dict)


class _Table(StrictTable):
    key: str = ""
    source: str = Field(min_length=1)
    dataset: str = Field(min_length=1)
    protocols: list[str] = Field(default_factory=list)
    columns: list[_Score] = Field(min_length=1)
    ablation: bool = False
    overview: bool = True
    note: str = ""
    rows: list[_Row]

    @field_validator("dataset")
    @classmethod
    def _with_split(cls, dataset: str) -> str:
        """A known data set's name alone stands for its default split."""
        splits = load_card(dataset).splits if dataset in card_names() else {}
        return f"{dataset}:{next(iter(splits))}" if splits else dataset

    @model_validator(mode="after")
    def _protocols_are_known(self) -> Self:
        """Classification tasks name their own."""
        unknown = [name for name in self.protocols if name not in PROTOCOLS]
        if unknown and CLASSIFICATION.headline.name not in self.columns:
            raise ValueError(unknown_name("protocol", unknown[0], PROTOCOLS))
        return self

    @model_validator(mode="after")
    def _rows_fill_the_columns(self) -> Self:
        if len(set(self.columns)) < len(self.columns):
            raise ValueError("a column is named twice")
        for row in self.rows:
            if len(row.scores) != len(self.columns):
                raise ValueError(f"{row.method} needs one score for each of {', '.join(self.columns)}")
            if 0 < max(row.scores) <= 1:
                raise ValueError(f"{row.method}: write percentages, such as {100 * max(row.scores):.1f}")
        return self


class _File(StrictTable):
    table: list[_Table] = Field(default_factory=list)


@cache
def bundled_figures() -> list[Published]:
    return read_published(bundled("results") / FILE_NAME)


def read_published(path: Path) -> list[Published]:
    figures = []
    for table in read_tables(path, _File, parse_float=Decimal).table:
        figures += [
            Published(
                table=table.key,
                source=table.source,
                dataset=table.dataset,
                protocols=table.protocols,
                method=row.method,
                printed=dict(zip(table.columns, row.scores, strict=True)),
                run=row.run,
                ablation=table.ablation,
                overview=table.overview if row.overview is None else row.overview,
                note=row.note or table.note,
                details=row.details,
            )
            for row in table.rows
        ]
    return figures
