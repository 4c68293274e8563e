"""Which images a board is scored on. They are fixed, so that no run changes another's score."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from harness.analysis.leaderboard.runs import Images, Run


@dataclass
class Cohort:
    """The runs that have all of some images, with the same ground truth."""

    images: Images
    apart: str
    """Why it is not the board's main cohort; empty if it is."""
    runs: set[Run] = field(default_factory=set)


def cohorts_of(runs: Sequence[Run]) -> list[Cohort]:
    """From all the runs on one data set.

    The main cohort has the reference runs' images, or else the fullest run's. Other ground truth starts
    another. A run that is limited, or merely lacks images, is in none.
    """
    alike: dict[Images, list[Run]] = {}
    for run in runs:
        if not run.record.dataset.limited:
            alike.setdefault(run.images, []).append(run)
    cohorts: list[Cohort] = []
    for group in sorted(alike.values(), key=_precedence):
        images = group[0].images
        own = set(images)
        if covered := next((cohort for cohort in cohorts if own.issuperset(cohort.images)), None):
            covered.runs.update(group)
        elif all(reasons := [_why_apart(images, cohort.images) for cohort in cohorts]):
            cohorts.append(Cohort(images, reasons[0] if reasons else "", set(group)))
    return cohorts


def _precedence(group: Sequence[Run]) -> tuple[int, int, int, datetime]:
    references = sum(run.reference for run in group)
    return -references, -len(group[0].images), -len(group), min(run.record.created for run in group)


def _why_apart(images: Images, fixed: Images) -> str:
    """Empty if the two overlap, and agree where they do."""
    truth = dict(fixed)
    agrees = [truth[image] == digest for image, digest in images if image in truth]
    if not agrees:
        return "other images"
    return "" if all(agrees) else "other ground truth"
