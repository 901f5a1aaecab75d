"""The table of kinds, which chooses one for each column and names those that a model's file may hold."""

import polars as pl

from noron.arrays import Integers
from noron.errors import ColumnError, NoronError
from noron.messages import Message, sentences
from noron.models.columns.anchored import Anchored, ForecastInput
from noron.models.columns.category import CategoryInput
from noron.models.columns.classes import Classes
from noron.models.columns.inputs import MOST_CATEGORIES, Input, unreadable_note
from noron.models.columns.number import NumberInput
from noron.models.columns.ordered import OrderedClasses, OrderedInput
from noron.models.columns.quantity import Quantity
from noron.models.columns.targets import Target, Task
from noron.models.columns.text import TextInput, TextScore
from noron.models.privacy import FEWEST_SHARING
from noron.tables import SOURCE_COLUMN, ColumnStyle, Table

# A column goes to the first kind that takes it, so a narrower kind stands before a wider one.
INPUT_KINDS: list[type[Input]] = [ForecastInput, TextScore, NumberInput, TextInput, OrderedInput, CategoryInput]
TARGET_KINDS: list[type[Target]] = [Anchored, Quantity, OrderedClasses, Classes]


def choose_inputs(
    table: Table, names: list[str], rows: pl.Series, people: Integers, most_states: int = MOST_CATEGORIES
) -> tuple[list[Input], dict[str, Message], list[Message]]:
    """Describe the useful columns from the marked ``rows``. Give reasons for leaving out the others, and notes."""
    inputs: list[Input] = []
    left_out, remarks = {}, []
    table.prepare(names)
    for name in names:
        column = table.column(name)
        if name == SOURCE_COLUMN and name not in table.told_kinds:
            left_out[name] = Message("stack.source-unused")
        elif not (kind := next((kind for kind in INPUT_KINDS if kind.takes(column)), None)):
            left_out[name] = column.reason
        elif column.values.filter(rows).n_unique() == 1:
            left_out[name] = Message("columns.constant")
        elif source := kind.of(column.filter(rows), people, most_states):
            inputs.append(source)
            remarks += unreadable_note(column, table)
        else:
            left_out[name] = Message("columns.unshared", least=FEWEST_SHARING)
    if not inputs:
        reasons = [Message("columns.left-out", name=name, reason=reason) for name, reason in left_out.items()]
        raise NoronError(sentences(Message("columns.none-to-learn-from"), *reasons[:5]))
    return inputs, left_out, remarks


def choose_target(
    table: Table, name: str, task: Task | None, people: Integers, *, floored: bool, dates: bool, most_states: int
) -> Target:
    """Describe the column to predict. Without a ``task``, numbers of more than two values are a quantity.

    So are ``dates``, if they are allowed.
    """
    if task not in (None, "classification", "regression"):
        raise NoronError("columns.unknown-task", task=task)
    column = table.column(name)
    if column.kind == "text":
        raise ColumnError("text.not-a-target", column=column.name)
    if column.kind == "identifier":  # Counting numbers look like an id, yet can be predicted.
        as_number = table.column(name, ColumnStyle("number"))
        if task != "classification" and as_number.unreadable.count() > 0:
            raise ColumnError("columns.not-a-target", column=column.name, reason=column.reason)
        column = column if task == "classification" else as_number
    elif task == "regression" and column.kind == "category":
        column = table.column(name, ColumnStyle("number"))
        if column.unreadable.count():
            example = column.unreadable.drop_nulls()[0]
            raise ColumnError("columns.regression-needs-numbers", column=column.name, example=example)
    if column.kind == "date" and task != "classification" and not dates:
        raise ColumnError("columns.target-of-dates", column=column.name)
    if (different := column.values.drop_nulls().n_unique()) < 2:
        found = (
            Message("columns.one-value", value=column.cells.filter(column.values.is_not_null())[0])
            if different
            else Message("columns.no-values")
        )
        raise ColumnError("columns.nothing-to-learn", column=column.name, found=found)
    kind = next(kind for kind in TARGET_KINDS if kind.takes(column, task))
    return kind.of(column, table, people, floored=floored, most_states=most_states)
