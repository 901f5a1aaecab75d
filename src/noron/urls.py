"""Knowing a database URL and taking it apart, so that no message ever needs to quote it."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from noron.errors import LOGIN, PASSWORD_OPTION, DatabaseError, NoronError
from noron.messages import Message

_SYSTEMS = {
    "sqlite": "SQLite",
    "postgresql": "PostgreSQL",
    "postgres": "PostgreSQL",
    "mysql": "MySQL",
    "mariadb": "MySQL",
    "mssql": "SQL Server",
    "sqlserver": "SQL Server",
}
# Wide on purpose: a mistyped URL that passed for a file's name would be quoted, password and all.
_LIKE_A_URL = "|".join(
    [r"^\W*[\w+:-]{2,}:[/\\]|://", r"^(?!.:[/\\]).*:.*@", rf"^(?:{'|'.join(_SYSTEMS)})[\w+]*[:/].*:", PASSWORD_OPTION]
)
# Narrow on purpose: a column may be called recall@5, or PWD, or by a web address.
_SURELY_A_URL = "|".join(
    [
        LOGIN,
        rf"\b(?:{'|'.join(_SYSTEMS)})[\w+]*:/",
        rf"(?:[?&;]|=[^=]*\s)\s*{PASSWORD_OPTION}|^{PASSWORD_OPTION}.*[;\s]\w+=",
    ]
)


@dataclass(frozen=True)
class Address:
    """Where a database is. For SQLite, ``database`` is the file's path."""

    system: str
    database: str
    host: str | None = None
    port: int | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    options: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)

    @property
    def title(self) -> Message:
        """What to call the database in a message."""
        name = os.path.basename(self.database) if self.system == "SQLite" else self.database  # noqa: PTH119
        return Message("databases.named" if name else "databases.unnamed", system=self.system, name=name)

    def __str__(self) -> str:
        return str(self.title)

    def censored(self, text: str) -> str:
        """Blank out of a driver's message whatever may be a password or a part of one."""
        for secret in sorted(self.secrets, key=len, reverse=True):
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        return text


def is_url(source: object) -> bool:
    """Say whether this is a URL, or an attempt at one, and not a file's name."""
    if not isinstance(source, str | os.PathLike):
        return False
    return bool(re.search(_LIKE_A_URL, os.fspath(source), re.IGNORECASE | re.DOTALL)) and not os.path.lexists(source)


def check_not_a_url(text: str, option: str) -> None:
    """Refuse a database's URL or connection string as the value of an option that would show it, or keep it."""
    if re.search(_SURELY_A_URL, text, re.IGNORECASE):
        raise NoronError("databases.misplaced-url", option=option)


def address_of(source: str | os.PathLike[str]) -> Address:
    """Take a URL apart. Anything else is the path of a SQLite file."""
    if not is_url(source):
        return Address("SQLite", os.fspath(source))
    scheme, _, rest = os.fspath(source).strip().partition("://")
    system = _SYSTEMS.get(scheme.partition("+")[0].lower())
    if system == "SQLite":
        path = unquote(rest.partition("?")[0])
        if path.startswith("/") and path[1:] and "\0" not in path and not is_url(path[1:]):
            return Address(system, path[1:])
        raise DatabaseError("databases.bad-sqlite-url")
    if system and (address := _on_a_server(system, rest)):
        return address
    if scheme.lower() in ("http", "https", "ftp", "s3"):
        raise DatabaseError("databases.web-address")
    raise DatabaseError("databases.bad-url")


def file_behind(source: str | os.PathLike[str]) -> str | None:
    """Return the file that a path or a SQLite URL names, or None for a server."""
    address = address_of(source)
    return address.database if address.system == "SQLite" else None


def sqlite_uri(path: os.PathLike[str], mode: str) -> str:
    """Return the URI that opens a file. Even slashes are escaped, since SQLite refuses a share's server as a host."""
    return f"file:{quote(os.fsencode(path), safe='')}?mode={mode}"


def _on_a_server(system: str, rest: str) -> Address | None:
    """Return None wherever a piece of a password could be taken for a host, a port or a name."""
    try:
        parts = urlsplit(f"//{rest}", allow_fragments=False)
        port = parts.port
    except ValueError:
        return None
    names = unquote(f"{parts.username} {parts.hostname} {parts.path}")
    if "@" in parts.path + parts.query or re.search(PASSWORD_OPTION, names, re.IGNORECASE):
        return None
    host, user, password = (part and unquote(part) for part in (parts.hostname, parts.username, parts.password))
    options = dict(parse_qsl(parts.query.replace("+", "%2B")))
    # An & or ; in a password cuts it into further options, which a driver would name.
    tail = "".join(re.split(PASSWORD_OPTION, unquote(parts.query), maxsplit=1, flags=re.IGNORECASE)[1:])
    secrets = tuple(filter(None, [password, *re.split("[&;=]", tail)]))
    return Address(system, unquote(parts.path[1:]), host, port, user, password, options, secrets)
