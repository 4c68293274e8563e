"""Viewers whose photos the server sends on their own: a large one is slow to parse inside a page."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache
from uuid import uuid4
from weakref import WeakValueDictionary

from PIL import Image

from harness.reporting.html import markup
from harness.reporting.html.markup import Html


@dataclass
class _Viewer:
    html: Html | None = None
    jpeg: bytes = b""


# A photo is served for as long as its viewer is in the cache.
_by_token: WeakValueDictionary[str, _Viewer] = WeakValueDictionary()


def served(draw: Callable[..., Html], *arguments: Hashable) -> Html | None:
    """`draw` takes the arguments, and then a function that gives a photo's address."""
    return _drawn(draw, arguments).html


def jpeg(token: str) -> bytes | None:
    viewer = _by_token.get(token)
    return viewer.jpeg if viewer else None


@lru_cache(maxsize=12)
def _drawn(draw: Callable[..., Html], arguments: tuple[Hashable, ...]) -> _Viewer:
    viewer, token = _Viewer(), uuid4().hex

    def address_of(photo: Image.Image) -> str:
        viewer.jpeg = markup.as_jpeg(photo)
        _by_token[token] = viewer
        return f"/photo/{token}.jpg"

    viewer.html = draw(*arguments, address_of)
    return viewer
