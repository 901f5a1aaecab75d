"""Choosing, from all of a workbook's sheets, those that are pieces of one table."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from noron.tables.spelling import name_key
from noron.tables.stacking.cells import as_text
from noron.tables.table import Table

_ENOUGH_EXPECTED = 0.75  # Of the expected columns that the best sheet has.


@dataclass(frozen=True)
class AllSheets:
    """As the option ``sheet``, it means what ``"all"`` does, ``but`` for the sheets of these names."""

    but: Collection[str] = ()


def column_keys(table: Table) -> set[str]:
    return set(map(name_key, table.names))


def are_alike(first: Table, second: Table) -> bool:
    """Say whether two tables share most of the columns that either has."""
    known = second.known_as({name: first.headings.get(name, (name,)) for name in first.names})
    shared = sum(name in known for name in first.names)
    return 2 * shared > len(first.names) + len(second.names) - shared


def main_sheet(sheets: Mapping[str, Table], expected: Collection[str]) -> Table:
    """Return a sheet of the family that has the ``expected`` columns, or else most sheets, or else most cells."""
    kinds: dict[tuple[str, ...], list[Table]] = {}  # Like sheets are compared once, however many there are.
    for table in sheets.values():
        kinds.setdefault(tuple(table.names), []).append(table)
    found = {names: len(column_keys(tables[0]).intersection(expected)) for names, tables in kinds.items()}
    least = _ENOUGH_EXPECTED * max(found.values())

    def standing(tables: list[Table]) -> tuple[bool, int, int, int]:
        family = [table for others in kinds.values() if are_alike(tables[0], others[0]) for table in others]
        cells = sum(table.height * len(table.names) for table in family)
        return len(tables[0].names) > 1, len(family), cells, len(tables)

    return max((tables for names, tables in kinds.items() if found[names] >= least), key=standing)[0]


def sum_of_others(sheets: Mapping[str, Table]) -> str | None:
    """Return the sheet that only repeats the rows of all the others, as a whole school's list does its classes'."""
    name = max(sheets, key=lambda name: sheets[name].height)
    others = [table for other, table in sheets.items() if other != name]
    if len(others) < 2 or sheets[name].height != sum(table.height for table in others):
        return None
    shared = [column for column in sheets[name].names if all(column in table for table in others)]

    def cells(tables: Iterable[Table]) -> pl.DataFrame:
        columns = ([as_text(table.cells[table.find(each)]).alias(each) for each in shared] for table in tables)
        return pl.concat(map(pl.DataFrame, columns))

    whole, parts = cells([sheets[name]]), cells(others)
    # One column may differ, since each list numbers its own rows.
    same = [column for column in shared if whole[column].sort().equals(parts[column].sort())]
    if len(same) < max(2, len(shared) - 1):
        return None
    return name if whole[same].sort(same).equals(parts[same].sort(same)) else None
