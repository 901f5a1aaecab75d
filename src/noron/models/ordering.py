"""Which columns' classes have an order: as the user gives it, or as a frame's types do."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from noron.errors import NoronError
from noron.messages import Message, listed
from noron.models.columns.category import CategoryInput
from noron.models.columns.classes import Classes
from noron.models.columns.ordered import OrderedClasses, OrderedInput, absent_from
from noron.models.columns.targets import Task
from noron.models.dataset import TrainingSpec
from noron.tables import Table
from noron.tables.io.frames import PandasFrame, pandas_orders

Orders = dict[str, Sequence[object]]


def task_for(order: object, task: Task | None) -> Task | None:
    """An order makes classes even of numbers."""
    if order is not None and task == "regression":
        raise NoronError("order.of-quantity")
    return task if order is None else task or "classification"


def with_orders(spec: TrainingSpec, stored: Orders, given: str | Iterable[object] | None) -> TrainingSpec:
    """Put the targets in the ``given`` order. Any other column takes its ``stored`` one, if it has one."""
    table, notes = spec.table, [*spec.notes]
    targets, told = [*spec.targets], None if given is None else _as_list(given)
    for place, target in enumerate(targets):
        if isinstance(target, Classes) and (order := stored.get(target.name) if told is None else told):
            targets[place] = OrderedClasses.following(order, target, table)
            if told and (absent := absent_from(told, target, table)):
                notes.append(Message("order.absent", target=target.name, labels=listed(absent)))
    inputs = [
        OrderedInput.following(stored[each.name], each) if type(each) is CategoryInput and each.name in stored else each
        for each in spec.inputs
    ]
    return replace(spec, inputs=inputs, targets=targets, notes=notes)


def _as_list(order: str | Iterable[object]) -> list[object]:
    if isinstance(order, str):
        order = [label.strip() for label in order.split(",") if label.strip()]
    if isinstance(order, set | frozenset) or not isinstance(order, Iterable) or not (labels := [*order]):
        raise NoronError("order.not-a-list", given=order)
    return labels


def stored_orders(table: Table, source: object = None) -> Orders:
    """Return the orders in the types of a table, or of the pandas frame that was its ``source``."""
    orders = pandas_orders(source) if isinstance(source, PandasFrame) else {}
    orders |= {name: [*dtype.categories] for name, dtype in table.rows.schema.items() if isinstance(dtype, pl.Enum)}
    return {table.find(name): order for name, order in orders.items() if name in table}
