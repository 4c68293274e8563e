"""From a detector's results to a scored record."""

from __future__ import annotations

import zipfile
from pathlib import Path

import numpy as np

from harness.errors import InputError
from harness.records import Environment, RunFacts
from harness.records.store import slug
from harness.runner.evaluation_sets import ResultsByImage
from harness.runner.journal import writing_to
from harness.runner.plan import Plan
from harness.runner.privacy import shareable
from harness.runner.result import RunResult
from harness.runner.rows import text_lines


def scored(plan: Plan, results: ResultsByImage, environment: Environment, folder: Path | None) -> RunResult:
    """Not saved yet. Detections that can't be scored are written below `folder`, and the error says so."""
    results = plan.images.scorable({key: results[key] for key in plan.images.ids}, plan.protocols)
    facts = _facts(plan, results, environment)
    try:
        record, scorings = plan.images.record(plan.info, results, plan.protocols, facts)
    except InputError as error:
        kept = ""
        if folder:
            kept = f". The detections are kept in {_keep(plan, results, folder)}, which `evaluate` can score"
        raise InputError(f"{plan.info.label}: {str(error).rstrip('.')}{kept}") from None
    return RunResult(record, None, scorings, plan.request.scoring.slices)


def _facts(plan: Plan, results: ResultsByImage, environment: Environment) -> RunFacts:
    own = list(results.values())
    failures = {key: result.failure for key, result in results.items() if result.failure is not None}
    setup = {"device": plan.detector.device, "batch_size": plan.detector.spec.batch_size}
    return RunFacts(
        key=plan.key,
        author=plan.request.author,
        command=plan.request.command(plan.images.identity[1], plan.protocols),
        environment=environment.model_copy(update=setup),
        seconds_per_image=float(np.mean([result.wall for result in own])),
        cpu_seconds_per_image=float(np.mean([result.cpu_seconds for result in own])),
        load_seconds=max(result.load_seconds for result in own),
        seconds=np.round([result.seconds for result in own], 4),
        failures={image_id: shareable(cause) for image_id, cause in failures.items()},
    )


def _keep(plan: Plan, results: ResultsByImage, folder: Path) -> Path:
    """As result files, with the numbers in the order that the detector gave them."""
    path = folder / "unscored" / f"{slug(plan.info.label)}.{plan.detection_key[:10]}.zip"
    with writing_to(folder):
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for image_id, result in results.items():
                if result.boxes is not None:
                    lines = result.unrepaired or text_lines(result.boxes)
                    archive.writestr(f"{image_id}.txt", "".join(f"{line}\n" for line in lines))
    return path
