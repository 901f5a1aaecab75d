"""Writing rows as a table, wholly or not at all."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl
import sqlalchemy as sa

from noron.errors import DatabaseError
from noron.files import PathLike, check_output, expanded
from noron.messages import Message
from noron.tables.chunks.rows import Rows
from noron.tables.io.databases import lineage
from noron.tables.io.databases.connecting import transact
from noron.tables.io.databases.names import QualifiedName, names_in, place_of
from noron.tables.io.databases.values import fits_64_bits, storable
from noron.tables.io.origin import DatabaseOrigin
from noron.tables.io.sql_names import NAME_LIMITS
from noron.urls import Address, address_of, check_not_a_url

_CELLS_AT_ONCE = 100_000


def check_target(destination: PathLike, into: str | None, *, force: bool) -> None:
    """Refuse a database that cannot be reached, or a table that is in the way, before any work is done."""
    address, name = address_of(destination), _given(into)
    if not _new_file(address):
        transact(address, lambda connection: _target(connection, address, name, force, []))


def store(
    rows: Rows, destination: PathLike, into: str | None, *, force: bool, origins: Sequence[DatabaseOrigin]
) -> list[Message]:
    """Write rows as the table ``into``, which is never one that the ``origins`` read. Return notices for the user."""
    address, name = address_of(destination), _given(into)
    names, notices = NAME_LIMITS[address.system].columns(rows.names, address.system)

    def write(connection: sa.Connection) -> None:
        place, exists = _target(connection, address, name, force, origins)
        if address.system == "MySQL":
            return _swap_in(connection, rows, names, place, exists)
        if exists:
            _table(place).drop(connection)
        return _create(connection, rows, names, place)

    new_file = _new_file(address)
    try:
        transact(address, write, writes=True)
    finally:
        if new_file and new_file.exists() and not new_file.stat().st_size:
            new_file.unlink()
    return [Message("databases.made-file", path=address.database), *notices] if new_file else notices


def _given(into: str | None) -> str:
    if not into or into.isspace():
        raise DatabaseError("databases.no-destination")
    check_not_a_url(into, Message("databases.into-option"))
    return into


def _new_file(address: Address) -> Path | None:
    """Return the SQLite file that writing would make, if any."""
    if address.system != "SQLite":
        return None
    check_output(address.database, force=True)
    return None if (path := expanded(address.database)).exists() else path


def _target(
    connection: sa.Connection, address: Address, into: str, force: bool, origins: Sequence[DatabaseOrigin]
) -> tuple[QualifiedName, bool]:
    """Return where to write and whether a table is there, if it may be replaced."""
    catalogue = sa.inspect(connection)
    place = place_of(catalogue, into)
    if (allowed := NAME_LIMITS[address.system].fitted(place.name)) != place.name:
        raise DatabaseError("databases.bad-name", system=address.system, name=place.name, allowed=allowed)
    names = names_in(catalogue, place.schema)
    if address.system == "SQLite":  # It ignores the case of ASCII letters, and of no others.
        same = (name for name in names if name.encode().lower() == place.name.encode().lower())
        place = QualifiedName(place.schema, next(same, place.name))
    if place.name not in names:
        return place, False
    table = Message("databases.table-in", name=str(place), database=address.title)
    read_from = [origin.database for origin in origins if lineage.table_key(connection, place) in origin.tables]
    if read_from and lineage.identity(connection, address) in read_from:
        raise DatabaseError("databases.own-input", table=table)
    if place.name not in catalogue.get_table_names(place.schema):
        raise DatabaseError("databases.view", table=table)
    if not force:
        raise DatabaseError("databases.exists", table=table)
    return place, True


def _table(place: QualifiedName, *columns: sa.Column[object]) -> sa.Table:
    schema = place.schema and sa.quoted_name(place.schema, quote=True)
    return sa.Table(
        place.name, sa.MetaData(), *columns, schema=schema, quote=True, mysql_charset="utf8mb4", mysql_engine="InnoDB"
    )


def _create(connection: sa.Connection, rows: Rows, names: list[str], place: QualifiedName) -> None:
    # Values are bound under plain keys, whatever the columns are called.
    keys = [f"c{index}" for index in range(len(rows.names))]
    fits = {name: fits_64_bits(dtype, rows.column(name)) for name, dtype in rows.schema.items()}
    kinds = [storable(pl.Series(name, dtype=dtype), fits=fits[name])[1] for name, dtype in rows.schema.items()]
    columns = zip(names, kinds, keys, strict=True)
    table = _table(place, *(sa.Column(name, kind, key=key, quote=True) for name, kind, key in columns))
    table.create(connection)
    for frame in rows.frames():
        keyed = pl.DataFrame(
            {key: storable(cells, fits=fits[cells.name])[0] for key, cells in zip(keys, frame, strict=True)}
        )
        for some in keyed.iter_slices(_CELLS_AT_ONCE // max(1, frame.width) + 1):
            connection.execute(table.insert(), some.to_dicts())


def _swap_in(connection: sa.Connection, rows: Rows, names: list[str], place: QualifiedName, exists: bool) -> None:
    """MySQL commits at each CREATE and DROP, so fill a draft and put it in place with one RENAME, which is atomic."""
    draft, old = (QualifiedName(place.schema, f"noron_{role}_{secrets.token_hex(6)}") for role in ("draft", "old"))
    spelled = connection.dialect.identifier_preparer.format_table

    def rename(*moves: tuple[QualifiedName, QualifiedName]) -> None:
        pairs = (f"{spelled(_table(before))} TO {spelled(_table(after))}" for before, after in moves)
        connection.exec_driver_sql(f"RENAME TABLE {', '.join(pairs)}")

    try:
        _create(connection, rows, names, draft)
        connection.commit()
        rename(*[(place, old)] * exists, (draft, place))
        if exists:
            try:
                _table(old).drop(connection)
            except sa.exc.DBAPIError:  # Another table's foreign key needs it.
                rename((place, draft), (old, place))
                raise
    finally:
        with suppress(sa.exc.SQLAlchemyError):
            connection.rollback()
            _table(draft).drop(connection, checkfirst=True)
