"""A driver's values to Polars columns, and Polars types to SQL's."""

import json
import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects import mssql, mysql

from noron.errors import DatabaseError
from noron.tables.numbers import mark_shown

_NUMBERS = {int, float, Decimal}
_NATIVE = {str, float, bool, bytes, date, datetime, time, timedelta}


def to_series(cells: list[Any]) -> pl.Series:
    """Type a column by all its cells, since in SQLite each may have a type of its own. What fits no type is text."""
    types = set(map(type, cells)) - {type(None)}
    if len(types) == 1 and types <= _NATIVE:
        return pl.Series(cells)
    words = pl.Series([cell for cell in cells if isinstance(cell, str)], dtype=pl.String)
    # Importing a CSV file into SQLite leaves empty text among numbers.
    if types and types - {str} <= _NUMBERS and (words == "").all():
        numbers = _exactly([None if cell == "" else cell for cell in cells], types - {str})
        if numbers is not None:
            return numbers
    mark = mark_shown(words) or "."
    return pl.Series([None if cell is None else _text(cell, mark) for cell in cells], dtype=pl.String)


def _exactly(cells: list[Any], types: set[type]) -> pl.Series | None:
    """Return numbers as integers or floats, unless that would lose digits."""
    given = [cell for cell in cells if cell is not None]
    if types == {int} or (float not in types and all(Decimal(cell).as_tuple().exponent == 0 for cell in given)):
        if min(given) >= -(2**63) and max(given) < 2**63:
            return pl.Series([None if cell is None else int(cell) for cell in cells], dtype=pl.Int64)
    elif all(type(cell) is float or cell != cell or Decimal(repr(float(cell))) == cell for cell in given):
        return pl.Series([None if cell is None else float(cell) for cell in cells], dtype=pl.Float64)
    return None


def _text(cell: Any, mark: str) -> str:
    if isinstance(cell, float | Decimal):  # A fourth decimal keeps 1.234 from being taken for thousands.
        return re.sub(r"(\.\d{3})$", r"\g<1>0", str(cell)).replace(".", mark)
    if isinstance(cell, dict | list):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return cell.hex() if isinstance(cell, bytes) else str(cell)


def storable(column: pl.Series) -> tuple[pl.Series, sa.types.TypeEngine[Any]]:
    """Return a column in a form that every database takes, and a SQL type that loses none of it."""
    dtype = column.dtype
    if dtype == pl.Duration:
        return column.dt.total_seconds(fractional=True), sa.Double()
    if dtype.is_float():
        return column.cast(pl.Float64).fill_nan(None), sa.Double()
    if dtype.is_integer() and column.cast(pl.Int64, strict=False).count() == column.count():
        return column, sa.BigInteger()
    if isinstance(dtype, pl.Decimal):
        return column, sa.Numeric(dtype.precision, dtype.scale)
    if isinstance(dtype, pl.Datetime):
        moment = sa.DateTime(timezone=bool(dtype.time_zone)).with_variant(mysql.DATETIME(fsp=6), "mysql")
        in_utc = column.dt.convert_time_zone("UTC") if dtype.time_zone else column
        return in_utc, moment.with_variant(mssql.DATETIME2(), "mssql")  # type: ignore[no-untyped-call]
    if dtype == pl.Time:
        return column, sa.Time().with_variant(mysql.TIME(fsp=6), "mysql")
    if dtype == pl.Date:
        return column, sa.Date()
    if dtype == pl.Boolean:
        return column, sa.Boolean()
    if dtype == pl.Binary:
        return column, sa.LargeBinary().with_variant(mysql.LONGBLOB(), "mysql")
    if dtype.is_nested() or dtype == pl.Object:
        raise DatabaseError(f"A database table cannot hold column {column.name!r}, of type {dtype}. Leave it out.")
    return column.cast(pl.String), sa.Text().with_variant(mysql.LONGTEXT(), "mysql").with_variant(sa.Unicode(), "mssql")
