"""What a gate asks of a run."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationError

from harness.errors import InputError
from harness.support.toml_files import StrictTable, TableT


def _in_percent(floor: float) -> float:
    if 0 < floor < 1:
        raise ValueError(f"a floor is in percent: write {100 * floor:g}, not {floor}")
    return floor


_Points = Annotated[float, Field(ge=0, le=100, strict=True, allow_inf_nan=False)]
_Floor = Annotated[_Points, AfterValidator(_in_percent)]


class Limits(StrictTable):
    """`min_hmean` and `max_drop` are of the score that ranks, which on a classification task is accuracy."""

    min_hmean: _Floor | None = None
    min_recall: _Floor | None = None
    min_precision: _Floor | None = None
    max_drop: _Points | None = None
    min_images: Annotated[int, Field(ge=1, strict=True)] | None = None
    """This many images are enough. Without it a gate needs the whole data set."""
    protocols: list[str] = Field(default_factory=list)
    slices: list[str] = Field(default_factory=list)
    """Each is `KEY=VALUE`, or `KEY` for all its slices. The limits then apply to these, not to the whole."""

    @property
    def floors(self) -> dict[str, float]:
        floors = {"hmean": self.min_hmean, "recall": self.min_recall, "precision": self.min_precision}
        return {name: floor for name, floor in floors.items() if floor is not None}


def from_options(values: Mapping[str, object], model: type[TableT]) -> TableT:
    """The command line's options pass the same checks as a gates file's keys."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        option = "".join(f"--{str(key).replace('_', '-')}: " for key in problem["loc"][:1])
        raise InputError(option + problem["msg"].removeprefix("Value error, ")) from None
