"""The one way in for every table."""

import gzip
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import compress
from typing import IO, TypeAlias, TypedDict, Unpack, get_args

import polars as pl

from noron.errors import DatabaseError, FileError, NoronError
from noron.files import PathLike, expanded, reading, scratch_errors
from noron.forks import check_not_stranded
from noron.messages import Message, listed
from noron.tables.chunks.rows import Rows
from noron.tables.chunks.spill import Spill
from noron.tables.column import Kind
from noron.tables.inference.conventions import Conventions
from noron.tables.inference.dates import DateOrder
from noron.tables.inference.missing_codes import EVERY_COLUMN, MissingOption, given_codes
from noron.tables.io.csv import delimited
from noron.tables.io.excel import workbooks
from noron.tables.io.excel.sheets import find_table
from noron.tables.io.frames import PandasFrame, pandas_categories, pandas_columns
from noron.tables.io.origin import is_database
from noron.tables.io.parquet import is_parquet, parquet_rows
from noron.tables.layout import Layout, find_layout, unique_names
from noron.tables.layout.grid import CsvDialect, Originals, check_width
from noron.tables.spelling import name_key
from noron.tables.table import Table

Source: TypeAlias = PathLike | pl.DataFrame | pl.LazyFrame | PandasFrame | Table

_ALWAYS_UNPACKED = 2**28
_MOST_PACKING = 200
_BLOCK = 2**20
_LONG_PARQUET = 200_000  # Rows. With fewer, it is quicker to read all the columns at once.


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
    missing: MissingOption | None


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
    missing: MissingOption | None = None,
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
    missing
        The numbers that stand for a missing value, such as ``[-200]``, or ``"none"``. A dict gives them
        for some columns, and its key ``"*"`` for the rest.
    expected
        Column names that the caller knows of. They help to find the sheet, the header and the separator.

    Returns
    -------
    Table
        Its ``names``, each ``column`` with its kind, and ``notes`` on whatever was skipped or guessed.

    Examples
    --------
    >>> table = noron.read_table("students.csv")
    >>> table.column("Absences").kind, table.column("Shift").kind
    ('number', 'category')
    """
    with open_table(
        source,
        expected=expected,
        table=table,
        query=query,
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        sheet=sheet,
        header_row=header_row,
        date_order=date_order,
        kinds=kinds,
        missing=missing,
    ) as opened:
        return opened.in_memory()


@contextmanager
def open_table(
    source: Source,
    *,
    expected: Iterable[str] = (),
    batched: bool = False,
    progress: Callable[[float], None] | None = None,
    **options: Unpack[ReadOptions],
) -> Iterator[Table]:
    """Open the table that ``read_table`` would give, but leave a long Parquet file's columns on disk until asked for.

    If ``batched``, any long table but a workbook stays on disk, to be taken in ``batches``. ``progress`` hears what
    share of a long source has been read, or 0 if its length is unknown.
    """
    _check(options)
    check_not_stranded()
    with Spill(bounded=batched, progress=progress) as spill:
        yield source if isinstance(source, Table) else _table(source, {*map(name_key, expected)}, options, spill)


def table_of(columns: Iterable[pl.Series], *, decimal: str | None = None, date_order: DateOrder | None = None) -> Table:
    """Return a query's result as a table. Unlike one that is read, it may have no rows."""
    layout = _from_columns(list(columns))
    conventions = Conventions(layout.rows, None, decimal, date_order, layout.notes)
    return Table(conventions, path=None, dialect=None, origin=None, kinds={})


def _check(options: ReadOptions) -> None:
    if unknown := options.keys() - ReadOptions.__annotations__.keys():
        reading = listed(ReadOptions.__annotations__)
        raise TypeError(f"There is no option {min(unknown)!r}. Beside the function's own, it takes {reading}.")
    if (decimal := options.get("decimal")) not in (None, ".", ","):
        raise NoronError("reading.bad-decimal", decimal=decimal)
    if (order := options.get("date_order")) not in (None, *get_args(DateOrder)):
        raise NoronError("reading.bad-date-order", order=order)
    if (row := options.get("header_row") or 0) < 0:
        raise NoronError("reading.bad-header-row", row=row)


def _table(source: Source, expected: set[str], options: ReadOptions, spill: Spill) -> Table:
    table, query, kinds = options.get("table"), options.get("query"), options.get("kinds") or {}
    missing = given_codes(options.get("missing"))
    path = saved = origin = None
    if isinstance(source, str | os.PathLike) and is_database(source):
        from noron.tables.io.databases import fetch_rows

        headings, rows, origin = fetch_rows(source, spill, table=table, query=query)
        layout = _under(headings, rows)
        layout.notes.insert(0, Message("layout.read-database", source=origin.description))
    elif isinstance(source, str | os.PathLike):
        with reading(path := expanded(source)) as file:
            layout, saved = _read_file(file, os.fspath(source), expected, options, spill)
    elif isinstance(source, pl.DataFrame | pl.LazyFrame):
        layout = _from_columns(source.lazy().collect().get_columns())
    elif isinstance(source, PandasFrame):
        layout = _from_columns(pandas_columns(source))
        kinds = {**dict.fromkeys(compress(layout.rows.names, pandas_categories(source)), "category"), **kinds}
    else:
        raise NoronError("reading.bad-source", type=type(source).__name__)

    rows = layout.rows
    if not origin and (table, query) != (None, None):
        raise NoronError("databases.not-one")
    if not rows.height:
        if origin:
            raise DatabaseError("databases.no-rows", source=origin.description)
        raise FileError("reading.no-rows", table=repr(os.fspath(path)) if path else Message("reading.the-table"))
    is_long_parquet = path and not saved and rows.height > _LONG_PARQUET
    if not (len(rows.pieces) > 1 if spill.bounded else is_long_parquet):
        rows = rows.in_memory()
    dialect = saved if isinstance(saved, CsvDialect) else None
    originals = saved if isinstance(saved, Originals) else Originals({}, {})
    habits = dialect.separator if dialect else None, options.get("decimal"), options.get("date_order")
    conventions = Conventions(rows, *habits, layout.notes, originals, missing)
    found = Table(
        conventions,
        path=path,
        dialect=dialect,
        origin=origin,
        kinds=kinds,
        skips=layout.skips,
        headings=layout.headings,
    )
    for name in missing.keys() - {EVERY_COLUMN}:
        found.find(name)  # A misspelt name must not pass in silence.
    return found


def _read_file(
    file: IO[bytes], name: str, expected: set[str], options: ReadOptions, spill: Spill
) -> tuple[Layout, CsvDialect | Originals | None]:
    """Read a file by what it holds, whatever its name says."""
    with _blamed_on(name):
        if not file.seekable():
            file = _copied(iter(partial(file.read, _BLOCK), b""), spill)
        if _start(file).startswith(b"\x1f\x8b"):
            file = _copied(_unpacked(file), spill)
    if is_parquet(start := _start(file)):
        headings, rows = parquet_rows(file, name, spill)
        with _blamed_on(name):
            return _under(headings, rows), None
    with _blamed_on(name):
        if start.startswith(workbooks.SIGNATURES):
            cells, note = workbooks.read_sheet(file.read(), options.get("sheet"), expected)
            layout, originals = find_table(cells, header_row=options.get("header_row"), expected=expected)
            layout.notes.insert(0, note)
            return layout, originals
        encoding, separator = options.get("encoding"), options.get("separator")
        grid, dialect = delimited.read_grid(file, spill, encoding=encoding, separator=separator, expected=expected)
        layout = find_layout(grid, header_row=options.get("header_row"), expected=expected)
        layout.notes.insert(0, delimited.describe(dialect))
        return layout, dialect


@contextmanager
def _blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except FileError as error:
        raise FileError("reading.failed", name=name, reason=error) from error


def _start(file: IO[bytes]) -> bytes:
    start = file.read(_BLOCK)
    file.seek(0)
    return start


def _copied(blocks: Iterable[bytes], spill: Spill) -> IO[bytes]:
    copy = spill.scratch()
    with scratch_errors():
        for block in blocks:
            copy.write(block)
        copy.seek(0)
    return copy


def _unpacked(file: IO[bytes]) -> Iterator[bytes]:
    try:
        with gzip.open(file) as unpacked:
            while block := unpacked.read(_BLOCK):
                if unpacked.tell() > max(_ALWAYS_UNPACKED, _MOST_PACKING * file.tell()):
                    raise FileError("reading.overpacked", most=_MOST_PACKING)
                yield block
    except (EOFError, OSError, zlib.error) as error:
        raise FileError("reading.damaged-gzip") from error


def _from_columns(columns: list[pl.Series]) -> Layout:
    names, notes = _names([column.name for column in columns])
    return Layout(Rows.of(pl.DataFrame([*map(pl.Series.alias, columns, names)])), notes)


def _under(headings: list[str], rows: Rows) -> Layout:
    names, notes = _names(headings)
    return Layout(rows.renamed(dict(zip(names, rows.names, strict=True))), notes)


def _names(headings: list[str]) -> tuple[list[str], list[Message]]:
    """Return the columns' names, and notes on them."""
    check_width(len(headings))
    notes: list[Message] = []
    return unique_names(headings, notes), notes
