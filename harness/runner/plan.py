"""Requests, checked and resolved before any worker starts."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from harness.api import Detector
from harness.errors import InputError
from harness.plugins.registry import ResolvedDetector, needing_extras, resolve_detector
from harness.records import DetectorInfo, current_environment
from harness.reporting.tables import printable
from harness.runner.evaluation_sets import EvaluationSet, ProtocolThresholds
from harness.runner.identity import declares_all_files, digest, digests, plain
from harness.runner.jobs import DetectorSpec
from harness.runner.privacy import shareable
from harness.runner.request import CPU, DEVICE, RunRequest, with_device


@dataclass(frozen=True)
class PlannedDetector:
    spec: DetectorSpec
    settings: dict[str, Any]
    """As JSON, with their paths whole."""
    training_sets: list[str]
    device: str | None
    """None if the detector doesn't say."""
    declares_files: bool

    @property
    def on_gpu(self) -> bool:
        return self.device not in (None, CPU)


@dataclass(frozen=True, eq=False)
class Plan:
    request: RunRequest
    detector: PlannedDetector
    info: DetectorInfo
    images: EvaluationSet
    protocols: ProtocolThresholds

    @cached_property
    def detection_key(self) -> str:
        """Equal where an image with the same content would give the same result, as far as we are told."""
        detector, spec = self.detector, self.detector.spec
        code = spec.name, spec.digests, current_environment().versions
        setup = detector.settings, detector.device, spec.batch_size
        return digest(code, setup, self.images.identity, self.images.ids)

    @property
    def run_key(self) -> Hashable:
        """Equal for plans that differ at most in their protocols, which one run can serve."""
        return self.images, self.detection_key, self.info.model_dump_json()

    @cached_property
    def key(self) -> str:
        """Equal where the whole record would be."""
        images = self.images
        data = images.content_digests, images.labels_digest, images.info(self.info.training_sets).model_dump()
        return digest(self.detection_key, self.info.model_dump(), self.request.author, data, self.protocols)


def plan(request: RunRequest, images: EvaluationSet) -> Plan:
    protocols = images.protocols(request.scoring)
    resolved = resolve_detector(request.detector)
    defaults = resolved.defaults_for_rectangles if images.rectangular else {}
    spec = DetectorSpec(request.detector, {**defaults, **request.overrides}, images.task, request.batch_size)
    detector = plan_detector(spec, request.device)
    info = DetectorInfo(
        name=printable(request.name) if request.name else shareable(resolved.name),
        variant=resolved.variant,
        base=resolved.kind.variants[resolved.variant].base if resolved.variant else None,
        overrides=shareable(_changed_settings(request, resolved, defaults)),
        settings=shareable(detector.settings),
        min_confidence=request.scoring.min_confidence,
        tuning=request.tuning,
        source_digest=detector.spec.digests[0],
        weights_digest=detector.spec.digests[1],
        training_sets=shareable(detector.training_sets),
    )
    return Plan(request, detector, info, images, protocols)


def plan_detector(spec: DetectorSpec, device: str | None) -> PlannedDetector:
    """Builds it once in this process, without loading its models, to learn what it declares."""
    if spec.batch_size < 1:
        raise InputError(f"--batch-size must be at least 1, not {spec.batch_size}")
    spec = replace(spec, overrides=with_device(spec.name, spec.overrides, device))
    detector = spec.build()
    with needing_extras(spec.name):
        spec = replace(spec, digests=digests(resolve_detector(spec.name), detector))
    if spec.task or type(detector).detect_batch is Detector.detect_batch:
        spec = replace(spec, batch_size=1)
    settings = plain(dict(detector.settings))
    return PlannedDetector(
        spec,
        settings,
        training_sets=[str(name) for name in detector.training_sets()],
        device=device if settings.get(DEVICE) is None else str(settings[DEVICE]),
        declares_files=declares_all_files(detector),
    )


def _changed_settings(
    request: RunRequest, resolved: ResolvedDetector, defaults: Mapping[str, Any]
) -> dict[str, Any]:
    """Those that are part of the detector's name on a board. The device and tuned settings are not."""
    fields = resolved.kind.settings_type.model_fields
    asked = plain(dict(resolved.settings(request.overrides)))
    usual = {key: field.default for key, field in fields.items()} | {**defaults, **resolved.preset}
    unnamed = {DEVICE, *(request.tuning.chosen if request.tuning else ())}
    named = [key for key in request.overrides if key not in unnamed]
    return {key: asked[key] for key in named if asked[key] != plain(usual[key])}
