"""What a model expects of a predictable column, in the terms of SQL Server's histograms."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from noron.arrays import Floats, Integers
from noron.dmx.queries.attributes import MiningAttribute
from noron.dmx.queries.nesting import frame_of
from noron.messages import Message, counted, listed
from noron.models import TableModel
from noron.models.columns import inputs
from noron.models.columns.marginals import Moments
from noron.models.columns.quantity import Quantity
from noron.models.columns.targets import Prediction, Target
from noron.models.predictor import with_missing
from noron.models.validation.row_notes import row_notes
from noron.tables import Table, table_of
from noron.tables.spelling import name_key

_RARITY_POWER = 17 / 3  # It reproduces the adjusted probabilities that Microsoft's examples print.


def smoothed(outputs: Floats, cases: int) -> Floats:
    """Add one imagined case of each state to the ``cases`` that were fitted, so that no state is impossible."""
    return (cases * outputs + 1) / (cases + outputs.shape[-1])  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Forecast:
    """``chances`` has a row for each case and a column for each state. Only a continuous target has ``estimates``.

    Each of those misses by about its own of the ``spreads``.

    ``states`` are by number, in a row for each case, and what is found for them comes back in one column, case by case.
    """

    attribute: MiningAttribute
    target: Target
    cases: int
    chances: Floats
    estimates: Floats | None = None
    spreads: Floats | None = None

    @property
    def missing(self) -> int:
        """The number of the Missing state."""
        return len(self.attribute.counts) - 1

    def take(self, rows: Integers) -> "Forecast":
        estimates = None if self.estimates is None else self.estimates[rows]
        spreads = None if self.spreads is None else self.spreads[rows]
        return replace(self, chances=self.chances.take(rows, axis=0), estimates=estimates, spreads=spreads)

    def likeliest(self, *, or_missing: bool = False) -> Integers:
        states: Integers = self.chances[:, : self.missing + or_missing].argmax(axis=1, keepdims=True)
        return states

    def states_of(self, values: pl.Series) -> Integers:
        """Return the state that each value has or is the name of: Missing for a null, and -1 if it has none."""
        numbers = self.target.read(table_of([values.alias(self.target.name)]))
        if self.target.grouping and values.dtype == pl.String:
            named = values.replace_strict(self.target.labels, range(len(self.target.labels)), default=None)
            numbers = np.where(named.is_null(), numbers, named)
        return np.where(values.is_null(), self.missing, np.nan_to_num(numbers, nan=-1)).astype(np.int64)[:, None]

    def value(self, states: Integers) -> pl.Series:
        if self.estimates is None:
            return self.attribute.states.gather(states.ravel())
        estimates = self.attribute.typed(self.estimates.repeat(states.shape[1]))
        return estimates.set(pl.Series(states.ravel() == self.missing), None)

    def probability(self, states: Integers) -> Floats:
        return np.take_along_axis(self.chances, states, axis=1).ravel()

    def support(self, states: Integers) -> Floats:
        return self.probability(states) * self.cases

    def adjusted(self, states: Integers) -> Floats:
        """The probability, marked down as far as the state is common anyway."""
        return self.probability(states) * ((1 - self.attribute.shares) ** _RARITY_POWER)[states.ravel()]

    def variance(self, states: Integers) -> Floats:
        return self.deviation(states) ** 2

    def deviation(self, states: Integers) -> Floats:
        spread = 0.0 if self.spreads is None else self.spreads.repeat(states.shape[1])
        return np.where(states.ravel() == self.missing, 0.0, spread)

    def histograms(self) -> pl.Series:
        """Return a table for each case: its states from the likeliest down, and last Missing."""
        ranked = np.argsort(-self.chances[:, :-1], axis=1, kind="stable")
        states = np.column_stack([ranked, np.full(len(ranked), self.missing)])
        columns = [
            self.value(states).alias(self.attribute.name),
            pl.Series("$SUPPORT", self.support(states)),
            pl.Series("$PROBABILITY", self.probability(states)),
            pl.Series("$ADJUSTEDPROBABILITY", self.adjusted(states)),
            pl.Series("$VARIANCE", self.variance(states)),
            pl.Series("$STDEV", self.deviation(states)),
        ]
        return frame_of(columns).to_struct().reshape(states.shape).arr.to_list()


@dataclass(frozen=True)
class Predictions:
    """A model's answers for ``height`` cases. ``given`` has any inputs supplied, and ``notes`` hears of odd ones."""

    model: TableModel
    given: Table
    height: int
    notes: list[str] = field(default_factory=list)

    def of(self, attribute: MiningAttribute) -> Forecast:
        known = self.model.description
        place = [name_key(target.name) for target in known.targets].index(name_key(attribute.name))
        marginal, support, target, spreads = attribute.marginal, known.supports[place], known.targets[place], None
        seen = {
            known.inputs[source].name for member in known.members if place in member.answers for source in member.sees
        }
        if self.height and any(name in self.given for name in seen):
            outputs = with_missing(target, self._predictions[place])
            if isinstance(target, Quantity):
                cells = inputs.read(known.inputs, self.given)
                spreads = target.deviations(self._predictions[place], known.inputs, cells, support.residual)
        else:
            overall = attribute.shares
            if isinstance(marginal, Moments):
                overall[0], spreads = marginal.mean, np.full(self.height, marginal.spread)
            outputs = np.tile(overall, (self.height, 1))
        estimates = None
        if isinstance(marginal, Moments):
            estimates, outputs = outputs[:, 0], np.column_stack([1 - outputs[:, 1], outputs[:, 1]])
        chances = smoothed(outputs, support.cases)
        return Forecast(attribute, target, support.cases, chances, estimates, spreads)

    @cached_property
    def _predictions(self) -> list[Prediction]:
        known = self.model.description
        optional = {target.name for target in known.targets}
        if known.surrogates and (
            absent := [name for name in known.columns if name not in self.given and name not in optional]
        ):
            self.notes.append(Message("dmxquery.inputs-absent", names=listed(absent)))
        oddities = row_notes([check for check in self.model.checks if check.source.name in self.given], self.given)
        if len(rows := oddities.is_not_null().arg_true()):
            self.notes.append(
                Message("dmxquery.odd-cells", rows=counted(len(rows), "row"), row=rows[0] + 1, note=oddities[rows[0]])
            )
        return self.model.predict_partial(self.given)
