"""The table of protocols. Each is declared in its own file; `harness.scoring.score` applies them."""

from collections.abc import Iterable

from harness.boxes import BoxesByImage
from harness.errors import InputError, unknown_name
from harness.protocols.cleval import CLEVAL
from harness.protocols.iou import IOU
from harness.protocols.matches import Match, Thresholds
from harness.protocols.protocol import Protocol, Shapes
from harness.protocols.spotting import E2E, WORD_SPOTTING
from harness.protocols.tedeval import TEDEVAL
from harness.protocols.totaltext import TOTALTEXT
from harness.protocols.wolf_jolion import DETEVAL, ICDAR13, WOLF

__all__ = [
    "PROTOCOLS",
    "Match",
    "Protocol",
    "Shapes",
    "Thresholds",
    "default_protocols",
    "protocol_for_lines",
    "protocol_named",
    "resolve_thresholds",
]

PROTOCOLS = {
    protocol.name: protocol
    for protocol in (ICDAR13, DETEVAL, WOLF, IOU, TOTALTEXT, TEDEVAL, CLEVAL, E2E, WORD_SPOTTING)
}


def protocol_named(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise unknown_name("protocol", name, PROTOCOLS)
    return PROTOCOLS[name]


def default_protocols(truth: BoxesByImage, first: str | None = None) -> list[str]:
    """A data set's own protocol, then the usual ones for its kind of labels."""
    usual = [ICDAR13, DETEVAL, WOLF, IOU] if truth.boxes.rectangular else [IOU]
    names = [protocol.name for protocol in usual]
    return list(dict.fromkeys([first, *names] if first else names))


def protocol_for_lines(truth: BoxesByImage) -> Protocol:
    """The one to use on these labels when some detectors return lines and others words."""
    return DETEVAL if truth.boxes.rectangular else TOTALTEXT


def resolve_thresholds(
    protocols: Iterable[str], changes: Thresholds | None = None
) -> dict[str, dict[str, float]]:
    """Each protocol's thresholds. `cover` changes every protocol that has one, `deteval.cover` just that."""
    settings = {name: dict(protocol_named(name).thresholds) for name in protocols}
    valid = {form for name in settings for key in settings[name] for form in (key, f"{name}.{key}")}
    for key, value in sorted((changes or {}).items(), key=lambda change: "." in change[0]):
        if key not in valid:
            raise unknown_name("threshold for the chosen protocols", key, valid)
        if not 0 < value <= 1:
            raise InputError(f"threshold {key} must be above 0 and at most 1, not {value}")
        only, _, threshold = key.rpartition(".")
        for name, own in settings.items():
            if threshold in own and only in ("", name):
                own[threshold] = float(value)
    return settings
