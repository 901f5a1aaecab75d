"""Putting tables one under another, by their columns' names."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeVar

import polars as pl

from noron.errors import ColumnError, FileError
from noron.messages import Message, listed
from noron.tables.chunks.rows import Rows
from noron.tables.column import Kind
from noron.tables.inference.conventions import Conventions
from noron.tables.inference.dates import DateOrder
from noron.tables.inference.missing_codes import Codes
from noron.tables.layout import Heading, unique_names
from noron.tables.layout.grid import Originals, check_width
from noron.tables.spelling import fold, name_key
from noron.tables.stacking.cells import concatenated
from noron.tables.stacking.habits import Part, restated_columns
from noron.tables.stacking.provenance import SOURCE_COLUMN, Provenance
from noron.tables.table import Table

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Member:
    """A table to be stacked. ``place`` is that of its source among those given, from 1."""

    table: Table
    place: int
    sheet: str | None = None


def stack(
    members: Sequence[Member],
    notes: Sequence[Message],
    *,
    decimal: str | None,
    date_order: DateOrder | None,
    kinds: Mapping[str, Kind],
    missing: Mapping[str, Codes],
) -> Table:
    """Return one table, whose last column names each row's piece. ``notes`` say how the members were chosen."""
    _check_distinct(members)
    pieces = dict(zip(_labels(members), (member.table for member in members), strict=True))
    headings, names = _match_columns(pieces)
    _check_related(names)
    parts = {
        name: [_part(label, table, names[label].get(name)) for label, table in pieces.items()] for name in headings
    }
    columns = [concatenated([part.cells.alias(name) for part in each]) for name, each in parts.items()]
    texts = {column.name: parts[column.name] for column in columns if column.dtype == pl.String}

    tables = list(pieces.values())
    labels = pl.concat([_sources(label, table) for label, table in pieces.items()], rechunk=True)
    provenance = Provenance(
        labels,
        *restated_columns(texts),
        texts={SOURCE_COLUMN, *(name for name, each in texts.items() if any(map(_is_stored_text, each)))},
        decimal=next((table.decimal for table in tables if table.dialect), None),
        paths=tuple(dict.fromkeys(path for table in tables for path in table.paths)),
        origins=tuple(origin for table in tables for origin in table.origins),
    )
    rows = Rows.of(pl.DataFrame([*columns, labels]), pl.concat([table.row_numbers for table in tables]))
    dialects = [table.dialect for table in tables if table.dialect]
    separators = {dialect.separator for dialect in dialects}
    said = [
        Message("stack.stacked", count=len(pieces), pieces=listed(pieces), column=SOURCE_COLUMN),
        *notes,
        *_lacking(headings, names),
        *_copies(pieces),
        *_within({label: table.conventions.notes for label, table in pieces.items()}),
    ]
    own_missing = {name: codes for table in tables for name, codes in table.conventions.missing.items()}
    conventions = Conventions(
        rows,
        separators.pop() if len(separators) == 1 else ";" if separators else None,
        decimal or _shared(table.conventions.decimal for table in tables),
        date_order or _shared(table.conventions.date_order for table in tables),
        said,
        _originals(parts, texts),
        own_missing | dict(missing),
        provenance=provenance,
    )
    own_kinds = {
        name: table.told_kinds[own]
        for label, table in pieces.items()
        for name, own in names[label].items()
        if own in table.told_kinds
    }
    return Table(
        conventions,
        path=provenance.paths[0] if len({table.path for table in tables}) == len(provenance.paths) == 1 else None,
        dialect=dialects[0] if dialects else None,
        origin=None,
        kinds=own_kinds | dict(kinds),
        skips=_within({label: table.skips for label, table in pieces.items()}),
        headings={name: heading for name, heading in headings.items() if heading[1:]},
    )


def _shared(values: Iterable[_Value | None]) -> _Value | None:
    different = set(values)
    return different.pop() if len(different) == 1 else None


def _check_distinct(members: Sequence[Member]) -> None:
    """Refuse a file or sheet that was given twice, by whatever names."""
    seen: dict[object, Table] = {}
    for member in members:
        if path := member.table.path:
            key = os.path.realpath(path), member.sheet
            # Tables that the caller read may be of different sheets or rows of one file.
            if key in seen and seen[key].cells.equals(member.table.cells):
                raise FileError("stack.twice", piece=f"{path.name}: {member.sheet}" if member.sheet else path.name)
            seen[key] = member.table


def _labels(members: Sequence[Member]) -> list[str]:
    """Name each piece by its sheet, its file or both, whichever tells them apart."""
    paths = {member.place: member.table.path for member in members}
    sheets, namesakes = (
        Counter(member.place for member in members),
        Counter(path.name for path in paths.values() if path),
    )
    labels: dict[str, str] = {}
    for member in members:
        label = f"table {member.place}"
        if path := member.table.path:
            label = path.name if namesakes[path.name] == 1 else f"{path.absolute().parent.name}/{path.name}"
        if member.sheet and (len(paths) == 1 or sheets[member.place] > 1):
            label = member.sheet if len(paths) == 1 else f"{label}: {member.sheet}"
        if fold(label) in labels:
            label = f"{label} ({len(labels) + 1})"
        labels[fold(label)] = label
    return list(labels.values())


def _sources(label: str, table: Table) -> pl.Series:
    own = table.conventions.provenance.labels
    return (pl.repeat(label, table.height, eager=True) if own is None else own).alias(SOURCE_COLUMN)


def _match_columns(pieces: Mapping[str, Table]) -> tuple[dict[str, Heading], dict[str, dict[str, str]]]:
    """Return the stack's columns with their headings, and for each piece, its own name for those that it has."""
    headings: dict[str, Heading] = {}
    names: dict[str, dict[str, str]] = {}
    for label, table in pieces.items():
        known = table.known_as(headings)
        theirs = {known.find(name): name for name in reversed(headings) if name in known}
        taken = {SOURCE_COLUMN, *map(name_key, headings)}
        for own in table.names:
            if own in theirs or (own == SOURCE_COLUMN and table.conventions.provenance.labels is not None):
                continue
            heading, name = table.headings.get(own, (own,)), own
            if name_key(own) in taken:  # By the same word under another merged cell, or by an earlier stack's column.
                wanted = " ".join(heading) if heading[1:] else f"{own}_earlier"
                name = wanted if wanted in headings else unique_names([*headings, wanted], [])[-1]
            theirs[own] = name
            headings.setdefault(name, heading if heading[1:] else (name,))
            taken.add(name_key(name))
        names[label] = {name: own for own, name in theirs.items()}
        check_width(len(headings))
    return headings, names


def _check_related(names: Mapping[str, Mapping[str, str]]) -> None:
    """Refuse pieces that no chain of shared columns links to the first."""
    first, *apart = names
    reached = set(names[first])
    while linked := [label for label in apart if reached & names[label].keys()]:
        reached.update(*(names[label] for label in linked))
        apart = [label for label in apart if label not in linked]
    if apart:
        columns = {"own": listed(names[apart[0]]), "theirs": listed(names[first])}
        raise ColumnError("stack.nothing-shared", piece=apart[0], first=first, **columns)


def _part(label: str, table: Table, name: str | None) -> Part:
    cells = pl.Series(dtype=pl.String).clear(table.height) if name is None else table.cells[name]
    return Part(label, table.conventions, cells)


def _is_stored_text(part: Part) -> bool:
    own = part.conventions
    is_typed = not own.separator and part.cells.count() > 0 and not part.cells.dtype.is_numeric()
    return is_typed or part.name in own.provenance.texts


def _originals(parts: Mapping[str, list[Part]], texts: Mapping[str, list[Part]]) -> Originals:
    """Keep the stored cells of each column that became text, and each number format that the pieces agree on."""
    cells = {
        name: [cell for part in each for cell in part.conventions.originals.cells.get(part.name) or part.cells]
        for name, each in texts.items()
        if any(
            part.name in part.conventions.originals.cells or (part.cells.count() and part.cells.dtype != pl.String)
            for part in each
        )
    }
    formats = {
        name: _shared(filter(None, (part.conventions.originals.formats.get(part.name) for part in each)))
        for name, each in parts.items()
    }
    return Originals(cells, {name: shown_as for name, shown_as in formats.items() if shown_as})


def _lacking(columns: Iterable[str], names: Mapping[str, Mapping[str, str]]) -> list[Message]:
    """Say which pieces lack which columns."""
    gaps: dict[tuple[str, ...], list[str]] = {}
    for name in columns:
        if labels := tuple(label for label, own in names.items() if name not in own):
            gaps.setdefault(labels, []).append(name)
    return [
        Message("stack.lacking", count=len(lacked), columns=listed(lacked), pieces=listed(labels))
        for labels, lacked in gaps.items()
    ]


def _copies(pieces: Mapping[str, Table]) -> list[Message]:
    """Point out a piece that has just the cells of an earlier one."""
    alike: dict[object, list[str]] = {}
    for label, table in pieces.items():
        alike.setdefault((table.height, str(table.cells.row(0))), []).append(label)
    pairs = (pair for labels in alike.values() for pair in combinations(labels, 2))
    copies = {later: first for first, later in pairs if pieces[first].cells.equals(pieces[later].cells)}
    return [Message("stack.copy", piece=later, first=first) for later, first in copies.items()]


def _within(notes: Mapping[str, Sequence[Message]]) -> list[Message]:
    """Say each of the pieces' notes once, with the pieces that it is about."""
    about: dict[Message, list[str]] = {}
    for label, own in notes.items():
        for note in dict.fromkeys(own):
            about.setdefault(note, []).append(label)
    return [Message("stack.within", pieces=listed(labels), said=note) for note, labels in about.items()]
