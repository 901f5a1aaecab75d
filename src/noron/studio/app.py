"""The whole studio as one application. The page is served at once, while the numeric libraries are still loading."""

import asyncio
import mimetypes
import threading
from concurrent.futures import Future
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from noron.studio.guard import Guard
from noron.studio.language import in_asked_language, page_strings
from noron.studio.state import Studio

# Windows' registry may give these other types, and a browser then refuses the files.
_TYPES = {".css": "text/css", ".html": "text/html", ".js": "text/javascript", ".svg": "image/svg+xml"}


def create_app(studio: Studio, *, token: str, port: int, warm: bool = True) -> ASGIApp:
    for ending, kind in _TYPES.items():
        mimetypes.add_type(kind, ending)
    routes = [
        Mount("/api", _LoadingApi(studio, warm)),
        Route("/plotly.js", _plotly),
        Route("/strings.json", _strings),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return in_asked_language(Guard(Starlette(routes=routes), token=token, port=port))


async def _strings(request: Request) -> Response:
    return Response(page_strings(), media_type="application/json")


async def _plotly(request: Request) -> FileResponse:
    script = files("plotly") / "package_data" / "plotly.min.js"
    return FileResponse(str(script), headers={"Cache-Control": "private, max-age=86400"})


class _LoadingApi:
    """Imports the routes on a thread, and holds their requests until that is done."""

    def __init__(self, studio: Studio, warm: bool) -> None:
        self._api: Future[ASGIApp] = Future()
        self._api.set_running_or_notify_cancel()
        studio.warming = warm
        threading.Thread(target=self._load, args=[studio], name="warm-up", daemon=True).start()

    def _load(self, studio: Studio) -> None:
        try:
            page_strings()  # These come first, since the page cannot paint without them.
            from noron.studio.api import create_api, warm_up

            self._api.set_result(create_api(studio))
        except Exception as error:
            self._api.set_exception(error)
            raise
        if studio.warming:
            with suppress(KeyboardInterrupt):  # Polars raises it on whichever thread is using it at Ctrl-C.
                warm_up(studio)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        api = await asyncio.wrap_future(self._api)
        await api(scope, receive, send)
