"""Figures from papers, as results/published.toml holds them."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache

from harness.support.paths import bundled


@dataclass(frozen=True)
class Published:
    table: str
    """The key of its table in the file."""
    source: str
    dataset: str
    protocols: Sequence[str]
    """Those it may have been scored under; empty if the source doesn't say."""
    method: str
    printed: Mapping[str, Decimal]
    """Percentages, with the source's own digits."""
    run: str = ""
    """The label of the run that reproduces it."""
    ablation: bool = False
    note: str = ""
    details: Mapping[str, Decimal | int] = field(default_factory=dict)

    @property
    def scores(self) -> dict[str, float]:
        return {name: float(percent / 100) for name, percent in self.printed.items()}

    def cells(self, names: Iterable[str]) -> list[str]:
        return [str(self.printed.get(name, "")) for name in names]


@cache
def published() -> list[Published]:
    tables = tomllib.loads((bundled("results") / "published.toml").read_text("utf-8"), parse_float=Decimal)
    figures = []
    for key, table in tables.items():
        common = {name: value for name, value in table.items() if name not in ("rows", "columns")}
        for row in table["rows"]:
            printed = dict(zip(table["columns"], map(Decimal, row.pop("scores")), strict=True))
            figures.append(Published(key, printed=printed, **common | row))
    return figures


def published_on(dataset: str, protocol: str) -> list[Published]:
    return [
        figure
        for figure in published()
        if figure.dataset == dataset and protocol in (figure.protocols or [protocol.partition(" ")[0]])
    ]
