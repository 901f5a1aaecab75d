"""What every request must satisfy, and what every answer tells the browser.

The token is the first step of the path, so the page's relative links carry it. It is never put in a cookie, which a
browser would also hand to servers on other ports.
"""

import secrets
from http import HTTPStatus

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.types import Message as Event

from noron.messages import Message
from noron.studio.stale import stale_page

LARGEST_UPLOAD = 200_000_000
LARGEST_MESSAGE = 2_000_000

_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data: blob:; "
    "style-src 'self' 'unsafe-inline'; "  # Plotly writes its own styles.
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, *, token: str, port: int) -> None:
        self._app, self._token = app, token
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(event: Event) -> None:
            if event["type"] == "http.response.start":
                headers = MutableHeaders(scope=event)
                headers.update(_HEADERS)
                headers.setdefault("Content-Security-Policy", _POLICY)
                headers.setdefault("Cache-Control", "no-store")
            await send(event)

        answer, asked = self._app, Headers(scope=scope)
        if refusal := self._refusal(scope["path"], asked):
            status, words = refusal[0], refusal[1].worded()
            if "text/html" not in asked.get("accept", ""):
                answer = JSONResponse({"error": words}, status)
            elif refusal[1].code == "studio.wrong-token":
                answer = stale_page(status)
            else:
                answer = PlainTextResponse(words, status)
        await answer({**scope, "root_path": f"/{self._token}"}, receive, send_with_headers)

    def _refusal(self, path: str, headers: Headers) -> tuple[int, Message] | None:
        host = headers.get("host")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return HTTPStatus.FORBIDDEN, Message("studio.foreign-page")
        if not secrets.compare_digest(path[1:].partition("/")[0].encode(), self._token.encode()):
            return HTTPStatus.FORBIDDEN, Message("studio.wrong-token")
        if "transfer-encoding" in headers:
            return HTTPStatus.LENGTH_REQUIRED, Message("studio.no-length")
        is_file = headers.get("content-type") == "application/octet-stream"
        limit = LARGEST_UPLOAD if is_file else LARGEST_MESSAGE
        if int(headers.get("content-length", 0)) > limit:
            refusal = Message("studio.file-too-large" if is_file else "studio.request-too-large", limit=limit / 1e6)
            return HTTPStatus.REQUEST_ENTITY_TOO_LARGE, refusal
        return None
