"""Options of the form KEY=VALUE."""

from harness.errors import InputError


def overrides(assignments: list[str] | None, option: str = "--set") -> dict[str, str]:
    parts = [assignment.partition("=") for assignment in assignments or []]
    for key, equals, _ in parts:
        if not equals:
            raise InputError(f"{option} takes KEY=VALUE, not {key!r}")
    return {key.strip(): value.strip() for key, _, value in parts}


def parse_thresholds(assignments: list[str] | None) -> dict[str, float]:
    try:
        return {key: float(value) for key, value in overrides(assignments, "--threshold").items()}
    except ValueError as error:
        raise InputError(f"--threshold takes a number: {error}") from None
