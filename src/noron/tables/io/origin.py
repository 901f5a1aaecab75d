"""What must be known of databases before SQLAlchemy is loaded: whether a source is one, and what was read from it."""

import os
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

from noron.files import PathLike, expanded, reading
from noron.messages import Message
from noron.urls import is_url

_SQLITE_START = b"SQLite format 3\0"

heartbeat: ContextVar[Callable[[], None] | None] = ContextVar("heartbeat", default=None)
"""Is called often while a database works. A thread that cannot hear Ctrl-C may raise from it to the same effect."""


@dataclass(frozen=True)
class DatabaseOrigin:
    """Where in a database some rows came from."""

    description: Message
    database: str
    """The same for one database, however it was reached."""
    tables: frozenset[str]


def is_database(source: PathLike) -> bool:
    """Say whether this is a URL or a SQLite file."""
    if is_url(source):
        return True
    if not os.path.isfile(expanded(source)):  # noqa: PTH113  A pipe can be read only once.
        return False
    with reading(source) as file:
        return file.read(len(_SQLITE_START)) == _SQLITE_START
