from dashboard import parts, state, viewers
from dashboard.view import View
from harness.analysis.comparison import compare
from harness.analysis.inspection import CAUSES
from harness.analysis.reports import differences, pictures, scores
from harness.errors import InputError
from harness.reporting.html import markup

MOVES_LISTED = 10


def page(view: View) -> None:
    runs = parts.load_runs()
    with view.choosing(), parts.row():
        _, protocol, runs = parts.choose_scope(view, runs)
        if len(runs) < 2:
            raise InputError(
                "A comparison needs two runs on the same data set and protocol, and this has one."
            )
        linked_second = next((run for run in runs if run.id == view.wanted("b")), None)
        first = parts.choose_run(view, "Run A", "a", runs, unlike=linked_second)
        second = parts.choose_run(view, "Run B", "b", runs, unlike=first)
        comparison = compare(first, second, protocol)
        ids = list(dict.fromkeys([*(move.image for move in comparison.moves), *dict(comparison.images)]))
        has_boxes = first.record.found is not None
        image = view.narrow("Image", "image", ids, "type a name") if has_boxes else ""
        if image:
            inspections = pictures.inspect_both(comparison, state.inspector())
            parts.choose_place_in_image(view, pictures.side_by_side_ids(inspections, image))

    parts.show(markup.lead(comparison.verdict()))
    tabs = {view.link(image=None, hide=None): "Scores"}
    if has_boxes:
        tabs[view.link(image=image or ids[0])] = "One image under both"
    parts.tabs(tabs, view.link())
    if image:
        following = parts.image_stepper(view, ids, image, "the most moved first")
        parts.show(viewers.served(pictures.side_by_side, inspections, image))
        parts.show(scores.explanations(list(CAUSES)))
        if following:
            viewers.served(
                pictures.side_by_side, inspections, following
            )  # It is then ready for the next step.
    else:
        parts.show(
            differences.comparison_summary(
                comparison, MOVES_LISTED, lambda each: view.link(image=each) if has_boxes else None
            )
        )
        parts.show(differences.comparison_charts(comparison))
