"""Opening related tables: as they are given, or under the names that they had in training."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from noron.errors import NoronError
from noron.files import expanded
from noron.messages import Message, listed
from noron.tables import AllSheets, ReadOptions, Source, Table, open_table, read_table, sheets_of, sources_in
from noron.tables.io.origin import is_database
from noron.urls import is_url

Related = Source | None
MOST_RELATED = 20
_PASSED_ON = ("decimal", "date_order")  # These are habits of an office, and not of one file.


class Named(NamedTuple):
    """A related table, and the ``name`` that finds it again beside the main one: "file", "file#part" or "#part"."""

    table: Table
    name: str


class RecordOptions(ReadOptions, total=False):
    """What a user may give to anything that reads a table for a model."""

    related: Related


@contextmanager
def open_records(
    source: Source, related: Related, remembered: Iterable[str] = (), **options: Any
) -> Iterator[tuple[Table, list[Named]]]:
    """Open the main table, as ``open_table`` does, and the related ones. A kind may be told of a column in any of them.

    A sheet of the main workbook that is related, or is ``remembered`` to have been, is not stacked with the others.
    """
    given = [] if related is None else sources_in(related)
    if len(given) > MOST_RELATED:
        raise NoronError("related.too-many", count=len(given), most=MOST_RELATED)
    kinds = options.get("kinds") or {}
    tables = [Named(each.table.told(kinds), each.name) for each in open_related(given, source, options)]
    theirs = {name: kind for name, kind in kinds.items() if any(name in each.table for each in tables)}
    options["kinds"] = {name: kind for name, kind in kinds.items() if name not in theirs}
    sheets = [name[1:] for name in [*remembered, *(each.name for each in tables)] if name.startswith("#")]
    if sheets and options.get("sheet") in ("all", ["all"]):
        options["sheet"] = AllSheets(but=tuple(sheets))
    with open_table(source, **options) as main:
        yield main.told(theirs), tables


def open_related(related: Iterable[Source], main: Source, options: dict[str, Any]) -> list[Named]:
    """A sheet or a database's table follows "#". A bare name that is no file is one of the ``main`` source's."""
    passed = {name: options[name] for name in _PASSED_ON if options.get(name)}
    found = []
    for number, source in enumerate(related, start=1):
        if not isinstance(source, str | os.PathLike):
            table = read_table(source, **passed)
            found.append(Named(table, table.path.name if table.path else f"table {number}"))
            continue
        place, part = _located(os.fspath(source), _first(main))
        which: dict[str, Any] = {"table" if is_database(place) else "sheet": part} if part else {}
        file = "" if is_url(place) or place == _first(main) else Path(place).name
        found.append(
            Named(read_table(place, **which, **passed), f"{file}#{part}" if part else file or f"table {number}")
        )
    return found


def matched(
    given: list[Named], wanted: list[tuple[str, list[str]]], main: Source, options: dict[str, Any]
) -> list[Table]:
    """Put the ``given`` tables in the ``wanted`` order, by their columns. Look for others beside the main source."""

    def fitness(table: Named, name: str, needs: list[str]) -> tuple[float, bool, int]:
        return sum(each in table.table for each in needs) / len(needs), table.name == name, len(needs)

    chosen, spare = dict[int, Table](), dict(enumerate(given))
    pairs = [(fitness(table, *each), at, place) for at, table in spare.items() for place, each in enumerate(wanted)]
    for _, at, place in sorted(pairs, reverse=True):
        if at in spare and place not in chosen:
            chosen[place] = spare.pop(at).table
    if spare:
        raise NoronError("related.surplus", count=len(given), names=listed(name for name, _ in wanted) or "-")
    return [chosen.get(place) or _beside(name, needs, main, options) for place, (name, needs) in enumerate(wanted)]


def _beside(name: str, needs: list[str], main: Source, options: dict[str, Any]) -> Table:
    file, _, part = name.rpartition("#") if "#" in name else (name, "", "")
    first, absent = _first(main), Message("related.absent", name=name.removeprefix("#"), columns=listed(needs))
    if not first or (file and (is_url(first) or not (expanded(first).parent / Path(file).name).is_file())):
        raise NoronError(absent)
    place = str(expanded(first).parent / Path(file).name) if file else first
    try:
        table = open_related([f"{place}#{part}" if part else place], main, options)[0].table
    except NoronError as error:
        raise NoronError("related.absent-because", absent=absent, reason=error) from error
    return table.with_columns([], {}, [Message("related.found-beside", name=name.removeprefix("#"))])


def _first(main: Source) -> str | None:
    first = next(iter(sources_in(main)), None)
    return os.fspath(first) if isinstance(first, str | os.PathLike) else None


def _located(given: str, main: str | None) -> tuple[str, str | None]:
    """Return the file or database that a related table is in, and its sheet or table."""
    if not is_url(given) and os.path.lexists(expanded(given)):
        return given, None
    place, mark, part = given.rpartition("#")
    if mark and "@" not in part and (is_url(place) or os.path.isfile(expanded(place))):  # noqa: PTH113
        return place, part
    is_bare = not is_url(given) and not Path(given).suffix[1:].isalpha() and not {"/", "\\"} & {*given}
    if main and is_bare and (is_database(main) or sheets_of(main)):
        return main, given.removeprefix("#")
    return given, None
