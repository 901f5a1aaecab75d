"""How much each row counts: by a column of weights, by its class, or by both.

Only the weights' proportions matter, so they are scaled to a mean of 1. Ten heavy rows are ten rows of evidence.
"""

import math
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any, Literal

import msgspec
import numpy as np
import polars as pl

from noron.arrays import Floats
from noron.errors import ColumnError, NoronError
from noron.messages import Message, counted, listed, suggest
from noron.models.columns.classes import Classes
from noron.models.columns.targets import Target, read_all
from noron.models.validation.weighted import normalised
from noron.tables import ColumnStyle, Table

ClassWeight = Literal["balanced"] | Mapping[Any, float]


class Weighting(msgspec.Struct, frozen=True):
    """A row's weight is its cell of the ``column``, if there is one, times its class's factor, if there are any."""

    column: str | None = None
    by_class: tuple[float, ...] = ()

    @classmethod
    def of(
        cls, table: Table, targets: list[Target], column: str | None, class_weight: ClassWeight | None
    ) -> "Weighting":
        """Work out the classes' factors. "balanced" gives every class the same total weight."""
        if class_weight is None:
            return cls(column)
        if len(targets) > 1 or not isinstance(target := targets[0], Classes):
            raise NoronError("weights.needs-classes", names=listed(each.name for each in targets))
        if isinstance(class_weight, Mapping):
            return cls(column, _given_factors(target, class_weight))
        if not isinstance(class_weight, str) or class_weight != "balanced":
            raise NoronError("weights.bad-class-weight", given=class_weight)
        known = target.is_known(truth := target.read(table))
        totals = np.bincount(truth[known].astype(int), cls(column).read(table, targets)[known], len(target.labels))
        factors = totals.mean() / totals
        if target.pooled:  # A few strays must not count as much as a whole class.
            factors[-1] = min(factors[-1], factors[:-1].max())
        return cls(column, tuple(factors.tolist()))

    def read(self, table: Table, targets: list[Target]) -> Floats:
        """Return each row's weight. Where the table lacks the column, only the classes' factors count."""
        truth = read_all(targets, table)
        weights: Floats = np.ones(table.height)
        if self.column and self.column in table:
            weights = normalised(row_weights(table, self.column, pl.Series(np.asarray(~np.isnan(truth).all(axis=1)))))
        if self.by_class:
            factors = normalised(np.array(self.by_class))
            weights *= np.append(factors, factors.min())[np.nan_to_num(truth[:, 0], nan=-1).astype(int)]
        return weights

    def scoring_notes(self, table: Table, target: Target) -> Iterator[Message]:
        """Say how a table's rows are weighted, and what that means for the scores."""
        if self.column:
            yield Message("weights.by-column" if self.column in table else "weights.absent", column=self.column)
        if self.by_class:
            yield Message("weights.by-class", target=target.name)


def row_weights(table: Table, name: str, needed: pl.Series) -> Floats:
    """Read a column of weights, of which the ``needed`` rows must each have one. Another row may go without, as 0."""
    column = table.column(name, ColumnStyle("number"))
    faults = {
        "weights.not-a-number": column.unreadable.is_not_null(),
        "weights.blank": column.values.is_null(),
        "weights.negative": (column.values < 0).fill_null(False),
    }
    for code, is_faulty in faults.items():
        if len(rows := (is_faulty & needed).arg_true()):
            raise ColumnError(code, column=column.name, rows=listed(table.row_numbers[rows]), count=len(rows))
    weights: Floats = column.values.fill_null(0).clip(0).to_numpy()
    if needed.any() and not weights[needed.to_numpy()].any():
        raise ColumnError("weights.all-zero", column=column.name)
    return weights


def without_weightless(table: Table, name: str | None, targets: list[str]) -> tuple[Table, list[Message]]:
    """Take out the rows of weight 0 before anything is learned, so that they leave no trace in the model."""
    if name is None:
        return table, []
    if (name := table.find(name)) in map(table.find, targets):
        raise NoronError("weights.is-target", column=name)
    counts = table.column(name, ColumnStyle("number")).values.ne_missing(0)
    if not counts.any():
        raise ColumnError("weights.all-zero", column=name)
    if counts.all():
        return table, []
    return table.take(counts.arg_true()), [Message("weights.skipped", rows=counted(int((~counts).sum()), "row"))]


def _given_factors(target: Classes, given: Mapping[Any, float]) -> tuple[float, ...]:
    """A class that is not named has a factor of 1."""
    factors: dict[int, float] = {}
    for label, factor in given.items():
        if not (isinstance(factor, Real) and 0 < factor < math.inf):
            raise NoronError("weights.bad-factor", label=label, factor=factor)
        if (place := target.place_of(label)) is None:
            advice = suggest(str(label), target.labels)
            raise NoronError("weights.no-such-class", target=target.name, label=label, advice=advice)
        if place in factors:
            raise NoronError("weights.class-twice", label=target.labels[place])
        factors[place] = float(factor)
    return tuple(factors.get(place, 1.0) for place in range(len(target.labels)))
