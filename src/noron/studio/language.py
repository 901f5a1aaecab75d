"""Messages and charts are worded in the language of the page that asks for them."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Header

from noron.messages import speaking


async def _word(accept_language: Annotated[str, Header()] = "en") -> AsyncIterator[None]:
    with speaking("vi" if accept_language == "vi" else "en"):
        yield


WORDED = [Depends(_word)]
"""For a route or a router: ``dependencies=WORDED``."""
