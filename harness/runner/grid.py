"""Sweep files: grids of detectors, settings and data sets."""

from __future__ import annotations

from itertools import product
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from harness.runner.plan import Request
from harness.runner.subjects import Selection
from harness.support.toml_files import StrictTable, read_tables


class _Dataset(StrictTable):
    name: str
    split: str | None = None
    protocols: list[str] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, table: Any) -> Any:
        return {"name": table} if isinstance(table, str) else table


class _Grid(StrictTable):
    detectors: list[str] = Field(min_length=1)
    datasets: list[_Dataset] = Field(min_length=1)
    settings: dict[str, Any] = Field(default_factory=dict)
    protocols: list[str] = Field(default_factory=list)
    limit: int | None = None

    @model_validator(mode="after")
    def _has_runs(self) -> Self:
        if empty := [key for key, values in self.settings.items() if values == []]:
            raise ValueError(f"the setting {empty[0]} has no values")
        return self

    def requests(self) -> list[Request]:
        axes = [values if isinstance(values, list) else [values] for values in self.settings.values()]
        return [
            Request(
                detector,
                dict(zip(self.settings, values, strict=True)),
                Selection(dataset.name, dataset.split, self.limit),
                tuple(dataset.protocols or self.protocols),
            )
            for dataset, detector, values in product(self.datasets, self.detectors, product(*axes))
        ]


class _Sweep(StrictTable):
    grid: list[_Grid] = Field(min_length=1)


def read_sweep(path: Path) -> list[Request]:
    return [request for grid in read_tables(path, _Sweep).grid for request in grid.requests()]
