"""Settling cells that read two ways, such as 1.234 and 03/04/2025.

The user's option decides first, then the column's own cells, then the other columns, then what training saw.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import polars as pl

from noron.errors import ColumnError
from noron.tables.column import ColumnStyle
from noron.tables.dates import DateOrder, looks_like_date, order_shown, two_way_dates
from noron.tables.grid import Originals
from noron.tables.numbers import OTHER_MARK, is_whole_money, looks_like_number, mark_of_money, mark_shown, two_way_cells
from noron.tables.spelling import is_missing

_SAMPLED_CELLS = 40
_Habit = TypeVar("_Habit", bound=str)


def sample_of(text: pl.Series) -> list[str]:
    """Return a few cells from all over a column, leaving out those that stand for missing values."""
    rows = text.is_not_null().arg_true()
    sample = rows.sample(_SAMPLED_CELLS, seed=0, with_replacement=True) if len(rows) > _SAMPLED_CELLS else rows
    return [cell for cell in text.gather(sample).to_list() if not is_missing(cell)]


def may_be(sample: list[str], looks_right: Callable[[str], bool]) -> bool:
    """Say from a sample whether a column is worth reading in full as some kind."""
    return sum(count for cell, count in Counter(sample).items() if looks_right(cell)) >= len(sample) / 4


@dataclass(frozen=True)
class Conventions:
    """The habits of writing that a table's columns share."""

    cells: pl.DataFrame
    row_numbers: pl.Series
    """Each row's number as the user would count it, for messages."""
    separator: str | None = None
    decimal: str | None = None
    date_order: DateOrder | None = None
    notes: list[str] = field(default_factory=list)
    originals: Originals = field(default_factory=lambda: Originals({}, {}))

    @cached_property
    def table_decimal(self) -> str | None:
        """The decimal mark that the user gave, or that the columns agree on."""
        return self.decimal or _agreed(mark_shown(self.typed(text)) for text in self._columns_of(looks_like_number))

    @cached_property
    def table_order(self) -> DateOrder | None:
        return _agreed(map(order_shown, self._columns_of(looks_like_date)))

    def stored_numbers(self, name: str) -> pl.Series | None:
        """Return the numbers that a workbook stored as such among a column's text, or None for any other column."""
        if (cells := self.originals.cells.get(name)) is None:
            return None
        return pl.Series([float(cell) if type(cell) in (int, float) else None for cell in cells], dtype=pl.Float64)

    def typed(self, text: pl.Series) -> pl.Series:
        """Return a column without its stored numbers, which neither have a decimal mark nor are in doubt about one."""
        stored = self.stored_numbers(text.name)
        return text if stored is None else text.set(stored.is_not_null(), None)

    def settle_decimal(self, text: pl.Series, like: ColumnStyle) -> str | None:
        """Return the decimal mark of a column whose cells prove none, or None if it makes no difference."""
        if not len(doubtful := two_way_cells(self.typed(text))):
            return None
        cell: str = doubtful[0]
        written = "." if "." in cell else ","
        if is_whole_money(cell):
            return OTHER_MARK[written]
        by_size = {"decimal": written, "thousands": OTHER_MARK[written], None: None}[like.lone_mark]
        if mark := self.table_decimal or mark_of_money(cell) or by_size or like.decimal:
            return mark
        # Commas between cells go with decimal points, unless 850 beside 1.200 hints at points between thousands.
        hints_at_thousands = written == "." and doubtful.str.ends_with("0").any() and len(doubtful) < text.count()
        if self.separator == "," and not hints_at_thousands:
            self.notes.append(f"Took the point as the decimal mark in column {text.name!r}, which has {cell!r}.")
            return "."
        raise ColumnError(
            f"{self.describe(text, cell)}, where {written!r} could mark decimals or thousands, and nothing else "
            "in the table tells which. Give the decimal mark: --decimal . or --decimal , (in Python, decimal=)."
        )

    def settle_order(self, text: pl.Series, like: ColumnStyle) -> DateOrder | None:
        """Return the order of a column whose dates prove none, or None if it makes no difference."""
        if not len(doubtful := two_way_dates(text)):
            return None
        if doubtful.str.contains(r"^ *[0-9]+\.").all():  # No country writes the month first with dots.
            return self.table_order or "dmy"
        if order := self.table_order or like.date_order:
            return order
        raise ColumnError(
            f"{self.describe(text, doubtful[0])}, where either the day or the month could come first, and nothing "
            "else in the table tells which. Give --date-order dmy or --date-order mdy (in Python, date_order=)."
        )

    def describe(self, cells: pl.Series, cell: str | float) -> str:
        """Begin a sentence about the first cell of a column that holds this."""
        return f"Column {cells.name!r} has {cell!r} in row {self.row_numbers[(cells == cell).arg_true()[0]]}"

    def _columns_of(self, looks_right: Callable[[str], bool]) -> list[pl.Series]:
        return [column for column in self.cells if column.dtype == pl.String and may_be(sample_of(column), looks_right)]


def _agreed(habits: Iterable[_Habit | None]) -> _Habit | None:
    shown = {habit for habit in habits if habit}
    return shown.pop() if len(shown) == 1 else None
