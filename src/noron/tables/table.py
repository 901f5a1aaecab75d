"""A table's cells as they were, and its columns typed on demand."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, get_args

import polars as pl

from noron.errors import ColumnError, NoronError, SkippedRowsWarning
from noron.forks import check_not_stranded
from noron.messages import Message, joined, sentences, suggest, verbatim
from noron.tables.chunks.parts import Parts
from noron.tables.chunks.rows import Piece, Rows
from noron.tables.column import Column, ColumnStyle, Kind
from noron.tables.inference.conventions import Conventions, Quotation
from noron.tables.inference.kinds import infer, read_as, read_as_told
from noron.tables.io.origin import DatabaseOrigin
from noron.tables.layout import Heading, aliases
from noron.tables.layout.grid import CsvDialect, Originals
from noron.tables.overview import ColumnOverview, Overview
from noron.tables.spelling import fill_gaps, name_key
from noron.tables.stacking.provenance import SOURCE_COLUMN, Provenance

_LONG_TABLE = 50_000
_MOST_ROWS_NAMED = 12


class Table:
    """The rows of data in a file or frame. Get one from ``read_table``.

    Attributes
    ----------
    cells
        Every cell as it was, under tidy column names: text from a CSV file, native types otherwise.
    row_numbers
        The number by which the user knows each row: its row in the sheet, or its place in a frame, from 1.
    rows
        The same cells, to be fetched piece by piece. Those of ``open_table`` may still be on disk.
    path, dialect
        The file, and how its text was saved; None where there is none.
    origin
        Where in a database the rows came from; None if they did not.
    skips
        Those of the ``notes`` that name skipped rows.
    headings
        For each column under a merged cell, all that stands over it, from the top.
    hidden
        Columns that were derived for a model to read, and do not stand beside its predictions.
    originals
        What a workbook held that ``cells`` cannot. A sheet's column of mixed types is text in ``cells``.
    """

    def __init__(
        self,
        conventions: Conventions,
        *,
        path: Path | None,
        dialect: CsvDialect | None,
        origin: DatabaseOrigin | None,
        kinds: Mapping[str, Kind],
        rows: Rows | None = None,
        skips: Sequence[Message] = (),
        headings: Mapping[str, Heading] | None = None,
    ) -> None:
        self.rows = rows or conventions.rows
        self.path = path
        self.dialect = dialect
        self.origin = origin
        self.originals = conventions.originals
        self._conventions = conventions
        self.skips = skips
        self.headings = {name: heading for name, heading in (headings or {}).items() if name in self.rows.schema}
        self._names = {name_key(" ".join(heading)): name for name, heading in self.headings.items()}
        self._names |= {name_key(name): name for name in self.rows.names}
        self._kinds = {self.find(name): _checked(kind) for name, kind in kinds.items()}
        self.hidden: Collection[str] = ()
        self._columns: dict[tuple[str, ColumnStyle | None], Column] = {}

    @cached_property
    def cells(self) -> pl.DataFrame:
        return self.rows.cells()

    @cached_property
    def row_numbers(self) -> pl.Series:
        return self.rows.numbers.whole()

    @property
    def title(self) -> Message:
        """What to call the table at the start of a message."""
        return verbatim(repr(self.path.name)) if self.path else Message("reading.the-table")

    @property
    def conventions(self) -> Conventions:
        return self._conventions

    @property
    def paths(self) -> list[Path]:
        """Every file that was read."""
        return [*self._conventions.provenance.paths] or [*filter(None, [self.path])]

    @property
    def origins(self) -> list[DatabaseOrigin]:
        """Every place in a database that was read."""
        return [*self._conventions.provenance.origins] or [*filter(None, [self.origin])]

    def row_name(self, row: int) -> Message | int:
        """Return what follows the word "row" for a row counted from 0: its number, and in a stack its piece."""
        return self._conventions.provenance.row_name(int(row), self.row_numbers[int(row)])

    def row_names(self, rows: Sequence[int]) -> Message:
        """Name the first few of some rows, and count the rest."""
        named = joined(
            ", ", (name if isinstance(name, str) else str(name) for name in map(self.row_name, rows[:_MOST_ROWS_NAMED]))
        )
        more = len(rows) - _MOST_ROWS_NAMED
        return Message("common.and-more", some=named, more=more) if more > 0 else named

    @property
    def names(self) -> list[str]:
        return list(self.rows.names)

    @property
    def told_kinds(self) -> Mapping[str, Kind]:
        """The columns whose kind the user gave."""
        return self._kinds

    @property
    def height(self) -> int:
        return self.rows.height

    @property
    def notes(self) -> list[Message]:
        """Sentences on how the table was read and what was skipped. Typing a column may add one."""
        return [*dict.fromkeys(self._conventions.notes), *sorted(self._conventions.guesses)]

    @property
    def quotations(self) -> Mapping[Message, Quotation]:
        """For each of the ``notes`` that quotes a cell, other words that do not."""
        return self._conventions.quotations

    @property
    def decimal(self) -> str:
        """The decimal mark of the table's text."""
        return self._conventions.provenance.decimal or self._conventions.table_decimal or "."

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._names

    def __repr__(self) -> str:
        return str(self.overview())

    def overview(self) -> Overview:
        """Type every column, and say how the table was read and what was made of each."""
        columns = []
        self.prepare(self.names)
        for name in self.names:
            try:
                columns.append(ColumnOverview.of(self.column(name)))
            except ColumnError as error:
                columns.append(ColumnOverview.of_failure(name, error))
        return Overview(self.height, self.notes, columns)

    def find(self, name: str) -> str:
        """Return the table's own spelling of a name, ignoring letter case, spacing and how accents are stored."""
        if name not in self:
            raise ColumnError("reading.no-column", table=self.title, name=name, advice=suggest(name, self.names))
        return self._names[name_key(name)]

    def known_as(self, headings: Mapping[str, Heading]) -> "Table":
        """Return the table with its columns also under the names that another sheet gave to the same ``headings``."""
        if not (self.headings or any(heading[1:] for heading in headings.values())):
            return self
        found = aliases({name: self.headings.get(name, (name,)) for name in self.names}, headings)
        known = copy(self)
        names = {**self._names, **{name_key(theirs): ours for theirs, ours in found.items()}}
        known._names = {key: name for key, name in names.items() if name}
        return known

    def also_called(self, names: Mapping[str, str]) -> "Table":
        """Return the table with some columns also under other ``names``, which maps new names to old."""
        known = copy(self)
        known._names = {name_key(new): self.find(old) for new, old in names.items() if old in self} | self._names
        return known

    def warn_of_skips(self) -> None:
        """Tell the caller of a public function about rows that were not taken for data, as the command line would."""
        if self.skips:
            warnings.warn(joined(": ", [self.title, sentences(*self.skips)]), SkippedRowsWarning, stacklevel=3)

    def column(self, name: str, like: ColumnStyle | None = None) -> Column:
        """Return a typed column. With ``like``, it is read as that kind, whatever its cells look like."""
        name = self.find(name)
        if (name, like) in self._columns:
            return self._columns[name, like]
        if like and (found := self._columns.get((name, None))) and found.style == like and not found.unreadable.count():
            return found
        provenance = self._conventions.provenance
        if name in provenance.doubts:
            raise ColumnError(provenance.doubts[name])
        cells = provenance.restated[name] if name in provenance.restated else self.rows.column(name).whole()
        if like:
            column = read_as(cells, like, self._conventions, Message("kinds.as-trained"))
        elif name in self._kinds:
            column = read_as_told(cells, self._kinds[name], self._conventions)
        elif name == SOURCE_COLUMN:
            column = read_as(cells, ColumnStyle("category"), self._conventions, Message("stack.source"))
        else:
            column = infer(cells, self._conventions)
        if self.rows.held is not None:
            self._columns[name, like] = column
        return column

    def batches(self) -> Iterator["Table"]:
        """Yield the rows as tables in memory, whose columns read ``like`` a style are just as they would be in this."""
        if self.rows.held is not None:
            yield self
            return
        for piece in self.rows.pieces:
            yield self._alike(self._conventions, {}, Rows(self.rows.schema, [piece]).in_memory())

    def in_memory(self) -> "Table":
        if self.rows.held is not None:
            return self
        return self._alike(replace(self._conventions, rows=self.rows.in_memory()), self._kinds)

    def renamed(self, names: Mapping[str, str]) -> "Table":
        """Return a table of some of the columns, read by the same conventions. ``names`` maps new names to old."""
        rows = Rows.of(pl.DataFrame([self.cells[old].alias(new) for new, old in names.items()]), self.row_numbers)
        provenance = self._conventions.provenance.renamed(names)
        return self._alike(
            replace(self._conventions, rows=rows, originals=Originals({}, {}), provenance=provenance), {}
        )

    def head(self, count: int) -> "Table":
        """Return the first rows as a table in memory, whose columns are typed by those rows alone."""
        if self.height <= count and self.rows.held is not None:
            return self
        stored = {name: cells[:count] for name, cells in self.originals.cells.items()}
        conventions = replace(
            self._conventions,
            rows=self.rows[:count].in_memory(),
            originals=replace(self.originals, cells=stored),
            notes=[],
            guesses=set(),
            quotations={},
            provenance=self._conventions.provenance[:count],
        )
        return self._alike(conventions, self._kinds)

    def take(self, rows: pl.Series) -> "Table":
        """Return some rows, counted from 0, in that order. Columns that are already typed stay as they were read."""
        check_not_stranded()
        if self.rows.held is None:  # Like a batch, they are read by the whole table's conventions.
            return self._alike(self._conventions, self._kinds, self.rows.take(rows))
        stored = {name: [cells[row] for row in rows] for name, cells in self.originals.cells.items()}
        conventions = replace(
            self._conventions,
            rows=Rows.of(self.cells[rows], self.row_numbers[rows]),
            originals=replace(self.originals, cells=stored),
            provenance=self._conventions.provenance[rows],
        )
        taken = self._alike(conventions, self._kinds)
        taken._columns = {
            key: replace(
                column, values=column.values[rows], unreadable=column.unreadable[rows], cells=column.cells[rows]
            )
            for key, column in list(self._columns.items())
        }
        return taken

    def only(self, names: Sequence[str], stand_ins: Sequence[pl.Series] = ()) -> "Table":
        """Return some columns, typed as they are here, and nothing else: no note, and not where they came from.

        ``stand_ins`` are further columns, of identifiers.
        """
        cells = pl.DataFrame([*map(self.cells.get_column, names), *stand_ins])
        stored = {name: stored for name, stored in self.originals.cells.items() if name in names}
        own = self._conventions
        habits = own.separator, own.decimal, own.date_order
        conventions = Conventions(Rows.of(cells), *habits, originals=Originals(stored, {}), missing=own.missing)
        kept = own.provenance.renamed({name: name for name in names})
        conventions = replace(conventions, provenance=Provenance(None, kept.restated, kept.doubts, kept.texts))
        kinds = {name: kind for name, kind in self._kinds.items() if name in names}
        kinds |= {column.name: "identifier" for column in stand_ins}
        part = Table(conventions, path=None, dialect=self.dialect, origin=None, kinds=kinds)
        part._columns = {key: column for key, column in self._columns.items() if key[0] in names}
        return part

    def told(self, kinds: Mapping[str, Kind]) -> "Table":
        """Return the table with those of the ``kinds`` that name its columns."""
        own = {name: kind for name, kind in kinds.items() if name in self}
        return self._alike(self._conventions, {**self._kinds, **own}) if own else self

    def with_columns(
        self, columns: Sequence[pl.Series], kinds: Mapping[str, Kind], notes: Sequence[Message]
    ) -> "Table":
        """Return the table with further, ``hidden`` columns. They replace any of the same names."""
        own = self._conventions
        conventions = replace(
            own,
            rows=Rows.of(self.cells.with_columns(columns), self.row_numbers),
            notes=[*own.notes, *notes],
            missing={**own.missing, **dict.fromkeys(kinds, ())},
        )
        table = self._alike(conventions, {**self._kinds, **kinds})
        table._names = self._names | table._names
        table._columns = {key: column for key, column in self._columns.items() if key[0] not in kinds}
        table.hidden = {*self.hidden, *kinds}
        return table

    def made_into(
        self, columns: Sequence[pl.Series], kinds: Mapping[str, Kind], notes: Sequence[Message], hidden: Collection[str]
    ) -> "Table":
        """Return a table of other rows that were derived from these, which is written back as this one would be."""
        own = self._conventions
        habits = own.separator, self.decimal, own.date_order
        conventions = Conventions(Rows.of(pl.DataFrame(columns)), *habits, [*notes], missing=dict.fromkeys(kinds, ()))
        table = Table(
            conventions, path=self.path, dialect=self.dialect, origin=self.origin, kinds=kinds, skips=self.skips
        )
        table.hidden = hidden
        return table

    def _alike(self, conventions: Conventions, kinds: Mapping[str, Kind], rows: Rows | None = None) -> "Table":
        source: dict[str, Any] = {"path": self.path, "dialect": self.dialect, "origin": self.origin}
        alike = Table(conventions, **source, kinds=kinds, rows=rows, skips=self.skips, headings=self.headings)
        alike.hidden = self.hidden
        if alike.names == self.names:
            alike._names = self._names
        return alike

    def prepare(self, names: Iterable[str]) -> None:
        """Type some columns of a long table in memory side by side. Any error is left for ``column`` to raise."""
        if self.height < _LONG_TABLE or self.rows.held is None:
            return
        pool = ThreadPoolExecutor(pl.thread_pool_size())
        try:
            wait([pool.submit(self.column, name) for name in names])
        finally:
            pool.shutdown(cancel_futures=True)

    def typed_cells(self) -> pl.DataFrame:
        """Return ``cells``, with a text file's columns as numbers where they are all plain ones and nothing is lost."""
        return self.typed_rows().cells()

    def typed_rows(self) -> Rows:
        """Return ``rows``, typed as by ``typed_cells``."""
        if not self.dialect:
            return self.rows
        provenance = self._conventions.provenance
        texts = [
            name for name, dtype in self.rows.schema.items() if dtype == pl.String and name not in provenance.texts
        ]
        found = {name: self._plain_type(name) for name in texts if name not in provenance.doubts}
        numbers = {name: dtype for name, dtype in found.items() if dtype != pl.String}
        schema = {**self.rows.schema, **numbers}

        def typed(cells: pl.Series) -> pl.Series:
            name = cells.name
            return _as_type(provenance.restated.get(name, cells), numbers[name]) if name in numbers else cells

        def fetch(piece: Piece, names: list[str]) -> pl.DataFrame:
            return pl.DataFrame([*map(typed, piece.fetch(names))])

        return Rows(
            schema, [replace(piece, fetch=partial(fetch, piece)) for piece in self.rows.pieces], self.rows.spill
        )

    def _plain_type(self, name: str) -> pl.DataType:
        if (restated := self._conventions.provenance.restated.get(name)) is None:
            return self._conventions.plain_type(self.rows.column(name))
        return replace(self._conventions, decimal=".").plain_type(Parts.of(restated))

    def plain_numbers(self, text: pl.Series) -> pl.Series:
        """Return some of this table's text as numbers if nothing is lost by that, and otherwise as it is."""
        return _as_type(text, self._conventions.plain_type(Parts.of(text)))


def _as_type(text: pl.Series, dtype: pl.DataType) -> pl.Series:
    return fill_gaps(
        text.cast(dtype, strict=False), text, lambda rest: rest.str.strip_chars().cast(dtype, strict=False)
    )


def _checked(kind: Kind) -> Kind:
    if kind not in get_args(Kind):
        raise NoronError("reading.bad-kind", kind=kind, advice=suggest(str(kind), get_args(Kind)))
    return kind
