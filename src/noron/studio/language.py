"""Charts, and the ranges that explanations name, in the language of the page that asks for them."""

import json
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Header

from noron.models.wording import worded

_PHRASES = json.loads((Path(__file__).with_name("static") / "strings" / "charts.json").read_bytes()).values()
_VIETNAMESE = {phrase["en"]: phrase["vi"] for phrase in _PHRASES}


async def _word(accept_language: Annotated[str, Header()] = "en") -> AsyncIterator[None]:
    with worded(_VIETNAMESE, decimal=",") if accept_language == "vi" else worded({}):
        yield


WORDED = [Depends(_word)]
"""For a route or a router: ``dependencies=WORDED``."""
