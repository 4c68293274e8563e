"""Sweep files: grids of detectors, settings and data sets."""

from __future__ import annotations

import tomllib
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError, model_validator

from harness.errors import InputError, unknown_name
from harness.runner.plan import Request, Selection


class _Table(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _keys_are_known(cls, table: Any) -> Any:
        if isinstance(table, dict) and (unknown := sorted(table.keys() - cls.model_fields.keys())):
            raise ValueError(unknown_name("key", unknown[0], cls.model_fields))
        return table


class _Dataset(_Table):
    name: str
    split: str | None = None
    protocols: list[str] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, table: Any) -> Any:
        return {"name": table} if isinstance(table, str) else table


class _Grid(_Table):
    detectors: list[str] = Field(min_length=1)
    datasets: list[_Dataset] = Field(min_length=1)
    settings: dict[str, Any] = {}
    protocols: list[str] = []
    limit: int | None = None

    def requests(self) -> list[Request]:
        axes = [values if isinstance(values, list) else [values] for values in self.settings.values()]
        if [] in axes:
            raise InputError(f"the setting {list(self.settings)[axes.index([])]} has no values")
        return [
            Request(
                detector,
                dict(zip(self.settings, values, strict=True)),
                Selection(dataset.name, dataset.split, self.limit),
                tuple(dataset.protocols or self.protocols),
            )
            for dataset, detector, values in product(self.datasets, self.detectors, product(*axes))
        ]


class _Sweep(_Table):
    grid: list[_Grid] = Field(min_length=1)


def read_sweep(path: Path) -> list[Request]:
    try:
        sweep = _Sweep.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
        return [request for grid in sweep.grid for request in grid.requests()]
    except ValidationError as error:
        problem = error.errors()[0]
        place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
        cause = problem["msg"].removeprefix("Value error, ")
        raise InputError(": ".join(filter(None, [str(path), place, cause]))) from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text, which TOML must be") from None
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from None
