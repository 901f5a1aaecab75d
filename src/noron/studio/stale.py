"""The page for an address of an earlier start. It never learns the token: it leaves word of where the link led."""

from base64 import b64encode
from hashlib import sha256
from html import escape

from starlette.responses import HTMLResponse

from noron.messages import say

_SCRIPT = "localStorage.stranded = location.hash"  # Which static/shell/stranded.js offers in a live tab.
_POLICY = (
    f"default-src 'none'; script-src 'sha256-{b64encode(sha256(_SCRIPT.encode()).digest()).decode()}'; "
    "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_PAGE = """<!doctype html>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>noron</title>
<body style="max-width: 34em; margin: 15vh auto; padding: 0 16px; font: 17px/1.5 system-ui, sans-serif">
<h1>noron</h1>
<p>{words}</p>
<script>{script}</script>
"""


def stale_page(status: int) -> HTMLResponse:
    page = _PAGE.format(words=escape(say("studio.wrong-token")), script=_SCRIPT)
    return HTMLResponse(page, status, {"Content-Security-Policy": _POLICY})
