"""The columns a model learns from, and how their cells become positions in look-up tables."""

from collections.abc import Iterable, Iterator
from itertools import groupby, repeat

import numpy as np
import polars as pl

from noron.arrays import Floats, Integers
from noron.errors import NoronError
from noron.messages import counted
from noron.models.columns.category import CategoryInput, category_input
from noron.models.columns.groupings import EXISTING, Existence
from noron.models.columns.number import NumberInput, number_input
from noron.models.privacy import FEWEST_SHARING
from noron.tables import Column, Table

FEWEST_ROWS, MOST_CATEGORIES = 10, 10_000
_ENOUGH_BLANKS, _ENOUGH_BLANK_SHARE = 5, 0.05

Cells = list[Floats]
"""A vector for each input: numbers as they are, NaN if blank, and categories by their row in the look-up table."""


Input = NumberInput | CategoryInput


def knows_blanks(source: Input, rows: int) -> bool:
    """Say whether so many training ``rows`` had enough blanks in a column to show what one means."""
    is_enough = round(source.blanks * rows) >= _ENOUGH_BLANKS or source.blanks >= _ENOUGH_BLANK_SHARE
    return is_enough or (source.is_existence and source.had_blanks)


def choose_inputs(
    table: Table, names: list[str], rows: pl.Series, people: Integers, most_states: int = MOST_CATEGORIES
) -> tuple[list[Input], dict[str, str], list[str]]:
    """Describe the useful columns from the marked ``rows``. Give reasons for leaving out the others, and notes."""
    inputs: list[Input] = []
    left_out, remarks = {}, []
    table.prepare(names)
    for name in names:
        column = table.column(name)
        values = column.values.filter(rows)
        if column.kind in ("identifier", "empty"):
            left_out[name] = column.reason
        elif values.n_unique() == 1:
            left_out[name] = "it is the same in every row"
        elif source := _input(column.filter(rows), people, most_states):
            inputs.append(source)
            remarks += unreadable_note(column, table)
        else:
            left_out[name] = f"none of its values is shared by {FEWEST_SHARING} people"
    if not inputs:
        reasons = "".join(f" {name!r} is left out: {reason}." for name, reason in list(left_out.items())[:5])
        raise NoronError(f"There is no column to learn from.{reasons}")
    return inputs, left_out, remarks


def with_cycles(inputs: list[Input], table: Table, rows: pl.Series, people: Integers) -> list[Input]:
    """Follow each date with its time of day, weekday and time of year, as far as the marked ``rows`` go round them."""
    extended: list[Input] = []
    for source in inputs:
        extended.append(source)
        if isinstance(source, NumberInput) and source.style.kind == "date":
            extended += source.cycles(table.column(source.name).filter(rows), people)
    return extended


def main_inputs(inputs: list[Input]) -> list[Input]:
    """Return one input for each column."""
    return [source for source in inputs if not source.cycle]


def column_for(source: Input, table: Table) -> Column:
    """Return an input's column, read as in training. One that the table lacks is all blank."""
    if source.name in table:
        return source.rescaled(table.column(source.name, source.style))
    blanks = pl.Series(source.name, dtype=pl.String).clear(table.height)
    values = blanks if source.style.kind == "category" else blanks.cast(pl.Float64)
    return Column(source.name, source.style, "it is absent", values, blanks, blanks)


def read(inputs: list[Input], table: Table) -> Cells:
    return list(read_in_turn(inputs, table))


def read_in_turn(inputs: list[Input], table: Table) -> Iterator[Floats]:
    """A date's further inputs follow it, and share its cells."""
    for _, (source, *further) in groupby(inputs, lambda source: source.name):
        yield from repeat(source.read(column_for(source, table)), 1 + len(further))


def positions(inputs: list[Input], cells: Iterable[Floats]) -> Floats:
    """Return each row's positions in the look-up tables. One input's cells are looked at at a time."""
    for index, (source, vector) in enumerate(zip(inputs, cells, strict=True)):
        if not index:
            matrix = np.empty((len(vector), len(inputs)), np.float32)
        matrix[:, index] = source.positions(vector)
    return matrix


def spelled_out(inputs: list[Input], cells: Cells) -> Floats:
    """Return each row as the inputs of a plain network, which has no look-ups."""
    columns = [column for source, vector in zip(inputs, cells, strict=True) for column in source.spelled_out(vector)]
    return np.stack(columns, axis=1, dtype=np.float64)


def unreadable_note(column: Column, table: Table) -> list[str]:
    """A stray cell may be about a person, so it is pointed to and not quoted."""
    if column.kind == "identifier" or not (count := column.unreadable.count()):
        return []
    row = column.unreadable.is_not_null().arg_true()[0]
    return [
        f"In {column.name}, {counted(count, 'cell')} held no {column.kind} and counted as blank: "
        f"see row {table.row_numbers[row]}."
    ]


def _input(column: Column, people: Integers, most_states: int) -> Input | None:
    if column.kind != "category":
        return number_input(column, column.values, people)
    source = category_input(column, most_states, people)
    if source.keys:
        return source
    if not source.had_blanks:
        return None
    # A remark of one's own is not kept, but that there is one may tell something.
    filled = [source.trimmed]
    return CategoryInput(column.name, column.style, [EXISTING], [EXISTING], filled, source.blanks, grouping=Existence())
