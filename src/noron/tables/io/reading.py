"""The one way in for every table."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeAlias, Unpack, cast, get_args

import polars as pl

from noron.errors import NoronError
from noron.files import PathLike, expanded, reading
from noron.forks import check_not_stranded
from noron.messages import listed
from noron.tables.chunks.spill import Spill
from noron.tables.column import Kind
from noron.tables.inference.conventions import Conventions
from noron.tables.inference.dates import DateOrder
from noron.tables.inference.missing_codes import MissingOption
from noron.tables.io.excel import workbooks
from noron.tables.io.sources import OneSource, ReadOptions, from_columns
from noron.tables.spelling import name_key
from noron.tables.stacking.families import AllSheets
from noron.tables.stacking.gathering import gather
from noron.tables.table import Table
from noron.urls import is_url

Source: TypeAlias = OneSource | Sequence[OneSource]


def read_table(
    source: Source,
    *,
    table: str | None = None,
    query: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | int | Sequence[str | int] | AllSheets | None = None,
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
        A list of any of these is stacked by column name, and ``noron_source`` says where each row came from.
    table, query
        What to read from a database: a table or view, or the result of one SELECT statement, which is run read-only.
    encoding, separator
        How a text file was saved, such as ``"cp1250"`` and ``";"`` or ``"tab"``.
    decimal : "." or ","
        The decimal mark, for cells such as ``1.234``.
    sheet
        The sheet of a workbook: its name, or its number counted from 1. A list of them is stacked, and ``"all"``
        stacks those that are alike.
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

    If ``batched``, any long table but a workbook or a stack stays on disk, to be taken in ``batches``. ``progress``
    hears what share of a long source has been read, or 0 if its length is unknown.
    """
    _check(options)
    check_not_stranded()
    with Spill(bounded=batched, progress=progress) as spill:
        if isinstance(source, Table):
            yield source
        else:
            yield gather(sources_in(source), {*map(name_key, expected)}, options, spill)


def sources_in(source: Source) -> list[OneSource]:
    """Return the sources of a list, or the only one."""
    return list(source) if isinstance(source, list | tuple) else [cast(OneSource, source)]


def files_in(source: Source) -> list[PathLike]:
    """Return the files that reading a source means, which no output may replace."""
    found = (each.paths if isinstance(each, Table) else [each] for each in sources_in(source))
    return [path for paths in found for path in paths if isinstance(path, str | os.PathLike)]


def sheets_of(source: OneSource) -> list[str]:
    """Return the names of a workbook's sheets, hidden ones too; none if the source is not a workbook's file."""
    if not isinstance(source, str | os.PathLike) or is_url(source) or not expanded(source).is_file():
        return []
    with reading(source) as file:
        return workbooks.sheet_names(file)


def table_of(columns: Iterable[pl.Series], *, decimal: str | None = None, date_order: DateOrder | None = None) -> Table:
    """Return a query's result as a table. Unlike one that is read, it may have no rows."""
    layout = from_columns(list(columns))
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
