"""Differences and settings as the text of a cell."""

import json
from typing import Any

from harness.statistics import Difference


def with_range(difference: Difference) -> str:
    return f"{100 * difference.value:+.2f} ({100 * difference.low:+.2f} to {100 * difference.high:+.2f})"


def setting_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
