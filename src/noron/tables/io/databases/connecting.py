"""One transaction on a database, whose failures become messages that hold no password."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import sqlalchemy as sa

from noron.errors import DatabaseError, NoronError, install
from noron.files import expanded, reading
from noron.messages import Message, sentences
from noron.tables.io.databases.causes import cause_of
from noron.tables.io.databases.interrupting import interruptible
from noron.tables.io.origin import heartbeat
from noron.urls import Address, sqlite_uri

_Result = TypeVar("_Result")
_SECONDS_TO_CONNECT = 10
_LONGEST_CAUSE = 400


class _Driver(NamedTuple):
    dialect: str
    module: str
    extra: str
    timeout_option: str
    read_only: str | None


_DRIVERS = {
    "PostgreSQL": _Driver("postgresql", "psycopg", "postgresql", "connect_timeout", "SET TRANSACTION READ ONLY"),
    "MySQL": _Driver("mysql", "pymysql", "mysql", "connect_timeout", "SET SESSION TRANSACTION READ ONLY"),
    "SQL Server": _Driver("mssql", "pymssql", "sqlserver", "login_timeout", None),
}


def transact(address: Address, work: Callable[[sa.Connection], _Result], *, writes: bool = False) -> _Result:
    """Run ``work`` in a transaction. If it ``writes``, that is committed; else it is read-only and rolled back."""
    failure, may_be_down = "databases.cannot-connect", bool(address.host)
    try:
        with _engine(address, writes).connect() as connection, interruptible(connection, heartbeat.get()):
            failure, may_be_down = "databases.cannot-write" if writes else "databases.cannot-read", False
            if address.system == "SQLite":  # Python's driver begins no transaction before DROP or CREATE.
                connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
            elif not writes and (read_only := _DRIVERS[address.system].read_only):
                connection.exec_driver_sql(read_only)
            result = work(connection)
            if writes:
                connection.commit()
            return result
    except (NoronError, MemoryError):
        raise
    except Exception as error:  # Drivers raise TypeError, UnicodeError and more, and any may quote the URL.
        cause = getattr(error, "orig", None) or error
        if getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from None
        words = address.censored(str(cause)).strip().partition("\n")[0][:_LONGEST_CAUSE].rstrip(".")
    finally:
        if writes and address.system == "SQLite":
            _undo_unfinished_write(expanded(address.database))
    failed = Message(failure, database=address.title, cause=cause_of(words))
    # Raised out here, the error has no link to the driver's own.
    raise DatabaseError(sentences(failed, Message("databases.check-server")) if may_be_down else failed)


def _engine(address: Address, writes: bool) -> sa.Engine:
    if address.system == "SQLite":
        return sa.create_engine("sqlite://", creator=lambda: _open_file(address, writes), poolclass=sa.NullPool)
    driver = _DRIVERS[address.system]
    if not find_spec(driver.module):
        raise DatabaseError(
            "databases.no-driver", system=address.system, driver=driver.module, advice=install(driver.extra)
        )
    url = sa.URL.create(
        f"{driver.dialect}+{driver.module}",
        address.user,
        address.password,
        address.host,
        address.port,
        address.database or None,
        {driver.timeout_option: str(_SECONDS_TO_CONNECT)} | address.options,
    )
    arguments = {"conv": _mysql_conversions()} if address.system == "MySQL" else {}
    engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args=arguments)
    if address.system == "MySQL":
        sa.event.listen(engine, "do_connect", _connect_to_mysql)
    return engine


def _connect_to_mysql(dialect: sa.Dialect, record: object, arguments: list[Any], options: dict[str, Any]) -> Any:
    """PyMySQL's timeout does not cover the server's greeting, so it would wait for a silent one for ever."""
    connection: Any = dialect.connect(*arguments, **options | {"read_timeout": options["connect_timeout"]})
    connection._read_timeout = options.get("read_timeout")  # A query may take its time.
    return connection


def _mysql_conversions() -> dict[object, object]:
    """Have BIT, which is how many programs keep yes and no, read as a number and not as bytes."""
    from pymysql import FIELD_TYPE, converters  # type: ignore[import-untyped]

    return {**converters.conversions, FIELD_TYPE.BIT: int.from_bytes}


def _open_file(address: Address, writes: bool) -> sqlite3.Connection:
    path = expanded(address.database)
    if not writes:
        with reading(path):  # For its message, which offers the nearest name.
            pass
        _undo_unfinished_write(path)
    connection = sqlite3.connect(sqlite_uri(path.absolute(), "rwc" if writes else "ro"), uri=True, isolation_level=None)
    # Read-only mode still lets ATTACH and VACUUM INTO make files.
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    # Ctrl-C is heard only while Python code runs.
    connection.set_progress_handler(heartbeat.get() or (lambda: None), 100_000)
    return connection


def _undo_unfinished_write(path: Path) -> None:
    """After a kill or a full disk, SQLite leaves rolling back to the next reader, and a read-only one cannot."""
    if Path(f"{path.resolve()}-journal").exists():
        uri = sqlite_uri(path.absolute(), "rw")
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as connection:
            connection.execute("PRAGMA schema_version")
