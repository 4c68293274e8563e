"""The URL is the view: every control reads its value from the URL, and the URL then names what is shown.

Streamlit's own binding leaves defaults out of the URL, and replaces an unknown value without a word.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from textwrap import shorten
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from harness.errors import InputError, unknown_name
from harness.reporting.html import markup

_SHARED = ("dataset", "protocol", "run")
"""Choices that follow the user to other pages. Any other comes back with its own page."""
_PLACE = ("page", "box", "zoom")
"""Where the reader is in a list or a picture. Links to other views leave it behind."""
_PICTURE = {"dataset", "truth", "image", "photo"}
"""The choices that bring another picture."""


def address(path: str, **choices: str | None) -> str:
    query = urlencode({name: value for name, value in choices.items() if value})
    return f"/{path}?{query}" if query else f"/{path}"


def change(name: str, value: str) -> None:
    """For a widget's callback: the next run shows this choice."""
    st.session_state["changed"][name] = value


class View:
    """One run of a page. It makes its choices inside `choosing`, and then draws."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.shown: dict[str, str] = {}
        self._changed: dict[str, str] = st.session_state.setdefault("changed", {})
        self._memory: dict[tuple[str, str], str] = st.session_state.setdefault("memory", {})
        linked = {name: ",".join(st.query_params.get_all(name)) for name in st.query_params}
        if self._changed:
            left_behind = _PLACE if self._changed.keys() & _PICTURE else ["page"]
            linked = {name: value for name, value in linked.items() if name not in left_behind}
        self._asked = linked | self._changed
        # With no link to honour, or after a control that the user has just changed, a choice may give way.
        self._free = not self._asked

    @contextmanager
    def choosing(self) -> Iterator[None]:
        """Writes the URL once, so that each change is one step of the browser's history."""
        try:
            yield
        except InputError:
            self._publish(self._asked | self.shown)
            raise
        unused = [f"{name}={value}" for name, value in self._asked.items() if name not in self.shown]
        if unused and not self._changed:
            st.html(markup.notice(f"This page has no use for {', '.join(unused)} in the link."))
        self._publish(self.shown)

    def link(self, **changes: str | None) -> str:
        """To this page, with some choices changed."""
        kept = {name: value for name, value in self.shown.items() if name not in _PLACE}
        return address(self.path, **kept | changes)

    def choose(
        self,
        label: str,
        name: str,
        options: Sequence[str] | Mapping[str, str],
        default: str | None = None,
        aliases: Mapping[str, str] | None = None,
        default_varies: bool = False,
    ) -> str:
        """`options` may map values to labels. `aliases` are other values that a link may give.

        If the `default_varies` with an earlier choice, it does not count as something that the user chose.
        """
        default = default or next(iter(options))
        return self._select(label, name, options, default, aliases or {}, default_varies=default_varies)

    def narrow(self, label: str, name: str, options: Sequence[str] | Mapping[str, str], empty: str) -> str:
        """A choice that may be left empty. `empty` says what that means."""
        return self._select(label, name, options, "", {}, empty)

    def several(self, label: str, name: str, options: Sequence[str], **look: Any) -> list[str]:
        wanted = [each for each in self.wanted(name).split(",") if each]
        chosen = [each for each in wanted if each in options]
        self._widget(st.multiselect, label, name, chosen, ",".join, options=options, **look)
        if chosen != wanted and not self._free:
            raise _cannot_show(label, next(each for each in wanted if each not in options), options)
        self._settle(name, ",".join(chosen))
        return chosen

    def text(self, label: str, name: str, **look: Any) -> str:
        value = self.wanted(name)
        self._widget(st.text_input, label, name, value, str, **look)
        return self._settle(name, value)

    def linked(self, name: str, options: Sequence[str] | None = None) -> str:
        """A choice with no control, which links make. Without `options`, any text will do."""
        value = self.wanted(name)
        if value and options is not None and value not in options:
            if not self._free:
                raise _cannot_show(name, value, options)
            value = ""
        return self._settle(name, value)

    def _select(
        self,
        label: str,
        name: str,
        options: Sequence[str] | Mapping[str, str],
        default: str,
        aliases: Mapping[str, str],
        empty: str | None = None,
        default_varies: bool = False,
    ) -> str:
        value = self.wanted(name) or default
        if value not in options:
            value = aliases.get(value, value)
        if value not in options and (self._free or name not in self._asked):
            value = default
        known = value in options
        labels = options if isinstance(options, Mapping) else {each: each for each in options}
        look = {"options": list(options), "format_func": labels.get, "placeholder": empty}
        first = 0 if default and known else None
        self._widget(st.selectbox, label, name, value if known else None, str, index=first, **look)
        if value and not known:
            raise _cannot_show(label, value, [*options, *aliases])
        if default_varies and value == default:
            # Another data set then opens under its own default, or under the last choice that wasn't one.
            if self._memory.get(self._slot(name)) in options:
                del self._memory[self._slot(name)]
            return self._settle(name, value, remember=False)
        return self._settle(name, value)

    def wanted(self, name: str) -> str:
        """What the user or the link asks for, or else what the user chose before."""
        if not self._asked or (self._free and name in _SHARED):
            return self._memory.get(self._slot(name), "")
        return self._asked.get(name, "")

    def _settle(self, name: str, value: str, remember: bool = True) -> str:
        if remember:
            self._memory[self._slot(name)] = value
        self.shown[name] = value
        self._free = self._free or name in self._changed
        return value

    def _slot(self, name: str) -> tuple[str, str]:
        return "" if name in _SHARED else self.path, name

    def _widget(
        self,
        kind: Callable[..., Any],
        label: str,
        name: str,
        value: Any,
        as_text: Callable[..., str],
        **look: Any,
    ) -> None:
        def changed() -> None:
            new = st.session_state[name]
            change(name, as_text(new) if new else "")

        if name not in self._changed:  # Or else this would undo what has been typed since.
            st.session_state[name] = value
        kind(label, key=name, on_change=changed, **look)

    def _publish(self, choices: Mapping[str, str]) -> None:
        named = {name: value for name, value in choices.items() if value}
        if named != st.query_params.to_dict():
            st.query_params.from_dict(named)
        self._changed.clear()


def _cannot_show(label: str, value: str, options: Sequence[str]) -> InputError:
    reason = shorten(str(unknown_name(label.lower(), value, options)), 300, placeholder=" …")
    return InputError(f"This link cannot be shown: {reason}")
