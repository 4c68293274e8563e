"""What a user asks for, checked and resolved before any worker starts."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from harness.plugins.registry import needing_extras, resolve_detector
from harness.records import DetectorInfo, current_environment
from harness.reporting.tables import printable
from harness.runner.identity import digest, digests, plain, without_folders
from harness.runner.jobs import Recipe
from harness.runner.subjects import Selection, Subjects


@dataclass(frozen=True)
class Request:
    detector: str
    overrides: Mapping[str, Any]
    selection: Selection
    protocols: tuple[str, ...] = ()
    thresholds: Mapping[str, float] = field(default_factory=dict)
    name: str | None = None
    """What the record calls the detector, if not what it was asked for by."""

    def check(self) -> None:
        """A mistyped detector or setting is refused before any data is read or downloaded."""
        resolve_detector(self.detector).settings(self.overrides)


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    detector: DetectorInfo
    subjects: Subjects
    protocols: Mapping[str, Mapping[str, float]]
    """Each with its thresholds."""
    work_key: str
    """Equal where an image with the same content would give the same outcome."""

    @property
    def key(self) -> str:
        """Equal where the whole record would be."""
        subjects = self.subjects
        return digest(self.work_key, subjects.content_digests, subjects.truth_digests, self.protocols)


def plan(request: Request, subjects: Subjects) -> Plan:
    protocols = subjects.protocols(request.protocols, request.thresholds)
    recipe, detector, settings = describe(Recipe(request.detector, request.overrides, subjects.task))
    if request.name:
        detector = detector.model_copy(update={"name": printable(request.name)})
    versions = current_environment().versions
    key = digest(detector.model_dump(), settings, versions, subjects.identity, subjects.ids)
    return Plan(recipe, detector, subjects, protocols, key)


def describe(recipe: Recipe) -> tuple[Recipe, DetectorInfo, dict[str, Any]]:
    """The recipe with its digests, the record's account of it, and its settings with their paths whole."""
    resolved = resolve_detector(recipe.spec)
    asked = plain(dict(resolved.settings(recipe.overrides)))
    fields = resolved.kind.settings_type.model_fields
    usual = {key: resolved.preset.get(key, fields[key].default) for key in recipe.overrides}
    detector = recipe.build()
    with needing_extras(resolved.name):
        source, weights = digests(resolved, detector)
    settings = plain(dict(detector.settings))
    info = DetectorInfo(
        name=resolved.name,
        variant=resolved.variant,
        base=resolved.kind.variants[resolved.variant].base if resolved.variant else None,
        overrides=without_folders({key: asked[key] for key in usual if asked[key] != plain(usual[key])}),
        settings=without_folders(settings),
        weights_digest=weights,
        source_digest=source,
        training_sets=without_folders(list(map(str, detector.training_sets()))),
    )
    return replace(recipe, digests=(source, weights)), info, settings
