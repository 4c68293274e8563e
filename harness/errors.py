"""The one kind of error that users are meant to read."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Something the user can mend. The command line prints it as one line and exits with status 2."""


class InputWarning(UserWarning):
    """Input that was repaired or is incomplete, but whose meaning is clear."""


def unknown_name(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a mistyped name, with the nearest valid ones."""
    names = sorted(valid)
    folded = {each.casefold(): each for each in names}
    if nearest := [folded[each] for each in difflib.get_close_matches(name.casefold(), folded, cutoff=0.5)]:
        return InputError(f"unknown {kind} {name!r}; did you mean {' or '.join(nearest)}?")
    return InputError(f"unknown {kind} {name!r}; choose from {', '.join(names) or '(none)'}")
