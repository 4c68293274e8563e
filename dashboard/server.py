"""The web application: Streamlit's pages, with the routes for scripts, photos and downloads.

A download is a plain link that names its filter, so it needs no session and outlasts a restart.
"""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from dashboard import parts, state, viewers
from harness.analysis.leaderboard import report
from harness.analysis.reports import leaderboard_report
from harness.errors import InputError
from harness.reporting.html import document

_FORMS = {"csv": "csv", "md": "markdown", "tex": "latex"}
# Compressing a large file takes longer than sending it to this machine.
_UNCOMPRESSED = {"Content-Encoding": "identity"}


def _script(_: Request) -> Response:
    own = (parts.ASSETS / "dashboard.js").read_text("utf-8")
    return Response(document.script() + own, media_type="text/javascript")


def _plotly(_: Request) -> Response:
    return FileResponse(document.plotly_path(), headers=_UNCOMPRESSED)


def _photo(request: Request) -> Response:
    content = viewers.jpeg(request.path_params["token"])
    if content is None:
        return PlainTextResponse("There is no such photo.", 404)
    return Response(
        content, media_type="image/jpeg", headers=_UNCOMPRESSED | {"Cache-Control": "max-age=3600"}
    )


def _download(request: Request) -> Response:
    suffix, query = request.path_params["suffix"], request.query_params
    if suffix not in (*_FORMS, "html"):
        return PlainTextResponse("There is no such format.", 404)
    dataset, protocol, highlight, include, search = (
        query.get(name, "") for name in ("dataset", "protocol", "highlight", "include", "search")
    )
    try:
        runs, _ = state.library().load()
        board = state.board(runs, dataset, protocol, highlight, include=include.split(","), search=search)
        text = leaderboard_report([board]) if suffix == "html" else report.render([board], _FORMS[suffix])
    except InputError as error:
        return PlainTextResponse(str(error), 404)
    headers = {
        "Content-Disposition": f'attachment; filename="leaderboard.{suffix}"',
        "Cache-Control": "no-store",
    }
    return PlainTextResponse(text, headers=headers)


app = st.App(
    Path(__file__).with_name("app.py"),
    routes=[
        Route("/assets/dashboard.js", _script),
        Route("/assets/plotly.js", _plotly),
        Route("/photo/{token}.jpg", _photo),
        Route("/download/leaderboard.{suffix}", _download),
    ],
    # Streamlit checks the host for its own connection only.
    middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])],
)
