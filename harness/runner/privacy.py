"""Records get shared, so they hold neither this machine's folders nor its credentials."""

import os
import re
from itertools import pairwise
from pathlib import Path
from typing import Any

HIDDEN = "HIDDEN"

_PATH_START = r"(?<![\w.~:/\\])"
_PATH_GOES_ON = r"""(?=[^\s'":])"""
_FOLDERS = re.compile(_PATH_START + r"""(?:[A-Za-z]:\\|/)(?:[^/\\\s'"][^/\\'"\n:]*[/\\])+""" + _PATH_GOES_ON)
_SECRET_NAME = r"(?:api[-_]?key|token|secret|password)"
_ASSIGNED_SECRET = re.compile(rf"""({_SECRET_NAME}=|(?<!\S)-[\w-]*{_SECRET_NAME} )[^\s&'"]+""", re.IGNORECASE)


def shareable(value: Any) -> Any:
    """A path in the current folder becomes relative, and another its last part.

    >>> shareable({"weights": "/home/me/best.pt", "api_key": "abc", "arguments": ["--token", "abc"]})
    {'weights': 'best.pt', 'api_key': 'HIDDEN', 'arguments': ['--token', 'HIDDEN']}
    """
    if isinstance(value, dict):
        return {key: _under(key, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_under(before if _is_option(before) else "", item) for before, item in pairwise(["", *value])]
    if not isinstance(value, str):
        return value
    here = _PATH_START + re.escape(f"{Path.cwd()}{os.sep}")
    text = re.sub(here + _PATH_GOES_ON, "", value)
    text = re.sub(here, "./", text)
    text = _FOLDERS.sub("", text)
    text = _ASSIGNED_SECRET.sub(rf"\1{HIDDEN}", text)
    return text.encode(errors="replace").decode()


def _under(name: str, value: Any) -> Any:
    if value and isinstance(value, str) and re.search(f"{_SECRET_NAME}$", name, re.IGNORECASE):
        return HIDDEN
    return shareable(value)


def _is_option(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("-")
