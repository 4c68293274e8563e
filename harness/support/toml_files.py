"""TOML files that users write, read into models, with errors that name the place."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError, model_validator

from harness.errors import InputError, unknown_name


class StrictTable(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _keys_are_known(cls, table: Any) -> Any:
        if isinstance(table, dict) and (unknown := sorted(table.keys() - cls.model_fields.keys())):
            raise ValueError(unknown_name("key", unknown[0], cls.model_fields))
        return table


TableT = TypeVar("TableT", bound=StrictTable)


def read_tables(path: Path, model: type[TableT]) -> TableT:
    try:
        return model.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        problem = error.errors()[0]
        place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
        cause = problem["msg"].removeprefix("Value error, ")
        raise InputError(": ".join(filter(None, [str(path), place, cause]))) from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text, which TOML must be") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None
