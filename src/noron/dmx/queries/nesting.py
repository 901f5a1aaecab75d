"""Columns with a table in each cell, and the one long table that holds all those tables' rows."""

import numpy as np
import polars as pl

from noron.dmx.queries.operators import kind_of
from noron.tables.layout import unique_names


def frame_of(columns: list[pl.Series]) -> pl.DataFrame:
    """Put columns side by side. A name that is already taken gets a number, as in ``Expression_2``."""
    names = unique_names((column.name for column in columns), [])
    return pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])


def unnest(tables: pl.Series) -> tuple[pl.DataFrame, pl.Series]:
    """Return the rows of all the tables, and for each row the place of the table that owns it."""
    sizes = tables.list.len().fill_null(0)
    owners = pl.Series(np.repeat(np.arange(len(tables), dtype=np.uint32), sizes.to_numpy()))
    return tables.explode(empty_as_null=False, keep_nulls=False).struct.unnest(), owners


def nest(rows: pl.DataFrame, owners: pl.Series, count: int) -> pl.Series:
    """Undo ``unnest``, giving ``count`` tables. The ``owners`` must be in order."""
    owned = pl.DataFrame({"owner": owners.set_sorted(), "row": rows.to_struct()})
    filled, tables = owned.group_by("owner", maintain_order=True).agg("row")
    if len(tables) == count:
        return tables
    places = pl.repeat(len(tables), count, eager=True).scatter(filled, np.arange(len(tables)))
    return tables.append(pl.Series([[]], dtype=tables.dtype)).gather(places)


def flatten(columns: list[pl.Series]) -> list[pl.Series]:
    """Give a row for each row of a table, or one of NULLs if it is empty. A row's several tables follow each other."""
    tables = {place: column for place, column in enumerate(columns) if kind_of(column.dtype) == "table"}
    if not tables:
        return columns
    sizes = np.column_stack([table.list.len().fill_null(0).clip(1).to_numpy() for table in tables.values()])
    owners = pl.Series(np.repeat(np.arange(len(sizes)), sizes.sum(axis=1, dtype=int)))
    turns = pl.Series(np.repeat(np.tile(list(tables), len(sizes)), sizes.ravel()))
    flat = []
    for place, column in enumerate(columns):
        if place not in tables:
            flat.append(column.gather(owners))
            continue
        rows = column.explode(empty_as_null=True, keep_nulls=True).struct.unnest()
        if len(tables) > 1:
            rows = rows[((turns == place).cum_sum().cast(pl.Int64) - 1).set(turns != place, None)]
        flat += [inner.alias(f"{column.name}.{inner.name}") for inner in rows]
    return flatten(flat)
