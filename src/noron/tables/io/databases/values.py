"""A driver's values to Polars columns, and Polars types to SQL's."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects import mssql, mysql

from noron.errors import DatabaseError
from noron.tables.chunks.parts import Parts
from noron.tables.chunks.spill import Spill
from noron.tables.inference.numbers import mark_shown

_NUMBERS = {int, float, Decimal}
_NATIVE = {str, int, float, bool, bytes, date, datetime, time, timedelta}


class Arrivals:
    """A column that comes in batches. It is typed by all its cells, since in SQLite each has a type of its own."""

    def __init__(self, spill: Spill) -> None:
        self._spill = spill
        self._types: set[type] = set()
        self._dtypes: list[pl.DataType | None] = []
        self._batches: list[Callable[[], Any]] = []

    def add(self, cells: list[Any]) -> None:
        types = set(map(type, cells)) - {type(None)}
        self._types |= types
        series = _native(cells, types)
        self._dtypes += [None if series is None else series.dtype] * bool(types)
        self._batches.append(self._spill.keep(cells if series is None else series))

    def typed(self) -> tuple[pl.DataType, Parts]:
        """What fits no type is text."""
        if len(self._types) <= 1 and None not in self._dtypes:
            native = next(filter(None, self._dtypes), pl.String())
            return native, Parts(self._batches).map(lambda part: part.cast(native))
        if dtype := _exact_type(self._types - {str}, self._cells):
            convert: Callable[[Any], Any] = partial(_number, int if dtype == pl.Int64 else float)
        else:
            words = Parts([partial(_words, load) for load in self._batches])
            dtype, convert = pl.String(), partial(_text, mark=mark_shown(words) or ".")
        parts = (
            pl.Series([None if cell is None else convert(cell) for cell in load()], dtype=dtype)
            for load in self._batches
        )
        return dtype, Parts([*map(self._spill.keep, parts)])

    def _cells(self) -> Iterator[Any]:
        """Importing a CSV file into SQLite leaves empty text among numbers, which says no more than a null."""
        return (cell for load in self._batches for cell in load() if cell is not None and cell != "")


def _native(cells: list[Any], types: set[type]) -> pl.Series | None:
    if len(types) > 1 or not types <= _NATIVE:
        return None
    if types != {int}:
        return pl.Series(cells)
    whole = pl.Series(cells, dtype=pl.Int64, strict=False)
    return whole if not whole.has_nulls() or whole.null_count() == cells.count(None) else None


def _exact_type(types: set[type], cells: Callable[[], Iterator[Any]]) -> pl.DataType | None:
    """Return the type for numbers, as integers or floats, unless that would lose digits or some are words."""
    if not types <= _NUMBERS or str in map(type, cells()):
        return None
    if types == {int} or (float not in types and all(Decimal(cell).as_tuple().exponent == 0 for cell in cells())):
        return pl.Int64() if all(-(2**63) <= cell < 2**63 for cell in cells()) else None
    is_exact = all(type(cell) is float or cell != cell or Decimal(repr(float(cell))) == cell for cell in cells())
    return pl.Float64() if is_exact else None


def _number(kind: Callable[[Any], float], cell: Any) -> float | None:
    return None if cell == "" else kind(cell)


def _words(load: Callable[[], Iterable[Any]]) -> pl.Series:
    return pl.Series([cell for cell in load() if isinstance(cell, str)], dtype=pl.String)


def _text(cell: Any, mark: str) -> str:
    if isinstance(cell, float | Decimal):  # A fourth decimal keeps 1.234 from being taken for thousands.
        return re.sub(r"(\.\d{3})$", r"\g<1>0", str(cell)).replace(".", mark)
    if isinstance(cell, dict | list):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return cell.hex() if isinstance(cell, bytes) else str(cell)


def fits_64_bits(dtype: pl.DataType, column: Parts) -> bool:
    """Say whether a column of integers has none that is too large for SQL's."""
    is_wide = dtype in (pl.UInt64, pl.Int128, pl.UInt128)
    return not is_wide or all(part.cast(pl.Int64, strict=False).count() == part.count() for part in column)


def storable(column: pl.Series, *, fits: bool) -> tuple[pl.Series, sa.types.TypeEngine[Any]]:
    """Return a column in a form that every database takes, and a SQL type that loses none of it.

    Integers become text unless the whole column ``fits`` in 64 bits.
    """
    dtype = column.dtype
    if dtype == pl.Duration:
        return column.dt.total_seconds(fractional=True), sa.Double()
    if dtype.is_float():
        return column.cast(pl.Float64).fill_nan(None), sa.Double()
    if dtype.is_integer() and fits:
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
        raise DatabaseError("databases.unfit-column", name=column.name, dtype=dtype)
    return column.cast(pl.String), sa.Text().with_variant(mysql.LONGTEXT(), "mysql").with_variant(sa.Unicode(), "mssql")
