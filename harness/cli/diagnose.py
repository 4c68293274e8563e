import json
from collections.abc import Sequence
from dataclasses import asdict
from itertools import islice
from typing import Annotated

from typer import Option

from harness.analysis.diagnosis import Diagnosis, diagnose
from harness.api import Diagnosable
from harness.cli import options
from harness.cli.assignments import overrides
from harness.errors import InputError
from harness.plugins.registry import needing_extras, resolve_detector
from harness.protocols import resolve_thresholds
from harness.reporting.summary import format_scores, scores_as_data
from harness.reporting.tables import aligned
from harness.statistics import paired_test

USUAL_PROTOCOLS = ("icdar13", "deteval", "iou")


def command(
    detector: options.DetectorName,
    dataset: Annotated[
        str, Option(metavar="NAME", help="A validation set: see docs/diagnose.md.")
    ] = "icdar13",
    assignments: options.Assignments = None,
    against: Annotated[
        list[str] | None,
        Option(
            metavar="'KEY=VALUE ...'", help="Also try these changes, with a paired test. May be repeated."
        ),
    ] = None,
    protocol: options.Protocols = None,
    scale: Annotated[float, Option(metavar="FACTOR", min=0.1, max=4, help="Resize the images first.")] = 1.0,
    limit: Annotated[int | None, Option(metavar="N", min=1, help="Only the first N images.")] = None,
    scores_only: Annotated[
        bool, Option("--scores-only", help="Skip the stages: several times faster.")
    ] = False,
    in_sample: Annotated[
        bool, Option("--in-sample", help="Use the final weights, which saw these images, not the folds'.")
    ] = False,
    explain: options.Explain = False,
    as_json: options.AsJson = False,
) -> None:
    """Measure at which stage a detector loses its words, on images held out from its training.

    On icdar13 and svt it needs the weights that `train --folds` writes.
    """
    resolved, protocols = resolve_detector(detector), protocol or USUAL_PROTOCOLS
    resolve_thresholds(protocols, {})
    base = ({"fold": None} if in_sample else {}) | overrides(assignments)
    names = ["as set", *(against or [])]
    configurations = [
        base,
        *(base | overrides(changes.split(), "--against") for changes in names[1:]),
    ]
    first, *_ = [resolved.build(configuration) for configuration in configurations]
    if not isinstance(first, Diagnosable):
        raise InputError(f"{resolved.name} cannot be diagnosed: it has no `held_out` and `probe` methods")
    with needing_extras(resolved.name):
        if next(first.held_out(dataset, scale)).words.rectangular:
            defaults = resolved.defaults_for_rectangles
            configurations = [defaults | configuration for configuration in configurations]
        cases = islice(first.held_out(dataset, scale), limit)
        results = diagnose(resolved.build, configurations, cases, protocols, stages=not scores_only)
    out_of_fold = not any("fold" in configuration for configuration in configurations)
    if as_json:
        rows = [_as_data(name, result) for name, result in zip(names, results, strict=True)]
        print(json.dumps({"images": results[0].images, "out_of_fold": out_of_fold, "configurations": rows}))
        return
    seen = "out of fold" if out_of_fold else "NOT out of fold: the weights may have seen them"
    print(f"{detector} on {results[0].images} training images of {dataset} at {scale:g}x, {seen}\n")
    print(format_scores(results[0].scorings, explain))
    for name, result in zip(names, results, strict=True):
        if result.stages:
            print(f"\n{_stage_table(name, result)}")
    if against:
        print(f"\n{_comparison(names, results)}\n* p < 0.05 in a paired test over the images")


def _as_data(name: str, result: Diagnosis) -> dict[str, object]:
    return {
        "changes": name,
        "scores": scores_as_data(result.scorings),
        "cpu_seconds_per_image": result.cpu_seconds_per_image,
        "stages": [asdict(stage) for stage in result.stages],
    }


def _stage_table(name: str, result: Diagnosis) -> str:
    rows = [
        [name, "boxes", "words reached", "letters found", *(f"{key} F if true" for key in result.scorings)]
    ]
    for stage in result.stages:
        shares = stage.word_recall, stage.letter_recall, *stage.hmean_if_perfect.values()
        percentages = ("-" if share is None else f"{100 * share:.1f}" for share in shares)
        rows.append([stage.stage, f"{stage.boxes_per_image:.1f}", *percentages])
    return aligned(rows)


def _comparison(names: Sequence[str], results: Sequence[Diagnosis]) -> str:
    rows = [["F", *(heading for key in results[0].scorings for heading in (key, "change")), "CPU s/image"]]
    for name, result in zip(names, results, strict=True):
        row = [name]
        for key, scoring in result.scorings.items():
            change = paired_test(results[0].scorings[key].credits, scoring.credits)["hmean"]
            row += [
                f"{100 * scoring.hmean:.2f}",
                f"{100 * change.value:+.2f}{'*' if change.significant else ' '}",
            ]
        rows.append([*row, f"{result.cpu_seconds_per_image:.3f}"])
    return aligned(rows)
