"""Scores a detector on training images that its weights have not seen, stage by stage."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from harness.api import Diagnosable, HeldOut, Probe
from harness.boxes import Boxes
from harness.scoring import Scoring, score
from harness.sharing import sharing


@dataclass(frozen=True)
class StageSummary:
    stage: str
    boxes_per_image: float
    word_recall: float | None
    letter_recall: float | None
    hmean_if_perfect: dict[str, float]


@dataclass(frozen=True)
class Diagnosis:
    images: int
    scorings: dict[str, Scoring]
    cpu_seconds_per_image: float
    stages: list[StageSummary]


@dataclass
class _Findings:
    detections: dict[str, Boxes] = field(default_factory=dict)
    probes: dict[str, dict[str, Probe]] = field(default_factory=lambda: defaultdict(dict))
    """By stage, then by image."""
    seconds: float = 0.0


def diagnose(
    build: Callable[[Mapping[str, Any]], Any],
    configurations: Sequence[Mapping[str, Any]],
    cases: Iterable[HeldOut],
    protocols: Sequence[str],
    stages: bool = True,
) -> list[Diagnosis]:
    """One diagnosis for each configuration, pooled over the folds; `build` makes a detector from one."""

    @cache
    def detector(number: int, fold: int | None) -> Any:
        return build({"fold": fold, **configurations[number]})

    truth: dict[str, Boxes] = {}
    letters = 0
    findings = [_Findings() for _ in configurations]
    for case in cases:
        truth[case.id], letters = case.words, letters + len(case.letters)
        with sharing() as shared:
            for number, found in enumerate(findings):
                started = shared.clock()
                found.detections[case.id] = detector(number, case.fold).detect(case.image)
                found.seconds += shared.clock().since(started).cpu_seconds
                probed: Diagnosable = detector(number, case.fold)
                for probe in probed.probe(case) if stages else ():
                    found.probes[probe.stage][case.id] = probe
    return [
        Diagnosis(
            len(truth),
            score(truth, found.detections, protocols),
            found.seconds / max(1, len(truth)),
            [_summary(stage, probes, truth, letters, protocols) for stage, probes in found.probes.items()],
        )
        for found in findings
    ]


def _summary(
    stage: str,
    probes: Mapping[str, Probe],
    truth: Mapping[str, Boxes],
    letters: int,
    protocols: Sequence[str],
) -> StageSummary:
    words = sum(int((~boxes.ignore).sum()) for boxes in truth.values())
    found = [probe.letters_found for probe in probes.values() if probe.letters_found is not None]
    perfect = score(truth, {image: probe.if_perfect for image, probe in probes.items()}, protocols)
    return StageSummary(
        stage,
        sum(probe.boxes for probe in probes.values()) / len(probes),
        sum(probe.words_reached for probe in probes.values()) / words if words else None,
        sum(found) / letters if found and letters else None,
        {name: scoring.hmean for name, scoring in perfect.items()},
    )
