"""What a user asks for, and the command that asks for it again."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.plugins.registry import resolve_detector
from harness.protocols import PROTOCOLS
from harness.records import Tuning
from harness.runner.evaluation_sets import ProtocolThresholds, ScoringOptions
from harness.runner.identity import plain
from harness.runner.privacy import shareable
from harness.runner.selection import Selection

DEVICE, CPU = "device", "cpu"
MIN_CONFIDENCE = "min_confidence"


@dataclass(frozen=True)
class Combination:
    """One value for each of a grid's alternatives."""

    settings: Mapping[str, Any]
    min_confidence: float | None = None


@dataclass(frozen=True)
class Search:
    """Asks for the combination that scores best on other images than the run's own."""

    combinations: Sequence[Combination]
    selection: Selection
    protocol: str | None


@dataclass(frozen=True)
class RunRequest:
    detector: str
    overrides: Mapping[str, Any]
    selection: Selection
    scoring: ScoringOptions = field(default_factory=ScoringOptions)
    device: str | None = None
    batch_size: int = 1
    name: str | None = None
    """What the record calls the detector, if not what it was asked for by."""
    author: str | None = None
    search: Search | None = None
    tuning: Tuning | None = None
    """What came of the search."""

    def check(self) -> None:
        """A mistyped detector or setting is refused before any data is read or downloaded."""
        requests = map(self.with_combination, self.search.combinations) if self.search else [self]
        for request in requests:
            overrides = with_device(self.detector, request.overrides, self.device)
            resolve_detector(self.detector).settings(overrides)

    def with_combination(self, combination: Combination) -> RunRequest:
        scoring = self.scoring
        if combination.min_confidence is not None:
            scoring = replace(scoring, min_confidence=combination.min_confidence)
        return replace(
            self, overrides={**self.overrides, **combination.settings}, scoring=scoring, search=None
        )

    def command(self, split: str | None, protocols: ProtocolThresholds) -> list[str]:
        """The arguments after `python -m harness`, without this machine's folders."""
        selection = self.selection
        overrides = shareable(plain(dict(self.overrides)))
        options: list[tuple[str, object]] = [
            ("--detector", _shareable_name(self.detector)),
            ("--dataset", _shareable_dataset(selection.dataset)),
            ("--split", split),
            *(("--set", f"{key}={_as_typed(value)}") for key, value in overrides.items()),
            *(("--protocol", name) for name in protocols),
            *(("--threshold", change) for change in _changed_thresholds(protocols)),
            ("--min-confidence", self.scoring.min_confidence),
            ("--limit", selection.limit),
            ("--sample", selection.sample),
            *(("--image", image_id) for image_id in selection.ids or ()),
            ("--device", self.device),
            ("--batch-size", self.batch_size if self.batch_size > 1 else None),
            ("--name", self.name),
        ]
        arguments = ["run"]
        for option, value in options:
            if value is not None:
                arguments += [option, str(value)]
        return arguments


def with_device(detector: str, overrides: Mapping[str, Any], device: str | None) -> dict[str, Any]:
    """`--device` is short for `--set device=...`."""
    if device is None:
        return dict(overrides)
    if overrides.get(DEVICE, device) != device:
        raise InputError(f"--device is {device}, but the setting device is {overrides[DEVICE]}")
    if DEVICE in resolve_detector(detector).kind.settings_type.model_fields:
        return {**overrides, DEVICE: device}
    if device != CPU:
        raise InputError(
            f"{detector} has no setting called device, so it cannot be put on {device}: give it one, "
            "or if it takes a GPU by itself, give --workers 1 in place of --device"
        )
    return dict(overrides)


def _shareable_name(detector: str) -> str:
    resolved = resolve_detector(detector)
    if resolved.module is None:
        return f"command:{shlex.join(shareable(resolved.preset['arguments']))}"
    return shareable(detector)


def _shareable_dataset(dataset: str | Path) -> str:
    path = Path(dataset)
    if not path.is_absolute() and isinstance(dataset, str):
        return dataset
    path = path.absolute()
    folder = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path.name
    return f"./{folder}"  # Or a folder called like a public data set would stand for that.


def _as_typed(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _changed_thresholds(protocols: ProtocolThresholds) -> list[str]:
    changes = []
    for name, own in protocols.items():
        for key, value in own.items():
            if value != PROTOCOLS[name].thresholds[key]:
                changes.append(f"{name}.{key}={value}")
    return changes
