from dashboard import losses, parts, state
from dashboard.view import View
from harness.analysis.reports import scores


def page(view: View) -> None:
    runs = [run for run in parts.load_runs() if run.record.found]
    with view.choosing(), parts.row():
        _, protocol, runs = parts.choose_scope(view, runs)
        inspection = state.inspector().inspect(parts.choose_run(view, "Run", "run", runs), protocol)
        choices = losses.choose(view, inspection)
    parts.show(scores.headline(inspection))
    losses.draw(view, inspection, choices)
