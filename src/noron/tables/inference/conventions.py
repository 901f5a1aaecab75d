"""Settling cells that read two ways, such as 1.234 and 03/04/2025.

The user's option decides first, then the column's own cells, then the other columns, then what training saw.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, wraps
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar, cast

import polars as pl

from noron.errors import ColumnError
from noron.messages import Message
from noron.tables.chunks.parts import Parts
from noron.tables.chunks.rows import Rows
from noron.tables.column import ColumnStyle
from noron.tables.inference.dates import DateOrder, looks_like_date, order_shown, two_way_dates
from noron.tables.inference.missing_codes import EVERY_COLUMN, Codes
from noron.tables.inference.numbers import (
    OTHER_MARK,
    is_whole_money,
    looks_like_number,
    mark_of_money,
    mark_shown,
    two_way_cells,
    usual_unit,
)
from noron.tables.io.excel.misdated import Misdated, find_misdated, is_month
from noron.tables.io.frames import simplified
from noron.tables.io.lossless import loses_decimals, plain_numbers
from noron.tables.layout.grid import Originals
from noron.tables.spelling import is_missing, name_key
from noron.tables.stacking.provenance import Provenance

_SAMPLED_CELLS = 40
_Question = ParamSpec("_Question")
_Answer = TypeVar("_Answer")
_Habit = TypeVar("_Habit", bound=str)


def sample_of(text: pl.Series) -> list[str]:
    """Return a few cells from all over a column, leaving out those that stand for missing values."""
    sample = drawn(text.drop_nulls() if text.has_nulls() else text, _SAMPLED_CELLS).to_list()
    blanks = set(filter(is_missing, set(sample)))
    return [cell for cell in sample if cell not in blanks]


def drawn(column: pl.Series, count: int) -> pl.Series:
    """Return at most so many cells from all over a column: those of the same rows, for every column of a table."""
    return column.gather(_random_rows(len(column), count)) if len(column) > count else column


@lru_cache(maxsize=16)
def _random_rows(height: int, count: int) -> pl.Series:
    return pl.Series(random.Random(0).sample(range(height), count), dtype=pl.get_index_type())


def may_be(sample: list[str], looks_right: Callable[[str], bool]) -> bool:
    """Say from a sample whether a column is worth reading in full as some kind."""
    return sum(count for cell, count in Counter(sample).items() if looks_right(cell)) >= len(sample) / 4


def remembered(
    find: Callable[Concatenate["Conventions", _Question], _Answer],
) -> Callable[Concatenate["Conventions", _Question], _Answer]:
    """Every batch of a long table asks the same questions, and each answer may take a pass through a column."""

    @wraps(find)
    def recall(self: "Conventions", /, *question: _Question.args, **named: _Question.kwargs) -> _Answer:
        if (key := (find.__name__, *question, *named.items())) not in self.answers:
            self.answers[key] = find(self, *question, **named)
        return cast(_Answer, self.answers[key])

    return recall


class Quotation(NamedTuple):
    """What a note says ``without`` the cell that it quotes from a ``column``, and the ``number`` if that is one."""

    without: Message
    column: str
    number: float | None = None


@dataclass(frozen=True)
class Conventions:
    """The habits of writing that a table's columns share. They are found from all the ``rows``, never from a batch."""

    rows: Rows
    separator: str | None = None
    decimal: str | None = None
    date_order: DateOrder | None = None
    notes: list[Message] = field(default_factory=list)
    originals: Originals = field(default_factory=lambda: Originals({}, {}))
    missing: Mapping[str, Codes] = field(default_factory=dict)
    """The missing-value codes that the user gave, by column."""
    guesses: set[Message] = field(default_factory=set)
    """A sentence on each column that had to be settled by custom."""
    quotations: dict[Message, Quotation] = field(default_factory=dict)
    """For each of those sentences that quotes a cell, which a model must not keep."""
    provenance: Provenance = field(default_factory=Provenance)
    answers: dict[object, object] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def table_decimal(self) -> str | None:
        """The decimal mark that the user gave, or that the columns agree on."""
        return self.decimal or _agreed(map(self.mark_of, self.columns_of(looks_like_number)))

    @cached_property
    def table_order(self) -> DateOrder | None:
        return _agreed(map(self.order_of, self.columns_of(looks_like_date)))

    @remembered
    def mark_of(self, name: str) -> str | None:
        if name in self.provenance.restated:
            return "."
        return self.decimal or mark_shown(self._text(name).map(self._typed))

    @remembered
    def order_of(self, name: str) -> DateOrder | None:
        return self.date_order or order_shown(self._text(name))

    @remembered
    def unit_of(self, name: str) -> str | None:
        if self._is_plain(name):
            return None
        unit = usual_unit(excerpt := self._excerpt(name))
        return None if is_month(unit, excerpt) else unit

    @remembered
    def misdated(self, name: str) -> Misdated:
        if self._is_plain(name):
            return Misdated()
        return find_misdated(self._excerpt(name), self._text(name), self.date_order)

    @remembered
    def _is_plain(self, name: str) -> bool:
        """Say whether a column's excerpt is all bare numbers. That is quicker than searching it for units or dates."""
        excerpt = self._excerpt(name)
        return all(cells.cast(pl.Float64, strict=False).count() == cells.count() for cells in (excerpt[:20], excerpt))

    def note_misdated(self, name: str) -> bool:
        """Tell the user if a spreadsheet turned some of a column's numbers into dates, and return whether it did."""
        if is_found := (found := self.misdated(name)) != Misdated():
            self.quote(found.note(name), Quotation(found.note_without_cells(name), name))
        return is_found

    def quote(self, guess: Message, quotation: Quotation) -> None:
        self.guesses.add(guess)
        self.quotations[guess] = quotation

    @remembered
    def first_of(self, name: str) -> str | None:
        return cast(str | None, self._text(name).first())

    def codes_given(self, name: str) -> Codes | None:
        """Return the missing-value codes that the user gave for a column, or None if they are left to be found."""
        own = (codes for column, codes in self.missing.items() if name_key(column) == name_key(name))
        return next(own, self.missing.get(EVERY_COLUMN))

    def beside(self, name: str, step: int) -> str | None:
        """Return the name of the column so many places to the right, if there is one."""
        place = self._places[name] + step
        return self.rows.names[place] if 0 <= place < len(self._places) else None

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.rows.names)}

    def stored_numbers(self, name: str) -> pl.Series | None:
        """Return the numbers that a workbook stored as such among a column's text, or None for any other column."""
        if (cells := self.originals.cells.get(name)) is None:
            return None
        return pl.Series([float(cell) if type(cell) in (int, float) else None for cell in cells], dtype=pl.Float64)

    @remembered
    def settle_decimal(self, name: str, like: ColumnStyle) -> str | None:
        """Return the decimal mark of a column whose cells prove none, or None if it makes no difference."""
        text = self._text(name)
        doubtful = text.map(self._typed).map(two_way_cells)
        if (cell := doubtful.first()) is None:
            return None
        written = "." if "." in cell else ","
        if is_whole_money(cell):
            return OTHER_MARK[written]
        by_size = {"decimal": written, "thousands": OTHER_MARK[written], None: None}[like.lone_mark]
        if mark := self.table_decimal or mark_of_money(cell) or by_size or like.decimal:
            return mark
        # Commas between cells go with decimal points, unless 850 beside 1.200 hints at points between thousands.
        hints_at_thousands = (
            written == "."
            and any(part.str.ends_with("0").any() for part in doubtful)
            and sum(map(len, doubtful)) < sum(part.count() for part in text)
        )
        if self.separator == "," and not hints_at_thousands:
            without = Message("kinds.took-point-unquoted", name=name)
            self.quote(Message("kinds.took-point", name=name, cell=cell), Quotation(without, name))
            return "."
        raise ColumnError("reading.which-decimal", cell=self.describe(name, cell), mark=written)

    @remembered
    def settle_order(self, name: str, like: ColumnStyle) -> DateOrder | None:
        """Return the order of a column whose dates prove none, or None if it makes no difference."""
        doubtful = self._text(name).map(two_way_dates)
        if (cell := doubtful.first()) is None:
            return None
        if all(part.str.contains(r"^ *[0-9]+\.").all() for part in doubtful):  # No one puts the month first with dots.
            return self.table_order or "dmy"
        if order := self.table_order or like.date_order:
            return order
        raise ColumnError("reading.which-date-order", cell=self.describe(name, cell))

    def plain_type(self, text: Parts) -> pl.DataType:
        """Return the type of number that some of the table's text can be without loss, or else String."""
        found, are_whole = False, True
        for part in map(plain_numbers, text):
            if part is None:
                return pl.String()
            found |= part.count() > 0
            are_whole = are_whole and part.cast(pl.Int64, strict=False).count() == part.count()
        if are_whole:
            return pl.Int64() if found else pl.String()
        mark = self.decimal or mark_shown(text) or self.table_decimal
        is_sure = mark == "." or (not mark and self.separator == ",") or text.map(two_way_cells).first() is None
        return pl.Float64() if is_sure and not loses_decimals(text) else pl.String()

    def describe(self, name: str, cell: str | float) -> Message:
        """Begin a sentence about the first cell of a column that holds this."""
        if self.provenance.labels is not None:
            row = simplified(self.cells_of(name).whole()).eq_missing(cell).arg_true()[0]
            named = self.provenance.row_name(row, self.rows.numbers.whole()[row])
            return Message("reading.cell", name=name, cell=cell, row=named)
        rows, _ = self.rows.parted(lambda piece: simplified(piece.column(name)).eq_missing(cell))
        return Message("reading.cell", name=name, cell=cell, row=rows.numbers.first())

    def cells_of(self, name: str) -> Parts:
        """Return the cells by which a column is typed."""
        restated = self.provenance.restated.get(name)
        return self.rows.column(name) if restated is None else Parts.of(restated)

    def _text(self, name: str) -> Parts:
        column = self.cells_of(name)
        return (
            column if self.rows.schema[name] == pl.String else column.map(lambda part: simplified(part).cast(pl.String))
        )

    @remembered
    def _excerpt(self, name: str) -> pl.Series:
        return self._text(name).excerpt()

    def _typed(self, text: pl.Series) -> pl.Series:
        """Return a column without its stored and misdated numbers, which neither show a decimal mark nor need one."""
        if marks := self.misdated(text.name).marks:
            text = text.set(text.is_in([*marks]), None)
        stored = self.stored_numbers(text.name)
        return text if stored is None else text.set(stored.is_not_null(), None)

    def columns_of(self, looks_right: Callable[[str], bool]) -> list[str]:
        """Return the columns of text in which many cells look like some kind."""
        texts = (name for name, dtype in self.rows.schema.items() if dtype == pl.String)
        return [name for name in texts if may_be(sample_of(self._excerpt(name)), looks_right)]


def _agreed(habits: Iterable[_Habit | None]) -> _Habit | None:
    shown = {habit for habit in habits if habit}
    return shown.pop() if len(shown) == 1 else None
