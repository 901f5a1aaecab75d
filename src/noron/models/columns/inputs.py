"""The contract of a column that a model learns from, and reading several such columns at once."""

import math
import operator
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, repeat
from typing import Any, Literal

import numpy as np
import polars as pl

from noron.arrays import Flags, Floats, Integers
from noron.messages import Message
from noron.models.columns.groupings import Existence, Grouping
from noron.models.columns.knots import Rulers
from noron.networks.network import Basis
from noron.tables import Column, ColumnStyle, Table

FEWEST_ROWS, MOST_CATEGORIES = 10, 10_000
_CELLS_AT_ONCE, _FEWEST_AT_ONCE = 2**15, 256
_ENOUGH_BLANKS, _ENOUGH_BLANK_SHARE = 5, 0.05

Cycle = Literal["day", "week", "year"]
Cells = list[Floats]
_NAME = operator.attrgetter("name")
"""A vector for each input: numbers as they are, NaN if blank, and categories by their row in the embedding table."""


class Input:
    """The contract of every kind of input. A kind is also a tagged ``msgspec.Struct``, its saved form.

    A kind reads each cell as one number, and gives that a position among the ``rows`` of its embedding table.
    What is written here suits a column of separate values, each with a row of its own, so a kind overrides the rest.
    """

    __slots__ = ()

    name: str
    style: ColumnStyle
    shares: list[float]  # Of the training rows, for each cell of the ``grid``.
    is_continuous = False  # Whether the rows of its embedding are in order, and a cell may lie between two.
    labels: Sequence[str] = ()  # The user's names for its separate values.
    grouping: Grouping | None = None
    trimmed = 0.0  # The share of training rows whose values were too rare to be kept.
    cycle: Cycle | None = None
    view = 0  # Tells apart those of a column's further inputs that have no cycle.

    @classmethod
    @abstractmethod
    def takes(cls, column: Column) -> bool:
        """Say whether a column is of this kind."""

    @classmethod
    @abstractmethod
    def of(cls, column: Column, people: Integers, most_states: int) -> "Input | None":
        """Describe a training column, or return None if nothing in it is shared by enough of the rows' ``people``."""

    def further_inputs(self, table: Table, rows: pl.Series, people: Integers) -> Iterable["Input"]:
        """Return other views of the same cells, under the same name, going by the marked training ``rows``."""
        return ()

    def as_time(self, table: Table, rows: pl.Series) -> "Input":
        """Return it as the column that dates the marked training ``rows``."""
        return self

    def thinned(self, bends: list[int]) -> "Input":
        """If it is continuous, return it with ``table_knots`` only at the ends and these places of its ``grid``."""
        return self

    @property
    def unthinned(self) -> "Input":
        """It with a row for every cell of its ``grid``. People are counted by those rows."""
        return self

    @property
    def is_bent(self) -> bool:
        """Whether it is continuous, and its embedding can be other than a straight line."""
        return len(self.table_knots) > 2

    def rescaled(self, column: Column) -> Column:
        """Return a new table's column in the units of training."""
        return column

    @abstractmethod
    def read(self, column: Column) -> Floats:
        """Return a column's cells."""

    def positions(self, cells: Floats) -> Floats:
        return cells

    @property
    def ruler(self) -> list[float]:
        """The knots, if its ``positions`` are the places of its ``measures`` along them. These are placed together."""
        return []

    def measures(self, cells: Floats) -> Floats:
        """Return the numbers that are placed along its ``ruler``, or without one, its positions."""
        return self.positions(cells)

    @abstractmethod
    def spelled_out(self, cells: Floats) -> list[Any]:
        """Return the inputs of a network that has no embeddings. If training had blanks, the last flags those."""

    @property
    def grid(self) -> Floats:
        """The cells that stand for the column in explanations."""
        return np.arange(len(self.shares), dtype=float)

    @property
    def range_edges(self) -> list[float]:
        """The edges of the ranges in which it is explained, or none if that is done value by value."""
        return []

    @property
    def typical_cell(self) -> float:
        return float(np.argmax(self.shares))

    @property
    def table_knots(self) -> list[float]:
        """If it is continuous, the values at the rows of its embedding table."""
        return []

    @property
    def rows(self) -> int:
        """Of its embedding table: for its values, for the ``blank``, and unless it is continuous, for unseen values."""
        return self.blank + (1 if self.is_continuous else 2)

    @property
    def blank(self) -> int:
        return len(self.table_knots or self.shares)

    @property
    def blank_cell(self) -> float:
        return self.blank

    @property
    @abstractmethod
    def blanks(self) -> float:
        """Their share of the training rows."""

    @property
    def had_blanks(self) -> bool:
        return self.blanks > 0

    @property
    def missing_share(self) -> float:
        return self.blanks + self.trimmed

    @property
    def is_existence(self) -> bool:
        """Whether all that counts is that a cell is filled in."""
        return isinstance(self.grouping, Existence)

    def is_blank(self, cells: Floats) -> Flags:
        return np.equal(cells, self.blank)

    def is_missing(self, cells: Floats) -> Flags:
        """Mark the blanks, and the values that have no row of their own."""
        return self.is_blank(cells) if self.is_continuous else cells >= self.blank

    @abstractmethod
    def with_blanks(self) -> "Input":
        """Return it with room in its embedding to tell a blank from its values."""

    @abstractmethod
    def basis(self, steps: float, spikes: float) -> Basis | None:
        """Return the shapes from which its embedding is learned, or None if each row is learned alone."""

    def line(self, *, carried_on: bool = True) -> Floats | None:
        """Return what a linear model is fed at each row of its embedding, or None if each has a weight of its own."""
        return None

    def usual_range(self, rows: int, numbers: int) -> tuple[float, float]:
        """Return where ordinary new cells lie, after training on so many ``rows`` and columns of ``numbers``."""
        return -math.inf, math.inf

    @abstractmethod
    def is_odd(self, column: Column, usual: tuple[float, float]) -> pl.Series:
        """Mark the values that are unlike those in training."""

    @property
    @abstractmethod
    def oddity(self) -> Message:
        """What a note says of such a value."""

    @abstractmethod
    def drift(self, cells: Floats, usual: tuple[float, float], rows: int, least: float) -> Message | None:
        """Say how new cells differ from so many training ``rows``, if more than the ``least`` share of them do."""


class Lineup(list[Input]):
    """Inputs that are placed again and again, with their knots kept ready. It is never changed."""

    def __init__(self, inputs: Iterable[Input] = ()) -> None:
        super().__init__(inputs)
        rulers = [source.ruler for source in self]
        self._rulers = Rulers(rulers)
        self._others = [place for place, source in enumerate(self) if not rulers[place] or source.cycle]

    def positions(self, cells: Iterable[Floats]) -> Floats:
        """Take a block of rows at a time, which stays in the cache while it is turned from columns into rows."""
        cells = [*cells]
        rows, size = len(cells[0]), max(_FEWEST_AT_ONCE, _CELLS_AT_ONCE // len(self))
        for place in self._others:
            cells[place] = self[place].measures(cells[place])
        matrix = np.empty((rows, len(self)), np.float32)
        for top in range(0, rows, size):
            block = np.array(cells if rows <= size else [vector[top : top + size] for vector in cells], float)
            self._rulers.place(block)
            matrix[top : top + size] = block.T
        return matrix


def knows_blanks(source: Input, rows: int) -> bool:
    """Say whether so many training ``rows`` had enough blanks in a column to show what one means."""
    is_enough = round(source.blanks * rows) >= _ENOUGH_BLANKS or source.blanks >= _ENOUGH_BLANK_SHARE
    return is_enough or (source.is_existence and source.had_blanks)


def with_further_inputs(inputs: list[Input], table: Table, rows: pl.Series, people: Integers) -> list[Input]:
    return [each for source in inputs for each in (source, *source.further_inputs(table, rows, people))]


def places_by_column(inputs: list[Input]) -> dict[str, list[int]]:
    """Return the places of each column's inputs: its main one, then any further ones."""
    return {name: [*places] for name, places in groupby(range(len(inputs)), lambda place: inputs[place].name)}


def main_place(inputs: list[Input], column: str) -> int:
    """Return the place of a column's main input."""
    return operator.indexOf(map(_NAME, inputs), column)


def main_inputs(inputs: list[Input]) -> list[Input]:
    """Return one input for each column."""
    return [inputs[places[0]] for places in places_by_column(inputs).values()]


def column_for(source: Input, table: Table) -> Column:
    """Return an input's column, read as in training. One that the table lacks is all blank."""
    if source.name in table:
        return source.rescaled(table.column(source.name, source.style))
    blanks = pl.Series(source.name, dtype=pl.String).clear(table.height)
    values = blanks if source.style.kind in ("category", "text") else blanks.cast(pl.Float64)
    return Column(source.name, source.style, Message("columns.absent"), values, blanks, blanks)


def read(inputs: list[Input], table: Table) -> Cells:
    return list(read_in_turn(inputs, table))


def read_in_turn(inputs: list[Input], table: Table) -> Iterator[Floats]:
    """A column's further inputs follow its first, and share its cells."""
    for _, (source, *further) in groupby(inputs, lambda source: source.name):
        yield from repeat(source.read(column_for(source, table)), 1 + len(further))


def positions(inputs: list[Input], cells: Iterable[Floats]) -> Floats:
    """Return each row's positions in the embedding tables. One input's cells are looked at at a time."""
    if isinstance(inputs, Lineup):
        return inputs.positions(cells)
    for index, (source, vector) in enumerate(zip(inputs, cells, strict=True)):
        if not index:
            matrix = np.empty((len(vector), len(inputs)), np.float32)
        matrix[:, index] = source.positions(vector)
    return matrix


def spelled_out(inputs: list[Input], cells: Cells) -> Floats:
    """Return each row as the inputs of a plain network, which has no embeddings."""
    columns = [column for source, vector in zip(inputs, cells, strict=True) for column in source.spelled_out(vector)]
    return np.stack(columns, axis=1, dtype=np.float64)


def unreadable_note(column: Column, table: Table) -> list[Message]:
    """A stray cell may be about a person, so it is pointed to and not quoted."""
    if column.kind == "identifier" or not (count := column.unreadable.count()):
        return []
    row = column.unreadable.is_not_null().arg_true()[0]
    return [Message(f"columns.stray.{column.kind}", column=column.name, count=count, row=table.row_name(row))]
