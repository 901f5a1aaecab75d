"""Stopping a statement on a server, from a thread that cannot hear Ctrl-C."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy as sa

_SECONDS_BETWEEN_BEATS = 0.2


@contextmanager
def interruptible(connection: sa.Connection, beat: Callable[[], None] | None) -> Iterator[None]:
    """Once ``beat`` raises, ask the server to give up its statement, and raise the same in place of its complaint."""
    if beat is None or connection.dialect.name not in ("postgresql", "mysql"):
        yield
        return
    driver, ended = connection.connection.driver_connection, threading.Event()

    def watch() -> None:
        while not ended.wait(_SECONDS_BETWEEN_BEATS):
            try:
                beat()
            except BaseException:  # Again at each beat, since a server that is between statements takes no notice.
                with suppress(Exception):
                    _cancel(connection.engine, driver)

    threading.Thread(target=watch, name="interrupting", daemon=True).start()
    try:
        yield
    except Exception:
        beat()
        raise
    finally:
        ended.set()


def _cancel(engine: sa.Engine, driver: Any) -> None:
    if engine.dialect.name == "postgresql":
        driver.cancel()
    else:
        with engine.connect() as other:
            other.exec_driver_sql(f"KILL QUERY {driver.thread_id():d}")
