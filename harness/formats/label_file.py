"""One label or result file, as bytes, text or JSON."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from harness.errors import InputError
from harness.formats.files import Source

ObjectHook = Callable[[dict[str, Any]], Any]
_BLANKS = re.compile(r"\s*")
_FIRST_LINE = re.compile(rb"(?:\xef\xbb\xbf)?\s*+([^\r\n]{0,100000})")


@dataclass(slots=True)
class LabelFile:
    source: Source
    name: str
    data: bytes

    def __str__(self) -> str:
        return self.source.describe(self.name)

    def text(self) -> str:
        """With one kind of line ending. Bytes that aren't UTF-8 are replaced, as the scripts do."""
        text = self.data.decode(errors="replace").removeprefix("\ufeff")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def is_utf8(self) -> bool:
        return self.data.isascii() or self.text().count("\ufffd") == self.data.count("\ufffd".encode())

    def first_line(self) -> bytes:
        """That isn't blank."""
        return _FIRST_LINE.findall(self.data[:200_000])[0].rstrip()

    def is_json(self) -> bool:
        return self.first_line().startswith((b"{", b"["))

    def has_keys(self, *keys: str) -> bool:
        """Whether this is JSON with all these keys, at any depth. It is not parsed for this."""
        return self.is_json() and all(re.search(rf'"{key}"\s*:'.encode(), self.data) for key in keys)

    def json(self, object_hook: ObjectHook | None = None) -> Any:
        return parse_json(self.text(), str(self), object_hook=object_hook)

    def json_values(self, object_hook: ObjectHook | None = None) -> list[Any]:
        """One document, or several in a row, as in JSON Lines."""
        text, decoder = self.text(), json.JSONDecoder(object_hook=object_hook)
        values, position = [], 0
        while (position := _BLANKS.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            try:
                value, position = decoder.raw_decode(text, position)
            except (json.JSONDecodeError, RecursionError) as error:
                raise _invalid_json(error, str(self)) from None
            values.append(value)
        return values


def parse_json(text: str, where: str, first_line: int = 1, object_hook: ObjectHook | None = None) -> Any:
    try:
        return json.loads(text, object_hook=object_hook)
    except (json.JSONDecodeError, RecursionError) as error:
        raise _invalid_json(error, where, first_line) from None


def _invalid_json(error: Exception, where: str, first_line: int = 1) -> InputError:
    if isinstance(error, json.JSONDecodeError):
        return InputError(f"{where}, line {first_line + error.lineno - 1}: not valid JSON: {error.msg}")
    return InputError(f"{where}: not valid JSON: {error}")
