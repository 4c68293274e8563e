from functools import lru_cache

from dashboard import parts
from dashboard.view import View
from harness.analysis.leaderboard.ablations import ablations
from harness.analysis.leaderboard.claims import claims
from harness.analysis.leaderboard.runs import Run
from harness.analysis.reports import differences
from harness.errors import InputError
from harness.reporting.html import markup
from harness.reporting.html.markup import Html

TOP = 50


def page(view: View) -> None:
    runs = parts.load_runs()
    parts.show(_claims(tuple(run for run in runs if run.reference)))
    parts.show(markup.lead("Every variant"))
    varied = {run.dataset for run in runs if _is_variant(run)}
    with view.choosing(), parts.row():
        dataset, protocol, runs = parts.choose_scope(view, [run for run in runs if run.dataset in varied])
        search = view.text("Name or description contains", "search", live=True)
    if not (found := ablations(runs, dataset, protocol, search, TOP)):
        if search:
            raise InputError(f"No variant on {dataset} matches “{search}”.")
        raise InputError(f"No variant on {dataset} has a run of its base to be compared with.")
    title = f"Each variant against its base, on {dataset} under {protocol}"
    if len(found) == TOP:
        title += f" (the first {TOP})"
    parts.show(differences.ablations(found, title))


def _is_variant(run: Run) -> bool:
    detector = run.record.detector
    return bool(detector.base or detector.overrides) or detector.min_confidence is not None


@lru_cache(maxsize=1)
def _claims(runs: tuple[Run, ...]) -> Html:
    return markup.join(*(differences.claim(claim) for claim in claims(runs) if claim.results))
