"""The named sources that OPENQUERY reads."""

import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from noron.dmx.catalogue import named
from noron.dmx.file_queries import query_tables
from noron.dmx.syntax import OpenQuery, key_of
from noron.errors import DatabaseError, NoronError
from noron.files import PathLike, reading
from noron.messages import Message, joined, suggest, verbatim
from noron.tables import ReadOptions, Source, Table, read_table, table_of
from noron.tables.io.excel.workbooks import sheet_names
from noron.tables.io.origin import is_database
from noron.urls import address_of, is_url

_TSQL_HABITS = {
    r"\bdbo\b": "dmxsource.drop-dbo",
    r"\bSELECT\s+(?:DISTINCT\s+)?TOP\b": "dmxsource.use-limit",
    r"(?<![\w)\]])\[\w": "dmxsource.drop-brackets",
}


class _Source(NamedTuple):
    name: str
    rows: Source
    options: ReadOptions


class Sources:
    def __init__(self, sources: Mapping[str, Source], common: ReadOptions, readings: Mapping[str, ReadOptions]) -> None:
        if any(map(is_url, sources)):
            raise NoronError("dmxsource.name-first")
        if len(set(map(key_of, sources))) < len(sources):
            raise NoronError("dmxsource.same-name")
        # A query sees a file as it would a database, where -200 is a number like any other.
        common = common | ReadOptions(missing="none")
        own = {key_of(name): options for name, options in readings.items()}
        self._sources = [_Source(name, rows, common | own.get(key_of(name), {})) for name, rows in sources.items()]
        self._table_names: dict[str, str] = {}

    def run(self, query: OpenQuery, notes: list[str]) -> Table:
        """Return a query's result, and add to ``notes`` how any file was read."""
        name = query.source.text
        if not (source := named(name, self._sources)):
            nearest = suggest(name, [source.name for source in self._sources])
            advice = nearest or Message("dmxsource.give-it", name=name)
            raise query.source.error("dmxsource.absent", name=name, advice=advice)
        try:
            if isinstance(source.rows, str | os.PathLike) and is_database(source.rows):
                columns = _fetch(source.rows, query.sql)
            else:
                columns = query_tables(query.sql, partial(self._table, source, notes))
            return table_of(columns, decimal=source.options.get("decimal"), date_order=source.options.get("date_order"))
        except NoronError as error:
            raise query.error("dmxsource.failed", name=source.name, error=error) from None

    def describe(self, name: str) -> Message | None:
        """Say what a source is, with no user, password or option."""
        source = named(name, self._sources)
        if not source or not isinstance(source.rows, str | os.PathLike):
            return None
        if not is_url(source.rows):
            return Message("dmxsource.file", name=Path(source.rows).name)
        address = address_of(source.rows)
        return (
            Message("dmxsource.on-host", address=address, host=address.host) if address.host else verbatim(str(address))
        )

    def _table(self, source: _Source, notes: list[str], name: str, expected: set[str]) -> Table:
        """Read the table that a query calls ``name``: a workbook's sheet, or the only table that the source has."""
        own_names, sheets = {key_of(source.name)}, []
        if isinstance(source.rows, str | os.PathLike):
            file = Path(source.rows).name
            own_names |= {key_of(file), key_of(file.partition(".")[0]), key_of(Path(file).stem)}
            with reading(source.rows) as stream:
                sheets = sheet_names(stream)
        wanted = key_of(name).removesuffix("$")  # SQL Server's Excel driver calls a sheet [Sheet1$].
        sheet = next((sheet for sheet in sheets if key_of(sheet) == wanted), None)
        if sheet is None and wanted not in own_names and len(sheets) > 1:
            raise NoronError("dmxsource.no-sheet", name=name, advice=suggest(name, sheets))
        # A lone table has no name of its own, so it takes the first that it is called by.
        earlier = self._table_names.setdefault(source.name, name) if len(sheets) <= 1 else name
        if sheet is None and wanted not in own_names and key_of(earlier) != key_of(name):
            raise NoronError("dmxsource.one-table", earlier=earlier, name=name)
        options = source.options
        if sheet is not None and len(sheets) > 1 and sheet != options.get("sheet"):
            # A header's row and the columns' kinds were chosen for another sheet.
            options = options | ReadOptions(sheet=sheet, header_row=None, kinds=None)
        table = read_table(source.rows, expected=expected, **options)
        notes += table.notes
        return table


def _fetch(database: PathLike, sql: str) -> list[pl.Series]:
    from noron.tables.io.databases import fetch

    try:
        return fetch(database, query=sql)[0]
    except DatabaseError as error:
        system, code = address_of(database).system, re.sub("'[^']*'", "''", sql)
        if system == "SQLite":  # It takes brackets.
            code = code.replace("[", " ")
        repairs = [Message(repair) for habit, repair in _TSQL_HABITS.items() if re.search(habit, code, re.IGNORECASE)]
        if system == "SQL Server" or not repairs or error.message.code != "databases.cannot-read":
            raise
        raise DatabaseError(
            "dmxsource.looks-like-tsql", error=error, system=system, repairs=joined("; ", repairs)
        ) from None
