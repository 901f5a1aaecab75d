"""Reading a table or a query's result, and changing nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import polars as pl
import sqlalchemy as sa

from noron.errors import DatabaseError
from noron.files import PathLike
from noron.messages import Message
from noron.tables.chunks.rows import Piece, Rows, fetching
from noron.tables.chunks.spill import Spill
from noron.tables.io.databases import lineage
from noron.tables.io.databases.connecting import transact
from noron.tables.io.databases.guard import check_query
from noron.tables.io.databases.names import QualifiedName, all_names, find_table
from noron.tables.io.databases.values import Arrivals
from noron.tables.io.origin import DatabaseOrigin
from noron.urls import address_of

_FETCHES_PER_BATCH = 100  # Few rows are turned into columns at a time, to stay in the cache.


def fetch(
    source: PathLike, *, table: str | None = None, query: str | None = None
) -> tuple[list[pl.Series], DatabaseOrigin]:
    """Return the columns of a table or of a query's result, and where they came from."""
    headings, rows, origin = fetch_rows(source, Spill(), table=table, query=query)
    return [*map(pl.Series.alias, rows.cells(), headings)], origin


def fetch_rows(
    source: PathLike, spill: Spill, *, table: str | None, query: str | None
) -> tuple[list[str], Rows, DatabaseOrigin]:
    """Return the headings, rows whose columns are named by place, and their origin. The database is let go of."""
    address = address_of(source)
    if query is not None:
        if table is not None:
            raise DatabaseError("databases.table-and-query")
        check_query(query, address.system)

    def read(connection: sa.Connection) -> tuple[list[str], Rows, DatabaseOrigin]:
        if query is None:
            place = find_table(sa.inspect(connection), address, table)
            sql, what = _select_all(connection, place), Message("databases.table", name=str(place))
        else:
            sql, what = query, Message("databases.result")
        headings, rows = _result(connection, sql, spill)
        tables = lineage.tables_read(connection, sql)
        description = Message("databases.origin", what=what, database=address.title)
        return headings, rows, DatabaseOrigin(description, lineage.identity(connection, address), frozenset(tables))

    return transact(address, read)


def table_names(source: PathLike) -> list[str]:
    """List the tables and views that ``fetch`` can be asked for."""
    return transact(address_of(source), lambda connection: all_names(sa.inspect(connection)))


def _select_all(connection: sa.Connection, place: QualifiedName) -> str:
    """A server gives rows in any order unless asked, and a model depends on their order."""
    quote = connection.dialect.identifier_preparer.quote_identifier
    sql = "SELECT * FROM " + ".".join(quote(part) for part in place if part)
    if connection.dialect.name != "sqlite":
        key = sa.inspect(connection).get_pk_constraint(place.name, place.schema)["constrained_columns"]
        sql += f" ORDER BY {', '.join(map(quote, key))}" * bool(key)
    # Quoting doubles % for drivers that mark parameters with it, and this is sent with none.
    return sql.replace("%%", "%") if quote("%").count("%") == 2 else sql


def _result(connection: sa.Connection, sql: str, spill: Spill) -> tuple[list[str], Rows]:
    # Streaming also makes PostgreSQL take the text as a cursor's query, which cannot be several statements.
    options = {"no_parameters": True, "stream_results": True}
    with connection.exec_driver_sql(sql, execution_options=options) as result, _dropped_on_failure(result):
        headings, heights = list(result.keys()), []
        columns = [Arrivals(spill) for _ in headings]
        for batch in _batches(result, len(headings), spill):
            heights.append(len(batch[0]))
            for column, cells in zip(columns, batch, strict=True):
                column.add(cells)
    typed = {str(place): column.typed() for place, column in enumerate(columns)}
    pieces = [
        Piece.after(earlier, height, fetching({name: parts.loaders[index] for name, (_, parts) in typed.items()}))
        for index, (earlier, height) in enumerate(zip(accumulate(heights, initial=0), heights, strict=False))
    ]
    return headings, Rows({name: dtype for name, (dtype, _) in typed.items()}, pieces, spill)


@contextmanager
def _dropped_on_failure(result: sa.CursorResult[Any]) -> Iterator[None]:
    """Hang up on MySQL after Ctrl-C or a full disk. Its driver would first wait for every row still to come."""
    stream = getattr(result.cursor, "_result", None) if result.dialect.name == "mysql" else None
    try:
        yield
    except BaseException:
        if stream:
            stream.unbuffered_active = False  # PyMySQL has no public way to give a result up.
            result.connection.invalidate()
        raise


def _batches(result: sa.CursorResult[Any], width: int, spill: Spill) -> Iterator[list[list[Any]]]:
    """Yield batches of rows as columns. With no rows, there is one empty batch."""
    columns: list[list[Any]] = [[] for _ in range(width)]
    for rows in result.partitions(1 + spill.cells_at_once // _FETCHES_PER_BATCH // max(1, width)):
        if len(columns[0]) * width >= spill.cells_at_once:
            yield columns
            columns = [[] for _ in range(width)]
            spill.progress(0.0)
        for column, cells in zip(columns, zip(*rows, strict=True), strict=True):
            column.extend(cells)
    yield columns
