"""What the two papers claim, as results/claims.toml words it, and what the reference runs show."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from harness.analysis.leaderboard.ablations import Ablation, ablation_table, contrast
from harness.analysis.leaderboard.runs import SHORT, Run
from harness.reporting.cells import with_range
from harness.reporting.tables import Table
from harness.support.paths import bundled
from harness.support.toml_files import StrictTable, read_tables


class _Pair(StrictTable):
    without: str
    having: str


class _Claim(StrictTable):
    question: str
    paper_says: str
    protocol: str
    datasets: list[str] = Field(min_length=1)
    pairs: list[_Pair] = Field(min_length=1)
    """The first answers the question."""


class _File(StrictTable):
    claim: list[_Claim]


@dataclass(frozen=True)
class ClaimResult:
    dataset: str
    protocol: str
    ablations: Sequence[Ablation]
    """The first answers the question."""

    @property
    def finding(self) -> str:
        main = self.ablations[0]
        difference = main.difference
        answer = "no measurable effect"
        if difference.significant:
            answer = "yes" if difference.value > 0 else "no, it hurts"
        figures = [f"{SHORT[main.bases[0].metrics[0]]} changes by {with_range(difference)} points"]
        if main.published is not None:
            where = "inside" if difference.low <= main.published <= difference.high else "outside"
            figures.append(f"the paper's {100 * main.published:+.2f} is {where} that interval")
        if difference.caveat:
            figures.append(difference.caveat)
        return f"On {self.dataset}, {answer}: {'; '.join(figures)}."


@dataclass(frozen=True)
class Claim:
    question: str
    paper_says: str
    results: Sequence[ClaimResult]
    """One for each data set on which it has been tested."""

    @property
    def finding(self) -> str:
        return " ".join(result.finding for result in self.results) or "It has not been tested here."

    def tables(self) -> list[Table]:
        return [
            ablation_table(each.ablations, f"{each.dataset} under {each.protocol}") for each in self.results
        ]


def claims(runs: Sequence[Run]) -> list[Claim]:
    found = []
    for claim in read_tables(bundled("results") / "claims.toml", _File).claim:
        results = []
        for dataset in claim.datasets:
            main, *others = (
                contrast(runs, dataset, claim.protocol, pair.without, pair.having) for pair in claim.pairs
            )
            if main:
                results.append(ClaimResult(dataset, claim.protocol, [main, *filter(None, others)]))
        found.append(Claim(claim.question, claim.paper_says, results))
    return found
