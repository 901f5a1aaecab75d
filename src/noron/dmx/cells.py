"""A source's cells as DMX's types."""

import re
from collections.abc import Iterable

import polars as pl

from noron.dmx.catalogue import DataType
from noron.errors import ColumnError
from noron.messages import Message
from noron.tables import ColumnStyle, Table
from noron.tables.inference.dates import DateOrder, moments_of, read_dates
from noron.tables.inference.numbers import EXACT_WHOLE, read_integers, whole_if_possible
from noron.tables.io.frames import is_simple

DTYPES: dict[DataType, tuple[type[pl.DataType], ...]] = {
    "LONG": (pl.Int64,),
    "DOUBLE": (pl.Float64,),
    "TEXT": (pl.String,),
    "BOOLEAN": (pl.Boolean,),
    "DATE": (pl.Date, pl.Datetime),
}
_DAY_FIRST = re.compile(r" *(?:1[3-9]|[23][0-9])[-/.][0-9]{1,2}[-/.]")


class UnfitCellError(ColumnError):
    def __init__(self, name: str, cell: object, row: int, type: DataType) -> None:
        self.wanted = Message(f"dmx.type.{type.lower()}")
        super().__init__("dmx.unfit-cell", name=name, cell=cell, row=row, wanted=self.wanted)


def typed(table: Table, name: str, type: DataType) -> pl.Series:
    """Return a column as a DMX type, or fail at the first cell that would lose something."""
    cells = table.cells[name]
    if not is_simple(cells.dtype):
        raise ColumnError("dmx.nested-column", name=name, dtype=cells.dtype)
    if not cells.count():
        return pl.Series(dtype=DTYPES[type][0]).clear(len(cells))
    if type == "TEXT":
        return (whole_if_possible(cells.fill_nan(None)) if cells.dtype.is_float() else cells).cast(pl.String)
    if type == "LONG" and (integers := read_integers(cells.cast(pl.String))) is not None:
        return integers  # A key may have more digits than a float holds.
    column = table.column(name, ColumnStyle("date" if type == "DATE" else "number"))
    values, unfit = column.values, column.unreadable.is_not_null()
    if type == "LONG":
        unfit |= (values != values.floor()) | (values.abs() > EXACT_WHOLE)
    elif type == "BOOLEAN":
        unfit |= ~values.is_in([0.0, 1.0, -1.0])  # Access keeps true as -1.
    if len(rows := unfit.arg_true()):
        raise UnfitCellError(name, cells[rows[0]], table.row_numbers[rows[0]], type)
    return as_moments(values) if type == "DATE" else values.cast(DTYPES[type][0])


def as_moments(days: pl.Series) -> pl.Series:
    """Return days since 1970 as dates, or as moments if any has a time of day."""
    moments = moments_of(days)
    return moments.dt.date() if (days == days.floor()).all() else moments.cast(pl.Datetime("us"))


def written_order(constants: Iterable[object]) -> DateOrder:
    """Dates that are written in a statement have the month first, as in SQL Server, unless one of them cannot."""
    return "dmy" if any(isinstance(each, str) and _DAY_FIRST.match(each) for each in constants) else "mdy"


def read_date_constant(text: pl.Series) -> pl.Series:
    """Read a date that is written in a statement, as days since 1970."""
    return read_dates(text, written_order(text))
