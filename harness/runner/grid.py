"""Sweep files: grids of detectors, settings and data sets."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from harness.runner.evaluation_sets import ScoringOptions
from harness.runner.request import Combination, RunRequest, Search
from harness.runner.selection import Selection
from harness.support.toml_files import StrictTable, read_tables


class _Dataset(StrictTable):
    name: str
    split: str | None = None
    protocols: list[str] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, table: Any) -> Any:
        return {"name": table} if isinstance(table, str) else table


class _Tune(StrictTable):
    dataset: str | None = None
    """By default, the one that is scored."""
    split: str = "train"
    sample: int | None = Field(None, ge=1)
    protocol: str | None = None


class _Grid(StrictTable):
    detectors: list[str] = Field(min_length=1)
    datasets: list[_Dataset] = Field(min_length=1)
    settings: dict[str, Any] = Field(default_factory=dict)
    min_confidence: float | list[float] | None = None
    protocols: list[str] = Field(default_factory=list)
    limit: int | None = Field(None, ge=1)
    sample: int | None = Field(None, ge=1)
    tune: _Tune | None = None

    @model_validator(mode="after")
    def _has_runs(self) -> Self:
        if empty := [key for key, values in self._alternatives().items() if not values]:
            raise ValueError(f"the setting {empty[0]} has no values")
        if self.min_confidence == []:
            raise ValueError("min_confidence has no values")
        if self.tune and not (self._alternatives() or isinstance(self.min_confidence, list)):
            raise ValueError("there is nothing to tune: give a setting or min_confidence a list of values")
        return self

    def requests(self) -> Iterator[RunRequest]:
        fixed = {key: value for key, value in self.settings.items() if not isinstance(value, list)}
        min_confidence = None if isinstance(self.min_confidence, list) else self.min_confidence
        combinations = self._combinations()
        for dataset, detector in product(self.datasets, self.detectors):
            selection = Selection(dataset.name, dataset.split, self.limit, sample=self.sample)
            scoring = ScoringOptions(
                tuple(dataset.protocols or self.protocols), min_confidence=min_confidence
            )
            request = RunRequest(detector, fixed, selection, scoring)
            if tune := self.tune:
                training = Selection(tune.dataset or dataset.name, tune.split, sample=tune.sample)
                yield replace(request, search=Search(combinations, training, tune.protocol))
            else:
                yield from map(request.with_combination, combinations)

    def _alternatives(self) -> dict[str, list[Any]]:
        return {key: values for key, values in self.settings.items() if isinstance(values, list)}

    def _combinations(self) -> list[Combination]:
        alternatives = self._alternatives()
        thresholds = self.min_confidence if isinstance(self.min_confidence, list) else [None]
        return [
            Combination(dict(zip(alternatives, values, strict=True)), threshold)
            for values in product(*alternatives.values())
            for threshold in thresholds
        ]


class _Sweep(StrictTable):
    grid: list[_Grid] = Field(min_length=1)


def read_sweep(path: Path) -> list[RunRequest]:
    return [request for grid in read_tables(path, _Sweep).grid for request in grid.requests()]
