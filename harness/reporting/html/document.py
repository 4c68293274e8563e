"""The style and scripts that fragments need, and a whole page that holds them."""

from importlib.metadata import distribution
from pathlib import Path

from harness.reporting.html.markup import Html, join, tag

_ASSETS = Path(__file__).parent / "assets"
# The browser itself then refuses any request.
_NO_NETWORK = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


def style() -> str:
    return (_ASSETS / "style.css").read_text("utf-8")


def script() -> str:
    """Defines `drawWithin`, which needs Plotly."""
    return "\n".join((_ASSETS / name).read_text("utf-8") for name in ("viewer.js", "charts.js"))


def plotly_path() -> Path:
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))


def document(title: str, *parts: str | None) -> str:
    """One file that needs no network. Its tables can be read without scripts."""
    head = join(
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_NO_NETWORK),
        tag("title", title),
        tag("style", Html(style())),
    )
    scripts = [plotly_path().read_text("utf-8"), script(), "drawWithin(document.body);"]
    body = tag(
        "body", tag("h1", title), *parts, *(tag("script", Html(each)) for each in scripts), css="report"
    )
    return f"<!doctype html>\n{tag('html', tag('head', head), body, lang='en')}\n"
