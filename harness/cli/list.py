import json
from collections.abc import Mapping
from typing import Annotated

from typer import Argument

from harness.data import card_names, load_card
from harness.errors import InputError
from harness.formats import FORMATS
from harness.plugins.registry import ResolvedDetector, detector_names, load_task, resolve_detector, task_names
from harness.protocols import PROTOCOLS
from harness.reporting.tables import aligned
from harness.runner.identity import plain


def command(
    detector: Annotated[str | None, Argument(metavar="[DETECTOR]", help="Show this one's settings.")] = None,
) -> None:
    """List the detectors with their variants, the data sets, the protocols and the formats."""
    if detector:
        print(_section(f"Settings of {detector} (--set KEY=VALUE)", _settings(resolve_detector(detector))))
        return
    sections = {
        "Detectors (`list NAME` shows the settings)": {
            key: text for name in detector_names() for key, text in _variants(name).items()
        },
        "Data sets": _datasets(),
        "Protocols": {name: protocol.description for name, protocol in PROTOCOLS.items()},
        "Formats of labels and results": {
            name: f"{each.title} ({', '.join(each.suffixes)})" for name, each in FORMATS.items()
        },
    }
    print("\n\n".join(_section(title, rows) for title, rows in sections.items()))


def _section(title: str, rows: Mapping[str, str]) -> str:
    return f"{title}\n{aligned([('', *row) for row in rows.items()], 'lll')}".rstrip()


def _variants(name: str) -> dict[str, str]:
    try:
        kind = resolve_detector(name).kind
    except InputError as error:
        return {name: f"unavailable: {error}"}
    variants = {f"{name}:{key}": variant.description for key, variant in kind.variants.items()}
    return {name: (kind.__doc__ or "").strip().partition("\n")[0].rstrip("."), **variants}


def _settings(resolved: ResolvedDetector) -> dict[str, str]:
    rows = {}
    for key, field in resolved.kind.settings_type.model_fields.items():
        required = field.is_required() and key not in resolved.preset
        value = json.dumps(plain(resolved.preset.get(key, field.default)))
        rows[f"{key} (required)" if required else f"{key} = {value}"] = field.description or ""
    return rows


def _datasets() -> dict[str, str]:
    cards = [card for card in map(load_card, card_names()) if card.splits]
    rows = {card.name: f"{card.title} (splits: {', '.join(card.splits)})" for card in cards}
    for name in task_names():
        try:
            task = load_task(name)
            rows[name] = f"{task.description} (splits: {', '.join(task.splits)})"
        except InputError as error:
            rows[name] = f"unavailable: {error}"
    return rows
