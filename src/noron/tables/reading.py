"""The one way in for every table."""

import gzip
import io
import os
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import compress
from typing import TypeAlias, TypedDict, get_args

import polars as pl

from noron.errors import DatabaseError, FileError, NoronError
from noron.files import PathLike, expanded, reading
from noron.tables import delimited, workbooks
from noron.tables.column import Kind
from noron.tables.conventions import Conventions
from noron.tables.dates import DateOrder
from noron.tables.frames import PandasFrame, pandas_categories, pandas_columns, read_parquet
from noron.tables.grid import Dialect, Originals, check_width
from noron.tables.header import unique_names
from noron.tables.layout import Layout, find_layout
from noron.tables.origin import is_database
from noron.tables.sheets import find_table
from noron.tables.spelling import name_key
from noron.tables.table import Table

Source: TypeAlias = PathLike | pl.DataFrame | pl.LazyFrame | PandasFrame | Table

_ALWAYS_UNPACKED = 2**28
_MOST_PACKING = 200


class ReadOptions(TypedDict, total=False):
    """The options of ``read_table`` that a user may give to anything that reads a table."""

    table: str | None
    query: str | None
    encoding: str | None
    separator: str | None
    decimal: str | None
    sheet: str | int | None
    header_row: int | None
    date_order: DateOrder | None
    kinds: Mapping[str, Kind] | None


def read_table(
    source: Source,
    *,
    table: str | None = None,
    query: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
    header_row: int | None = None,
    date_order: DateOrder | None = None,
    kinds: Mapping[str, Kind] | None = None,
    expected: Iterable[str] = (),
) -> Table:
    """Read a table as people keep it. Each option overrules what would be found from the file.

    Parameters
    ----------
    source
        The path of a CSV, TSV, xlsx, xls, ods or Parquet file, which may be gzipped; a Polars or pandas frame;
        or a ``Table``, which is returned as it is. Or a database, as a URL or the path of a SQLite file.
    table, query
        What to read from a database: a table or view, or the result of one SELECT statement, which is run read-only.
    encoding, separator
        How a text file was saved, such as ``"cp1250"`` and ``";"`` or ``"tab"``.
    decimal : "." or ","
        The decimal mark, for cells such as ``1.234``.
    sheet
        The sheet of a workbook: its name, or its number counted from 1.
    header_row
        The row of a text file or sheet that holds the column names, counted from 1; or 0 if none does.
    date_order : "dmy" or "mdy"
        Whether the day or the month comes first, for cells such as ``03/04/2025``.
    kinds
        Column names, each with the kind to read it as.
    expected
        Column names that the caller knows of. They help to find the sheet, the header and the separator.
    """
    if isinstance(source, Table):
        return source
    if decimal not in (None, ".", ","):
        raise NoronError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    if date_order not in (None, *get_args(DateOrder)):
        raise NoronError(f"The date order must be 'dmy' (day first) or 'mdy' (month first), not {date_order!r}.")
    if header_row is not None and header_row < 0:
        raise NoronError(f"The header row counts from 1, with 0 for no header, so it cannot be {header_row}.")

    path = saved = origin = None
    if isinstance(source, str | os.PathLike) and is_database(source):
        from noron.tables.databases import fetch

        columns, origin = fetch(source, table=table, query=query)
        layout = _from_columns(columns)
        layout.notes.insert(0, f"Read {origin.description}.")
    elif isinstance(source, str | os.PathLike):
        path = expanded(source)
        with reading(path) as file:
            data = file.read()
        try:
            layout, saved = _read_file(data, encoding, separator, sheet, header_row, {*map(name_key, expected)})
        except FileError as error:
            raise FileError(f"Cannot read {os.fspath(source)!r}. {error}") from error
    elif isinstance(source, pl.DataFrame | pl.LazyFrame):
        layout = _from_columns(source.lazy().collect().get_columns())
    elif isinstance(source, PandasFrame):
        layout = _from_columns(pandas_columns(source))
        categories = compress(layout.cells.columns, pandas_categories(source))
        kinds = {**dict.fromkeys(categories, "category"), **(kinds or {})}
    else:
        raise NoronError(f"A table must be a path or a Polars or pandas frame, not {type(source).__name__}.")

    if not origin and (table, query) != (None, None):
        raise NoronError("--table and --query (in Python, table= and query=) are for a database, and this is not one.")
    if not layout.cells.height:
        if origin:
            raise DatabaseError(f"There are no rows in {origin.description}.")
        raise FileError(f"{repr(os.fspath(path)) if path else 'The table'} has no rows of data.")
    dialect = saved if isinstance(saved, Dialect) else None
    originals = saved if isinstance(saved, Originals) else Originals({}, {})
    between = dialect.separator if dialect else None
    conventions = Conventions(layout.cells, layout.row_numbers, between, decimal, date_order, layout.notes, originals)
    return Table(conventions, path=path, dialect=dialect, origin=origin, kinds=kinds or {})


def table_of(columns: Iterable[pl.Series], *, decimal: str | None = None, date_order: DateOrder | None = None) -> Table:
    """Return a query's result as a table. Unlike one that is read, it may have no rows."""
    layout = _from_columns(list(columns))
    conventions = Conventions(layout.cells, layout.row_numbers, None, decimal, date_order, layout.notes)
    return Table(conventions, path=None, dialect=None, origin=None, kinds={})


def _read_file(
    data: bytes,
    encoding: str | None,
    separator: str | None,
    sheet: str | int | None,
    header_row: int | None,
    expected: set[str],
) -> tuple[Layout, Dialect | Originals | None]:
    """Read a file by what it holds, whatever its name says."""
    if data.startswith(b"\x1f\x8b"):
        data = _unpacked(data)
    if data.startswith(b"PAR1") and (b"\0" in data or data.endswith(b"PAR1")):
        return _from_columns(read_parquet(data).get_columns()), None
    if data.startswith(workbooks.SIGNATURES):
        cells, note = workbooks.read_sheet(data, sheet, expected)
        layout, originals = find_table(cells, header_row=header_row, expected=expected)
        layout.notes.insert(0, note)
        return layout, originals
    grid, dialect = delimited.read_grid(data, encoding=encoding, separator=separator, expected=expected)
    layout = find_layout(grid, header_row=header_row, expected=expected)
    layout.notes.insert(0, delimited.describe(dialect))
    return layout, dialect


def _unpacked(data: bytes) -> bytes:
    limit = max(_ALWAYS_UNPACKED, _MOST_PACKING * len(data))
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as file:
            while block := file.read(2**20):
                if unpacked.tell() + unpacked.write(block) > limit:
                    raise FileError(
                        f"It unpacks to over {_MOST_PACKING} times its size. Unpack it first if you trust it."
                    )
    except (EOFError, OSError, zlib.error) as error:
        raise FileError("It is a gzip file that is cut short or damaged. Copy it again.") from error
    return unpacked.getvalue()


def _from_columns(columns: list[pl.Series]) -> Layout:
    check_width(len(columns))
    notes: list[str] = []
    names = unique_names((column.name for column in columns), notes)
    cells = pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])
    return replace(Layout.of(cells), notes=notes)
