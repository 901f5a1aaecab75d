"""A source's rows as a structure's cases: checking them, and holding some out."""

import zlib
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from noron.arrays import Integers
from noron.dmx.catalogue import Structure, title
from noron.dmx.cells import DTYPES, UnfitCellError, typed
from noron.dmx.syntax import key_of
from noron.errors import ColumnError, NoronError
from noron.messages import counted
from noron.models.records import NONE, find_roles
from noron.models.validation.split import drawn
from noron.tables import Table, read_table


class Cases(NamedTuple):
    """A structure's cached cases.

    ``rows`` has the structure's columns: Int64, Float64, String, Boolean, or for a DATE, Date or (if any has a time of
    day) Datetime.
    """

    rows: pl.DataFrame
    is_test: pl.Series


def seed_of(name: str) -> int:
    return zlib.crc32(key_of(name).encode())


def no_rows(structure: Structure) -> pl.DataFrame:
    return pl.DataFrame(schema={column.name: DTYPES[column.type][0] for column in structure.columns})


def cases_from(table: Table, places: Mapping[str, int], structure: Structure) -> Cases:
    """Make cases of a source. ``places`` says where in it each column is; one that it lacks is NULL."""
    if not table.height:
        raise NoronError("dmx.empty-source")
    headings, filled = table.names, []
    for name, place in places.items():
        column = structure.by_name[name]
        try:
            cells = typed(table, headings[place], column.type)
        except UnfitCellError as error:
            raise ColumnError("dmx.wrong-type", name=name, type=column.type, error=error) from None
        if cells.has_nulls() and (column.not_null or column.content == "KEY"):
            row = cells.is_null().arg_true()[0] + 1
            raise ColumnError("dmx.null-key" if column.content == "KEY" else "dmx.null-cell", name=name, row=row)
        filled.append(cells.alias(name))
    rows = no_rows(structure).clear(table.height).with_columns(filled)
    keys = pl.DataFrame([rows[column.name].alias(str(place)) for place, column in enumerate(structure.keys)])
    if len(repeats := keys.is_duplicated().arg_true()):
        key, names = ", ".join(map(repr, keys.row(repeats[0]))), ", ".join(repr(key.name) for key in structure.keys)
        raise ColumnError("dmx.repeated-key", names=names, key=key, row=repeats[0] + 1)
    return Cases(rows, _held_out(rows, keys, structure))


def people_of(rows: pl.DataFrame) -> Integers:
    """Give the cases about one person the same number. They are held out together, or the scores would flatter."""
    table = read_table(rows)
    return find_roles(table, [], time=NONE).people(table)


def _held_out(rows: pl.DataFrame, keys: pl.DataFrame, structure: Structure) -> pl.Series:
    """Draw the test cases by their keys, so that the order in which a database gives its rows does not matter."""
    percent, total = structure.holdout_percent, keys.height
    limits = [structure.holdout_cases, None if percent is None else round(total * percent / 100)]
    count = min((limit for limit in limits if limit is not None), default=0)
    if count >= total:
        raise NoronError("dmx.holdout-takes-all", title=title(structure), cases=counted(total, "case"))
    by_key = keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy()
    random = np.random.default_rng(structure.holdout_seed % 2**64 or seed_of(structure.name))
    is_test = np.zeros(total, bool)
    if count:
        is_test[by_key] = drawn(people_of(rows[by_key]), count, random)
    return pl.Series(is_test)
