"""Reading a table or a query's result, and changing nothing."""

import re
from typing import Any

import polars as pl
import sqlalchemy as sa

from noron.errors import DatabaseError
from noron.files import PathLike
from noron.tables.databases import lineage
from noron.tables.databases.connecting import transact
from noron.tables.databases.names import Place, all_names, find_table
from noron.tables.databases.values import to_series
from noron.tables.origin import Origin
from noron.tables.spelling import QUOTED_NAME
from noron.urls import Address, address_of

_ROWS_AT_ONCE = 10_000
_COMMENT = r"--[^\r\n]*|/\*(?!M?!)(?:(?!/\*).)*?\*/"
_READS = rf"(?:[\s(;\ufeff]|{_COMMENT})*+(?:SELECT|WITH|VALUES|TABLE)\b"
# SQL Server has no read-only transaction, and needs no semicolon between statements. All of these are reserved words.
_TSQL_ACTIONS = (
    "ALTER|BACKUP|BEGIN|COMMIT|CREATE|DBCC|DELETE|DENY|DROP|EXEC|EXECUTE|GRANT|INSERT|INTO|KILL|MERGE|OPENDATASOURCE|"
    "OPENQUERY|OPENROWSET|RECONFIGURE|RESTORE|REVOKE|ROLLBACK|SET|SHUTDOWN|TRUNCATE|UPDATE|UPDATETEXT|USE|WRITETEXT"
)


def fetch(source: PathLike, *, table: str | None = None, query: str | None = None) -> tuple[list[pl.Series], Origin]:
    """Return the columns of a table or of a query's result, and where they came from."""
    address = address_of(source)
    if query is not None:
        if table is not None:
            raise DatabaseError("Give --table or --query (in Python, table= or query=), not both.")
        check_query(query, address)

    def read(connection: sa.Connection) -> tuple[list[pl.Series], Origin]:
        if query is None:
            place = find_table(sa.inspect(connection), address, table)
            sql, what = _select_all(connection, place), f"table {str(place)!r}"
        else:
            sql, what = query, "the query's result"
        columns = _columns(connection, sql)
        tables = lineage.tables_read(connection, sql)
        return columns, Origin(f"{what} from {address}", lineage.identity(connection, address), frozenset(tables))

    return transact(address, read)


def table_names(source: PathLike) -> list[str]:
    """List the tables and views that ``fetch`` can be asked for."""
    return transact(address_of(source), lambda connection: all_names(sa.inspect(connection)))


def check_query(query: str, address: Address) -> None:
    """Refuse what a read-only transaction would let through. Writes and second statements it stops by itself."""
    flags = re.IGNORECASE | re.DOTALL
    acts = None
    if address.system == "MySQL":
        acts = re.search(r"\bINTO\b.*\b(?:OUTFILE|DUMPFILE)\b|/\*M?!", query, flags)
    elif address.system == "SQL Server":
        bare = re.sub(rf"'[^']*'|{QUOTED_NAME}|{_COMMENT}", " ", query, flags=flags)
        acts = re.search(rf"(?:\b|\b\d\w*?)(?:{_TSQL_ACTIONS})\b|/\*|\S\s*;\s*\S", bare, flags)
    if acts or not re.match(_READS, query, flags):
        raise DatabaseError("A query must be one SELECT statement that only reads. This one was not run.")


def _select_all(connection: sa.Connection, place: Place) -> str:
    """A server gives rows in any order unless asked, and a model depends on their order."""
    quote = connection.dialect.identifier_preparer.quote_identifier
    sql = "SELECT * FROM " + ".".join(quote(part) for part in place if part)
    if connection.dialect.name != "sqlite":
        key = sa.inspect(connection).get_pk_constraint(place.name, place.schema)["constrained_columns"]
        sql += f" ORDER BY {', '.join(map(quote, key))}" * bool(key)
    # Quoting doubles % for drivers that mark parameters with it, and this is sent with none.
    return sql.replace("%%", "%") if quote("%").count("%") == 2 else sql


def _columns(connection: sa.Connection, sql: str) -> list[pl.Series]:
    # Streaming also makes PostgreSQL take the text as a cursor's query, which cannot be several statements.
    options = {"no_parameters": True, "stream_results": True}
    with connection.exec_driver_sql(sql, execution_options=options) as result:
        names = list(result.keys())
        columns: list[list[Any]] = [[] for _ in names]
        for rows in result.partitions(_ROWS_AT_ONCE):
            for column, cells in zip(columns, zip(*rows, strict=True), strict=True):
                column.extend(cells)
    return [to_series(cells).alias(name) for name, cells in zip(names, columns, strict=True)]
