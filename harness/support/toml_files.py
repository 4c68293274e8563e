"""The one reader of TOML files. Each kind of file is a pydantic model, and errors name the place."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError, model_validator

from harness.errors import InputError, unknown_name


class StrictTable(BaseModel):
    """A table that refuses unknown keys, and suggests the nearest known one."""

    @model_validator(mode="before")
    @classmethod
    def _keys_are_known(cls, table: Any) -> Any:
        if isinstance(table, dict) and (unknown := sorted(table.keys() - cls.model_fields.keys())):
            raise ValueError(unknown_name("key", unknown[0], cls.model_fields))
        return table


TableT = TypeVar("TableT", bound=StrictTable)


def read_tables(
    path: Path, model: type[TableT], parse_float: Callable[[str], Any] = float, **defaults: Any
) -> TableT:
    """`defaults` are for top-level keys that the file leaves out."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return parse_tables(content, str(path), model, parse_float, **defaults)


def parse_tables(
    content: bytes,
    where: str,
    model: type[TableT],
    parse_float: Callable[[str], Any] = float,
    **defaults: Any,
) -> TableT:
    try:
        tables = tomllib.loads(content.decode("utf-8-sig"), parse_float=parse_float)
        return model.model_validate(defaults | tables)
    except ValidationError as error:
        raise InputError(f"{where}: {_first_problem(error)}") from None
    except UnicodeDecodeError:
        raise InputError(f"{where}: not UTF-8 text, which TOML must be") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{where}: {error}") from None


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {cause}" if place else cause
