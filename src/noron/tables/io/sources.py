"""Reading one file, frame or database, whose table or sheets are then made into tables."""

import gzip
import os
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import compress
from pathlib import Path
from typing import IO, TypeAlias, TypedDict

import polars as pl

from noron.errors import DatabaseError, FileError, NoronError
from noron.files import PathLike, expanded, reading, scratch_errors
from noron.messages import Message
from noron.tables.chunks.rows import Rows
from noron.tables.chunks.spill import Spill
from noron.tables.column import Kind
from noron.tables.inference.conventions import Conventions
from noron.tables.inference.dates import DateOrder
from noron.tables.inference.missing_codes import EVERY_COLUMN, MissingOption, given_codes
from noron.tables.io.csv import delimited
from noron.tables.io.excel import workbooks
from noron.tables.io.excel.sheets import Worksheet, find_table
from noron.tables.io.excel.tabs import Tab
from noron.tables.io.frames import PandasFrame, pandas_categories, pandas_columns
from noron.tables.io.origin import DatabaseOrigin, is_database
from noron.tables.io.parquet import is_parquet, parquet_rows
from noron.tables.layout import Layout, find_layout, unique_names
from noron.tables.layout.grid import CsvDialect, Originals, check_width
from noron.tables.stacking.families import AllSheets
from noron.tables.table import Table

OneSource: TypeAlias = PathLike | pl.DataFrame | pl.LazyFrame | PandasFrame | Table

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
    sheet: str | int | Sequence[str | int] | AllSheets | None
    header_row: int | None
    date_order: DateOrder | None
    kinds: Mapping[str, Kind] | None
    missing: MissingOption | None


@dataclass(frozen=True)
class Book:
    """A workbook's file, whose sheets are yet to be chosen."""

    workbook: workbooks.Workbook
    name: str
    options: ReadOptions

    def table(self, tab: Tab, expected: Collection[str], notes: Sequence[Message] = ()) -> Table:
        layout, saved = find_table(Worksheet.of(tab), header_row=self.options.get("header_row"), expected=expected)
        layout.notes[:0] = notes
        return _table(layout, self.options, Spill(), path=expanded(self.name), saved=saved)

    def one_sheet(self, wanted: str | int | None, expected: Collection[str]) -> tuple[str, Table]:
        """Return the name and the table of the sheet that is ``wanted``, or else has the ``expected`` names."""
        with blamed_on(self.name):
            name, tab = self.workbook.sheet(wanted, expected)
            return name, self.table(tab, expected, [self.workbook.note(name)])


def read_source(source: OneSource, expected: set[str], options: ReadOptions, spill: Spill) -> Table | Book:
    if isinstance(source, Table):
        return source
    table, query = options.get("table"), options.get("query")
    if isinstance(source, str | os.PathLike) and is_database(source):
        from noron.tables.io.databases import fetch_rows

        headings, rows, origin = fetch_rows(source, spill, table=table, query=query)
        layout = _under(headings, rows)
        layout.notes.insert(0, Message("layout.read-database", source=origin.description))
        return _table(layout, options, spill, origin=origin)
    if isinstance(source, str | os.PathLike):
        with reading(source) as file:
            return _read_file(file, os.fspath(source), expected, options, spill)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return _table(from_columns(source.lazy().collect().get_columns()), options, spill)
    if isinstance(source, PandasFrame):
        layout = from_columns(pandas_columns(source))
        kinds: dict[str, Kind] = dict.fromkeys(compress(layout.rows.names, pandas_categories(source)), "category")
        return _table(layout, options | ReadOptions(kinds={**kinds, **(options.get("kinds") or {})}), spill)
    raise NoronError("reading.bad-source", type=type(source).__name__)


def _table(
    layout: Layout,
    options: ReadOptions,
    spill: Spill,
    *,
    path: Path | None = None,
    saved: CsvDialect | Originals | None = None,
    origin: DatabaseOrigin | None = None,
) -> Table:
    kinds, missing = options.get("kinds") or {}, given_codes(options.get("missing"))
    rows = layout.rows
    if not origin and (options.get("table"), options.get("query")) != (None, None):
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


def _read_file(file: IO[bytes], name: str, expected: set[str], options: ReadOptions, spill: Spill) -> Table | Book:
    """Read a file by what it holds, whatever its name says."""
    with blamed_on(name):
        if not file.seekable():
            file = _copied(iter(partial(file.read, _BLOCK), b""), spill)
        if _start(file).startswith(b"\x1f\x8b"):
            file = _copied(_unpacked(file), spill)
    dialect = None
    if is_parquet(start := _start(file)):
        headings, rows = parquet_rows(file, name, spill)
        with blamed_on(name):
            layout = _under(headings, rows)
    else:
        with blamed_on(name):
            if start.startswith(workbooks.SIGNATURES):
                return Book(workbooks.Workbook(file.read()), name, options)
            encoding, separator = options.get("encoding"), options.get("separator")
            grid, dialect = delimited.read_grid(file, spill, encoding=encoding, separator=separator, expected=expected)
            layout = find_layout(grid, header_row=options.get("header_row"), expected=expected)
            layout.notes.insert(0, delimited.describe(dialect))
    return _table(layout, options, spill, path=expanded(name), saved=dialect)


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except FileError as error:
        if error.message.code == "reading.no-rows":  # It names the file already.
            raise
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


def from_columns(columns: list[pl.Series]) -> Layout:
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
