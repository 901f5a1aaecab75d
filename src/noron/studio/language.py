"""The page's language: the server words its answers in it, and gives the page its own strings in both."""

import json
from functools import cache

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from noron.messages import speaking
from noron.messages.entries import CATALOGUE, entries
from noron.messages.language import on_page


def in_asked_language(app: ASGIApp) -> ASGIApp:
    """Answer each request in the first language that it accepts. What outlives one must keep messages unworded."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        with speaking(on_page("vi" if Headers(scope=scope).get("accept-language", "").startswith("vi") else "en")):
            await app(scope, receive, send)

    return answer


@cache
def page_strings() -> bytes:
    """Return every entry of the catalogue's ``page`` folder as JSON, which ``static/shell/words.js`` reads."""
    parts = [entries(f"page/{path.stem}") for path in CATALOGUE.glob("page/*.po")]
    return json.dumps({key: entry for part in parts for key, entry in part.items()}, ensure_ascii=False).encode()
