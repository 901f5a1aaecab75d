"""What the readers of xlsx, xls and ods have in common: a sheet as they give it, and the limits on its size.

A few bytes of a workbook can stand for gigabytes of cells, so each reader counts before room is made for them.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from noron.errors import FileError
from noron.messages import Message
from noron.tables.io.excel.formulas import Formulas
from noron.tables.layout.grid import MOST_REPEATED_TEXT, Merge, NumberFormat, check_repeated_text, check_width

MOST_CELLS = 50_000_000
MOST_BLANKS, BLANKS_PER_CELL = 10_000_000, 50
MOST_REPEATS = 5_000_000
LAST_DAY = 2_958_466
"""The serial number of the year 10000. No date, time or duration is so large."""


@dataclass
class Markup:
    """Facts about one sheet. Rows and columns count from 0."""

    formats: dict[int, NumberFormat] = field(default_factory=dict)
    """The format of most numbers in each column."""
    merges: list[Merge] = field(default_factory=list)
    formulas: Formulas = field(default_factory=Formulas)
    size: int = 0
    """Its cells, leaving out blank rows and columns."""
    used: tuple[Sequence[int], Sequence[int]] | None = None
    """Where the rows and columns really stand, if calamine was given them without the blank ones between."""


@dataclass(frozen=True)
class Tab:
    """A sheet that is open. ``rows`` yields the place and cells of each filled row. An empty cell is None."""

    columns: Sequence[int]
    rows: Callable[[], Iterable[tuple[int, Sequence[Any]]]]
    markup: Markup


class Budget:
    """Counts what all the open sheets hold, against the limits for a workbook that unpacks to ``size`` bytes."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._cells = self._filled = self._repeats = self._text = self._waived = 0

    def add_sheet(self, sheet: str, rows: int, columns: int, filled: int) -> None:
        """Count a sheet by its rows and columns that are not blank."""
        check_width(columns)
        self._cells += rows * columns
        self._filled += filled
        most = min(MOST_CELLS, MOST_BLANKS + (1 + BLANKS_PER_CELL) * self._filled)
        if self._cells > most:
            limit = Message("workbooks.limit" if most == MOST_CELLS else "workbooks.sparse-limit", most=most)
            code = "workbooks.large-sheet" if rows * columns > most else "workbooks.large-sheets"
            raise FileError(code, name=sheet, rows=rows, columns=columns, limit=limit)

    def add_repeats(self, cells: int) -> None:
        self._repeats += cells
        if self._repeats > MOST_REPEATS:
            raise FileError("workbooks.too-many-repeats", most=MOST_REPEATS)

    def waives(self, most_text: int) -> bool:
        """Say whether text that is at most so many bytes need not be counted."""
        is_little = self._waived + most_text <= self._size + MOST_REPEATED_TEXT // 4
        self._waived += is_little * most_text
        return is_little

    @property
    def has_much_text(self) -> bool:
        return self._text > self._size + 2**24

    def add_text(self, size: int) -> None:
        self._text += size
        check_repeated_text(self._text - self._size)
