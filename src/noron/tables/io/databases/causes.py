"""Why a database failed, in our words. Drivers share no codes, and give none at all for a failed connection."""

import re

from noron.messages import Message

_NAME = r"""["'`]?(?P<name>[^"'`]+)"""
_SIGNS = [
    ("password", r"password authentication failed|no password supplied|login failed|access denied.*using password"),
    ("password", r"role .* does not exist"),
    ("forbidden", r"permission denied|permission was denied|command denied|access denied|no pg_hba\.conf entry"),
    ("no-database", r'(?:: |^)database "[^"]*" does not exist|unknown database|cannot open database'),
    ("refused", r"connection refused|actively refused|server is unavailable"),
    ("silent", r"timeout expired|timed out"),
    ("no-host", r"resolve host|translate host name|name or service not known|name resolution|getaddrinfo failed"),
    ("lost", r"closed the connection|lost connection|has gone away|terminating connection"),
    ("no-column", rf"(?:no such column:|unknown column|invalid column name) {_NAME}"),
    ("no-column", rf'^column {_NAME}"? does not exist'),
    ("no-table", rf"(?:no such table:|invalid object name) {_NAME}"),
    ("no-table", rf"(?:relation|table) {_NAME}[\"'] does(?: not|n't) exist"),
    ("syntax-near", rf"syntax.* near {_NAME}"),
    ("syntax-near", rf'near {_NAME}": syntax error'),
    ("syntax", r"syntax|incomplete input"),
    ("locked", r"is locked|lock timeout|lock wait timeout"),
    ("read-only", r"read.?only"),
    ("damaged", r"not a database|is malformed"),
    ("full", r"is full|no space left"),
]


def cause_of(words: str) -> Message:
    """The driver's ``words`` hold no password. They are quoted too, for whoever keeps the database."""
    for cause, sign in _SIGNS:
        if found := re.search(sign, words, re.IGNORECASE):
            ours = Message(f"databases.cause.{cause}", **found.groupdict())
            return Message("databases.because", cause=ours, words=words)
    return Message("databases.answered", words=words)
