"""A source's cells as a structure's cases: converting, checking and holding out."""

import zlib
from collections.abc import Mapping

import numpy as np
import polars as pl

from noron.dmx.catalogue import DataType, Structure, title
from noron.dmx.context import Cases
from noron.dmx.syntax import key_of
from noron.errors import ColumnError, NoronError, counted
from noron.tables import ColumnStyle, Table
from noron.tables.frames import is_simple
from noron.tables.numbers import read_integers

DTYPES: dict[DataType, tuple[type[pl.DataType], ...]] = {
    "LONG": (pl.Int64,),
    "DOUBLE": (pl.Float64,),
    "TEXT": (pl.String,),
    "BOOLEAN": (pl.Boolean,),
    "DATE": (pl.Date, pl.Datetime),
}
_WANTED = {"LONG": "a whole number", "DOUBLE": "a number", "BOOLEAN": "true or false", "DATE": "a date"}
_EXACT = 2**53
_MILLISECONDS_A_DAY = 86_400_000


class UnfitCellError(ColumnError):
    def __init__(self, name: str, cell: object, row: int, type: DataType) -> None:
        self.wanted = _WANTED[type]
        super().__init__(f"the source's column {name!r} has {cell!r} in row {row:,}, which is not {self.wanted}")


def seed_of(name: str) -> int:
    return zlib.crc32(key_of(name).encode())


def no_rows(structure: Structure) -> pl.DataFrame:
    return pl.DataFrame(schema={column.name: DTYPES[column.type][0] for column in structure.columns})


def cases_from(table: Table, places: Mapping[str, int], structure: Structure) -> Cases:
    """Make cases of a source. ``places`` says where in it each column is; one that it lacks is NULL."""
    if not table.height:
        raise NoronError("The source has no rows, so there is nothing to insert.")
    rows = no_rows(structure).clear(table.height)
    for name, place in places.items():
        column = structure.column(name)
        try:
            cells = typed(table, table.names[place], column.type)
        except UnfitCellError as error:
            advice = "Correct that cell, change the type, or check the order: columns are bound by position."
            raise ColumnError(f"{name!r} is {column.type}, but {error}. {advice}") from None
        if cells.has_nulls() and (column.not_null or column.content == "KEY"):
            rule, row = "a KEY" if column.content == "KEY" else "NOT NULL", cells.is_null().arg_true()[0] + 1
            raise ColumnError(f"{name!r} is {rule}, but it is NULL in row {row:,} of the source. Fill in that cell.")
        rows = rows.with_columns(cells.alias(name))
    keys = pl.DataFrame([rows[column.name].alias(str(place)) for place, column in enumerate(structure.keys)])
    if len(repeats := keys.is_duplicated().arg_true()):
        key, names = ", ".join(map(repr, keys.row(repeats[0]))), ", ".join(repr(key.name) for key in structure.keys)
        raise ColumnError(
            f"The key {names} must tell the cases apart, but {key}, in row {repeats[0] + 1:,} of the source, comes "
            "again later. Remove the repeats, or make more columns KEY."
        )
    return Cases(rows, _held_out(keys, structure))


def typed(table: Table, name: str, type: DataType) -> pl.Series:
    """Return a column as a DMX type, or fail at the first cell that would lose something."""
    cells = table.cells[name]
    if not is_simple(cells.dtype):
        raise ColumnError(f"The source's column {name!r} holds {cells.dtype}, not single values. SKIP it.")
    if not cells.count():
        return pl.Series(dtype=DTYPES[type][0]).clear(len(cells))
    if type == "TEXT":
        return (whole_if_possible(cells.fill_nan(None)) if cells.dtype.is_float() else cells).cast(pl.String)
    if type == "LONG" and (integers := read_integers(cells.cast(pl.String))) is not None:
        return integers  # A key may have more digits than a float holds.
    column = table.column(name, ColumnStyle("date" if type == "DATE" else "number"))
    values, unfit = column.values, column.unreadable.is_not_null()
    if type == "LONG":
        unfit |= (values != values.floor()) | (values.abs() > _EXACT)
    elif type == "BOOLEAN":
        unfit |= ~values.is_in([0.0, 1.0, -1.0])  # Access keeps true as -1.
    if len(rows := unfit.arg_true()):
        raise UnfitCellError(name, cells[rows[0]], table.row_numbers[rows[0]], type)
    return as_moments(values) if type == "DATE" else values.cast(DTYPES[type][0])


def as_moments(days: pl.Series) -> pl.Series:
    moments = (days * _MILLISECONDS_A_DAY).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    return moments.dt.date() if (days == days.floor()).all() else moments.cast(pl.Datetime("us"))


def whole_if_possible(numbers: pl.Series) -> pl.Series:
    return numbers.cast(pl.Int64) if ((numbers == numbers.floor()) & (numbers.abs() <= _EXACT)).all() else numbers


def _held_out(keys: pl.DataFrame, structure: Structure) -> pl.Series:
    """Draw the test cases by their keys, so that the order in which a database gives its rows does not matter."""
    percent, total = structure.holdout_percent, keys.height
    limits = [structure.holdout_cases, None if percent is None else round(total * percent / 100)]
    count = min((limit for limit in limits if limit is not None), default=0)
    if count >= total:
        raise NoronError(
            f"The HOLDOUT of the {title(structure)} takes all of its {counted(total, 'case')}, and leaves none to "
            "train on. Hold out fewer, or insert more."
        )
    by_key = keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy()
    random = np.random.default_rng(structure.holdout_seed % 2**64 or seed_of(structure.name))
    is_test = np.zeros(total, bool)
    is_test[by_key[random.permutation(total)[:count]]] = True
    return pl.Series(is_test)
