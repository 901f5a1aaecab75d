"""From the sources and sheets that were asked for to one table."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress

from noron.errors import FileError, NoronError
from noron.messages import Message, listed
from noron.tables.chunks.spill import Spill
from noron.tables.inference.missing_codes import EVERY_COLUMN, given_codes
from noron.tables.io.excel.workbooks import names_found
from noron.tables.io.origin import is_database
from noron.tables.io.sources import Book, OneSource, ReadOptions, blamed_on, read_source
from noron.tables.spelling import name_key
from noron.tables.stacking.families import AllSheets, are_alike, column_keys, main_sheet, sum_of_others
from noron.tables.stacking.stack import Member, stack
from noron.tables.table import Table

_ALL, _ANY = "all", "*"  # No sheet may be called by the second.
Sheets = Sequence[str | int | None] | AllSheets


def gather(sources: Sequence[OneSource], expected: set[str], options: ReadOptions, spill: Spill) -> Table:
    """Read one table as it is, or several as a stack in memory."""
    if not sources:
        raise NoronError("stack.no-sources")
    # These two options name columns, which only the whole stack need have.
    own = options | ReadOptions(kinds=None, missing=None)
    databases = [isinstance(source, str | os.PathLike) and is_database(source) for source in sources]
    of_files = own | ReadOptions(table=None, query=None) if any(databases) else own
    members: list[Member] = []
    notes: list[Message] = []
    for place, source in enumerate(sources, 1):
        if len(sources) == 1:
            found = read_source(source, expected, options, spill)
        else:
            found = read_source(source, expected, own if databases[place - 1] else of_files, spill)
        if isinstance(found, Table):
            if len(sources) == 1:
                return found
            members.append(Member(found.in_memory(), place))
        else:
            wanted = _wanted(options, found)
            if len(sources) == 1 and not isinstance(wanted, AllSheets) and len(wanted) == 1:
                return found.one_sheet(wanted[0], expected)[1]
            sheets = _sheets(Book(found.workbook, found.name, own), wanted, expected, notes)
            members += [Member(table, place, name) for name, table in sheets]
        expected = expected | column_keys(members[-1].table)
    missing = given_codes(options.get("missing"))
    table = stack(
        members,
        notes,
        decimal=options.get("decimal"),
        date_order=options.get("date_order"),
        kinds=options.get("kinds") or {},
        missing=missing,
    )
    for name in missing.keys() - {EVERY_COLUMN}:
        table.find(name)  # A misspelt name must not pass in silence.
    return table


def _wanted(options: ReadOptions, book: Book) -> Sheets:
    """A sheet that is really called "all" is meant by that name."""
    sheet = options.get("sheet")
    if isinstance(sheet, AllSheets):
        return sheet
    wanted: list[str | int | None] = [*sheet] if isinstance(sheet, Sequence) and not isinstance(sheet, str) else [sheet]
    keys = {name_key(str(each)) for each in wanted}
    if _ANY in keys or (_ALL in keys and _ALL not in map(name_key, book.workbook.names)):
        if len(keys) > 1:
            raise NoronError("stack.all-and-more")
        return AllSheets()
    return wanted or [None]


def _sheets(book: Book, wanted: Sheets, expected: set[str], notes: list[Message]) -> list[tuple[str, Table]]:
    if isinstance(wanted, AllSheets):
        with blamed_on(book.name):
            return list(_alike(book, wanted.but, expected, notes).items())
    if len(wanted) == 1:
        return [book.one_sheet(wanted[0], expected)]
    with blamed_on(book.name):
        names = [book.workbook.find(each) for each in wanted if each is not None]
        tabs = book.workbook.tabs([*dict.fromkeys(names)])
        found = []
        for name in names:
            try:
                if not tabs[name].columns:
                    raise FileError("reading.empty")
                found.append((name, table := book.table(tabs[name], expected)))
            except FileError as error:
                raise _in_sheet(name, error) from error
            expected = expected | column_keys(table)
        return found


def _alike(book: Book, but: Collection[str], expected: set[str], notes: list[Message]) -> dict[str, Table]:
    """Return the sheets of one family, and note the others."""
    spared = set(map(name_key, but))
    tabs = book.workbook.tabs([name for name in book.workbook.visible if name_key(name) not in spared])
    tables, faults = {}, {}
    for name, tab in tabs.items():
        try:
            if tab.columns:
                tables[name] = book.table(tab, expected)
        except FileError as error:
            faults[name] = error
    empty = [name for name in tabs if name not in tables and (name not in faults or _has_no_rows(faults[name]))]
    faults = {name: error for name, error in faults.items() if name not in empty}
    if not tables:
        raise _in_sheet(*next(iter(faults.items()))) if faults else FileError("workbooks.empty-sheets")

    main = main_sheet(tables, expected)
    keys = column_keys(main)
    for name, tab in tabs.items():
        is_odd = name in faults or (name in tables and not are_alike(main, tables[name]))
        if is_odd and 2 * names_found(tab, keys) > len(keys):  # The family's names may show where its header is.
            with suppress(FileError):
                tables[name] = book.table(tab, keys)
            if name not in tables:  # To leave out one of the family would lose its rows.
                raise _in_sheet(name, faults[name])
    family = {name: tables[name] for name in tabs if name in tables and are_alike(main, tables[name])}
    left_out = {
        "stack.unlike": [name for name in tabs if name not in family and name not in empty],
        "stack.empty": empty,
        "stack.hidden": [name for name in book.workbook.names if name not in tabs and name_key(name) not in spared],
        "stack.repeats": [*filter(None, [sum_of_others(family)])],
    }
    file = os.path.basename(book.name)  # noqa: PTH119
    notes += [
        Message(why, count=len(names), sheets=listed(names), file=file) for why, names in left_out.items() if names
    ]
    return {name: table for name, table in family.items() if name not in left_out["stack.repeats"]}


def _has_no_rows(error: FileError) -> bool:
    return error.message.code in ("reading.no-rows", "reading.empty")


def _in_sheet(name: str, error: FileError) -> FileError:
    if _has_no_rows(error):
        return FileError("stack.empty-sheet", sheet=name)
    return FileError("stack.within", pieces=repr(name), said=error)
