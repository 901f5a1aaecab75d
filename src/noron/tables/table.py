"""A table's cells as they were, and its columns typed on demand."""

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from typing import get_args

import polars as pl

from noron.errors import ColumnError, NoronError, suggest
from noron.tables.column import Column, ColumnStyle, Kind
from noron.tables.conventions import Conventions
from noron.tables.grid import Dialect, Originals
from noron.tables.kinds import infer, read_as
from noron.tables.numbers import mark_shown, two_way_cells
from noron.tables.origin import Origin
from noron.tables.overview import ColumnOverview, Overview
from noron.tables.spelling import name_key

_LONG_TABLE = 50_000


class Table:
    """The rows of data in a file or frame. Get one from ``read_table``.

    Attributes
    ----------
    cells
        Every cell as it was, under tidy column names: text from a CSV file, native types otherwise.
    row_numbers
        The number by which the user knows each row: its row in the sheet, or its place in a frame, from 1.
    path, dialect
        The file, and how its text was saved; None where there is none.
    origin
        Where in a database the rows came from; None if they did not.
    originals
        What a workbook held that ``cells`` cannot. A sheet's column of mixed types is text in ``cells``.
    """

    def __init__(
        self,
        conventions: Conventions,
        *,
        path: Path | None,
        dialect: Dialect | None,
        origin: Origin | None,
        kinds: Mapping[str, Kind],
    ) -> None:
        self.cells = conventions.cells
        self.row_numbers = conventions.row_numbers
        self.path = path
        self.dialect = dialect
        self.origin = origin
        self.originals = conventions.originals
        self._conventions = conventions
        self._names = {name_key(name): name for name in self.cells.columns}
        self._kinds = {self.find(name): _checked(kind) for name, kind in kinds.items()}
        self._columns: dict[tuple[str, ColumnStyle | None], Column] = {}

    @property
    def title(self) -> str:
        """What to call the table at the start of a message."""
        return repr(self.path.name) if self.path else "The table"

    @property
    def names(self) -> list[str]:
        return self.cells.columns

    @property
    def height(self) -> int:
        return self.cells.height

    @property
    def notes(self) -> list[str]:
        """Sentences on how the table was read and what was skipped. Typing a column may add one."""
        return list(dict.fromkeys(self._conventions.notes))

    @property
    def decimal(self) -> str:
        """The decimal mark of the table's text."""
        return self._conventions.table_decimal or "."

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
            raise ColumnError(f"{self.title} has no column {name!r}. {suggest(name, self.names)}")
        return self._names[name_key(name)]

    def column(self, name: str, like: ColumnStyle | None = None) -> Column:
        """Return a typed column. With ``like``, it is read as that kind, whatever its cells look like."""
        name = self.find(name)
        if (name, like) not in self._columns:
            cells = self.cells[name]
            if like:
                column = read_as(cells, like, self._conventions, "it was read so in training")
            elif name in self._kinds:
                column = read_as(cells, ColumnStyle(self._kinds[name]), self._conventions, "you said so")
            else:
                column = infer(cells, self._conventions)
            self._columns[name, like] = column
        return self._columns[name, like]

    def renamed(self, names: Mapping[str, str]) -> "Table":
        """Return a table of some of the columns, read by the same conventions. ``names`` maps new names to old."""
        cells = pl.DataFrame([self.cells[old].alias(new) for new, old in names.items()])
        conventions = replace(self._conventions, cells=cells, originals=Originals({}, {}))
        return Table(conventions, path=self.path, dialect=self.dialect, origin=self.origin, kinds={})

    def take(self, rows: pl.Series) -> "Table":
        """Return some rows, counted from 0, in that order. Columns that are already typed stay as they were read."""
        stored = {name: [cells[row] for row in rows] for name, cells in self.originals.cells.items()}
        conventions = replace(
            self._conventions,
            cells=self.cells[rows],
            row_numbers=self.row_numbers[rows],
            originals=replace(self.originals, cells=stored),
        )
        taken = Table(conventions, path=self.path, dialect=self.dialect, origin=self.origin, kinds=self._kinds)
        taken._columns = {
            key: replace(
                column, values=column.values[rows], unreadable=column.unreadable[rows], cells=column.cells[rows]
            )
            for key, column in list(self._columns.items())
        }
        return taken

    def prepare(self, names: Iterable[str]) -> None:
        """Type some columns of a long table side by side. Any error is left for ``column`` to raise."""
        if self.height < _LONG_TABLE:
            return
        notes, pool = self._conventions.notes, ThreadPoolExecutor(pl.thread_pool_size())
        earlier = len(notes)
        try:
            wait([pool.submit(self.column, name) for name in names])
        finally:
            pool.shutdown(cancel_futures=True)
        notes[earlier:] = sorted(notes[earlier:])  # Whichever thread came first.

    def typed_cells(self) -> pl.DataFrame:
        """Return ``cells``, with a text file's columns as numbers where they are all plain ones and nothing is lost."""
        return pl.DataFrame([*map(self.plain_numbers, self.cells)]) if self.dialect else self.cells

    def plain_numbers(self, text: pl.Series) -> pl.Series:
        """Return some of this table's text as numbers if nothing is lost by that, and otherwise as it is."""
        cells = text.str.strip_chars().replace("", None)
        if (
            not cells.count()
            or not cells.str.contains(r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?$").all()
        ):
            return text
        if (whole := cells.cast(pl.Int64, strict=False)).count() == cells.count():
            return whole
        conventions = self._conventions
        mark = conventions.decimal or mark_shown(cells) or conventions.table_decimal
        is_sure = mark == "." or (not mark and conventions.separator == ",") or not len(two_way_cells(cells))
        return cells.cast(pl.Float64) if is_sure else text


def _checked(kind: Kind) -> Kind:
    if kind not in get_args(Kind):
        raise NoronError(f"There is no kind of column called {kind!r}. {suggest(str(kind), get_args(Kind))}")
    return kind
