"""The types of a record's fields."""

import struct
from datetime import UTC, datetime
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    PlainSerializer,
)

from harness.errors import InputError


def _shortest(array: NDArray[Any]) -> list[Any]:
    return [int(value) if value % 1 == 0 and abs(value) < 2**53 else value for value in array.tolist()]


def _as_floats(values: list[float]) -> NDArray[np.float64]:
    """Three times quicker than `np.array`, which is where a board of many records spent its time."""
    return np.frombuffer(struct.pack(f"{len(values)}d", *values)).copy()


def _stored_as(item: Any) -> GetPydanticSchema:
    return GetPydanticSchema(lambda _, handler: handler(list[item]))


Count = Annotated[int, Field(ge=0, lt=2**40)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Seconds = Annotated[float, Field(ge=0)]
Moment = Annotated[
    AwareDatetime, Field(gt=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))
]
Numbers = Annotated[
    NDArray[np.float64],
    _stored_as(float),
    AfterValidator(_as_floats),
    PlainSerializer(_shortest),
]
Counts = Annotated[
    NDArray[np.int64],
    _stored_as(Count),
    AfterValidator(lambda values: np.array(values, dtype=np.int64)),
    PlainSerializer(_shortest),
]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.model_dump() == other.model_dump()


def packed(table: NDArray[np.float64]) -> str:
    """Numbers that few readers need are kept as text, which costs a board next to nothing to pass over."""
    return " ".join(map(str, _shortest(table.ravel())))


def unpacked(text: str, columns: int) -> NDArray[np.float64]:
    try:
        return np.asarray_chkfinite(text.split(), dtype=np.float64).reshape(-1, columns)
    except ValueError as error:
        raise InputError(f"a damaged run record ({error})") from None
